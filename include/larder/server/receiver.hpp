// The receiver: messages and the time in, replies out. It has no client and no clock, and between calls remembers only
// what it can do without: the notices that it has given, the shapes that it has been told, and its clock's steps. So it
// runs the same under a broker, in a simulation, or beside other receivers on one database.
#pragma once

#include <map>
#include <set>
#include <variant>

#include "answers.hpp"
#include "batch_parser.hpp"
#include "checksums.hpp"
#include "clock_notices.hpp"
#include "command_answer.hpp"
#include "message.hpp"
#include "parts.hpp"
#include "settle.hpp"
#include "signs.hpp"

namespace larder::server {

struct Outcome {
  std::vector<Message> replies;                 // to publish, at QoS 0
  std::vector<std::string> notices;             // for the operator: single lines of printable ASCII
  std::vector<Settled> settled;                 // one for each batch committed; a lane's are in the order of arrival
  std::size_t batches_committed = 0;            // each has a receipt in `replies`
  std::size_t malformed = 0;                    // messages
  std::map<std::string, std::int64_t> damaged;  // messages that failed their checksum, by the device in their topic
  std::vector<std::size_t> lacking_shape;       // indexes of the batches whose devices were asked to send them again
  std::vector<std::size_t>
      postponed;                  // indexes of the messages over the budget: give them again, or let devices resend
  std::set<std::string> redated;  // the devices whose stored readings may have other times
  bool committed = false;         // something was written, if only a sign of life
  std::optional<std::string> store_error;  // if set, no batch was receipted, and the devices will send them again
};

class Receiver {
 public:
  // Throws std::invalid_argument for a bad prefix.
  explicit Receiver(Store& store, std::string prefix = "larder") : store_(store), topics_(std::move(prefix)) {}

  [[nodiscard]] const Topics& topics() const { return topics_; }

  // How many other databases have a receiver under this prefix. While there are any, receipts say so, and a device
  // waits for a second receipt before it sleeps.
  void set_other_databases(std::size_t count) { other_databases_ = count; }

  // A few bytes can stand for megabytes of text. So one call of handle() reads no further message once it has expanded
  // this much, and has limits in proportion on what it fetches from the store. A smaller budget makes calls shorter.
  void set_budget(std::size_t bytes) { budget_bytes_ = std::max<std::size_t>(bytes, 1); }

  // Call this before handle(), with a clock that is never set and counts through suspend. Readings that were dated
  // while `now` was wrong are then put right once it has been stepped.
  void watch_clock(UnixMs now, std::int64_t steady_ms) { own_clock_.watch(now, steady_ms); }

  // Whether stored readings may be waiting for other times. Each handle() does a little of that work, so call it again
  // soon, with no messages if there are none.
  [[nodiscard]] bool has_work() const {
    return !has_work_failed_ && (may_have_stale_ || own_clock_.next_due() != nullptr);
  }

  // For server::weight_of().
  [[nodiscard]] std::size_t longest_shape(std::string_view device) const { return shapes_.longest(device); }

  // All of `messages` share one transaction. Their receipts exist only once it is committed. `listening_at`, unless
  // 0, is recorded as a time at which a receiver was listening: give it every listening_renewal_ms.
  [[nodiscard]] Outcome handle(const std::vector<Message>& messages, UnixMs now, UnixMs listening_at = 0) {
    Outcome outcome;
    NewsByDevice news;
    expanded_bytes_ = 0;
    for (std::size_t index = 0; index < messages.size(); ++index) {
      const Message& message = messages[index];
      try {
        if (expanded_bytes_ >= budget_bytes_) {
          outcome.postponed.push_back(index);
        } else if (!read(message, index, now, news, outcome)) {
          outcome.lacking_shape.push_back(index);
        }
      } catch (const Malformed& why) {
        ++outcome.malformed;
        outcome.notices.push_back("malformed message on " + detail::excerpt(message.topic) + ": " + why.what() + ": " +
                                  detail::excerpt(message.payload));
      }
    }
    try {
      if (!news.empty() || !outcome.damaged.empty() || listening_at != 0) commit(news, now, listening_at, outcome);
    } catch (const StoreError& error) {
      outcome.store_error = error.what();
    }
    may_have_stale_ = may_have_stale_ || listening_at != 0;  // another program may have left some
    const bool had_work_failed = has_work_failed_;
    has_work_failed_ = has_work_failed_ && !outcome.committed;
    if (has_work() && !outcome.store_error && (outcome.committed || messages.empty())) work(outcome, had_work_failed);
    return outcome;
  }

 private:
  struct News {
    std::variant<Batch, Heartbeat, detail::LinkNews, CommandAnswer> body;
    UnixMs sent_since;
    bool retained;
    std::size_t index;  // of its message
  };
  // Devices are held in this order. Within one, the order of arrival tells which stream or state is the newer.
  using NewsByDevice = std::map<std::string, std::vector<News>>;

  // False for a batch that names a shape which is not known.
  bool read(const Message& message, std::size_t index, UnixMs now, NewsByDevice& news, Outcome& outcome) {
    const Topic topic = topics_.parse(message.topic);
    if (topic.kind == Topic::Kind::other) return true;
    detail::require_within_size_limit(message.payload);
    const Checksum checksum = check(topics_.names(message.topic), message.payload);
    const bool is_checked = checksum == Checksum::sound;
    if (checksum == Checksum::damaged) {
      // The broker repeats a retained message at each subscription.
      if (!message.retained) ++outcome.damaged[is_name(topic.device) ? std::string(topic.device) : ""];
      return true;
    }
    const auto add = [&](auto body) {
      news[std::string(topic.device)].push_back({std::move(body), sent_since(message, now), message.retained, index});
    };
    // An empty payload clears a retained message. Only on the link topic does that mean anything.
    switch (topic.kind) {
      case Topic::Kind::data: {
        std::optional<Batch> batch = read_batch(topic, message.payload, is_checked, now, outcome);
        if (!batch) return false;
        batch->is_checked = is_checked;
        if (topic.has_part) batch->part = detail::part_in(*batch);
        add(std::move(*batch));
        break;
      }
      case Topic::Kind::status:
        if (!message.payload.empty() && !message.retained) add(detail::parse_heartbeat(message.payload));
        break;
      case Topic::Kind::link:
        add(detail::parse_link(message.payload));
        break;
      case Topic::Kind::result:
        if (!message.payload.empty() && !message.retained) add(detail::parse_command_answer(message.payload));
        break;
      case Topic::Kind::time:
        own_clock_.note_answer(std::string(topic.device), now);
        outcome.replies.push_back(
            reply(topic.device, "time", answers(now, is_checked).time(message.payload), is_checked));
        break;
      case Topic::Kind::misnamed:
        throw Malformed("a device id or a lane must be 1 to 64 characters of A-Z a-z 0-9 _ . : -");
      case Topic::Kind::other:
        break;
    }
    return true;
  }

  std::optional<Batch> read_batch(const Topic& topic, std::string_view payload, bool is_checked, UnixMs now,
                                  Outcome& outcome) {
    if (!is_compact(payload)) return parse_batch(topic, payload, now);
    const ExpandedBatch expanded = expand_batch(topic.device, payload, shapes_, expanded_bytes_);
    if (expanded.json.empty()) {
      own_clock_.note_answer(std::string(topic.device), now);
      outcome.replies.push_back(
          reply(topic.device, "receipt", answers(now, is_checked).request_for_shapes(expanded.token), is_checked));
      return std::nullopt;
    }
    Batch batch = parse_batch(topic, expanded.json, now);
    batch.compact_token = expanded.token;
    return batch;
  }

  static Agenda agenda_of(const NewsByDevice& news) {
    Agenda agenda;
    for (const auto& [id, items] : news) {
      agenda.devices.push_back(id);
      for (const News& item : items) {
        const auto* batch = std::get_if<Batch>(&item.body);
        if (batch != nullptr) agenda.batches.emplace_back(batch->key, batch->range);
        if (batch != nullptr && batch->clock) agenda.clocks.push_back({id, batch->clock->id});
      }
    }
    return agenda;
  }

  void commit(NewsByDevice& news, UnixMs now, UnixMs listening_at, Outcome& outcome) {
    Outcome pending;
    Transaction transaction(store_);
    store_.prepare(agenda_of(news));
    // A device may fetch an eighth of the budget, and all together eight times the budget.
    std::size_t fetched_bytes = 0;
    for (auto& [id, items] : news) {
      auto rest = items.begin();
      if (fetched_bytes / 8 < budget_bytes_) {
        Device device = store_.hold_device(id);
        if (device.heard_at > now + listening_break_ms) device.heard_at = 0;  // our clock was ahead
        for (const std::size_t end = fetched_bytes + budget_bytes_ / 8; rest != items.end() && fetched_bytes <= end;)
          fetched_bytes += enter(*rest++, device, now, pending);
        store_.put_device(device);
      }
      for (; rest != items.end(); ++rest) outcome.postponed.push_back(rest->index);
    }
    for (const auto& [id, messages] : outcome.damaged) store_.count_damaged(id, messages, now);
    if (listening_at != 0) store_.put_listening(detail::extended(store_.hold_listening(), listening_at, now));
    transaction.commit();

    outcome.committed = true;
    outcome.batches_committed = pending.settled.size();
    outcome.settled = std::move(pending.settled);
    std::move(pending.replies.begin(), pending.replies.end(), std::back_inserter(outcome.replies));
    std::move(pending.notices.begin(), pending.notices.end(), std::back_inserter(outcome.notices));
    for (const Settled& batch : outcome.settled) {
      if (batch.redated != 0) outcome.redated.insert(batch.key.device);
      may_have_stale_ = may_have_stale_ || batch.has_left_stale;
      if (batch.clock_offset_ms == 0) continue;
      if (auto notice = clock_notices_.note(batch.key.device, batch.clock_offset_ms, now)) {
        outcome.notices.push_back(std::move(*notice));
      }
    }
  }

  // A failure here takes back no receipt. It is tried again after the next commit.
  void work(Outcome& outcome, bool is_retry) try {
    const Upkept done = keep_up(store_, own_clock_);
    may_have_stale_ = !done.device.empty();
    if (may_have_stale_) outcome.redated.insert(done.device);
  } catch (const StoreError& error) {
    has_work_failed_ = true;
    if (outcome.committed && !is_retry)
      outcome.notices.push_back("cannot date stored readings again: " + detail::excerpt(error.what()));
  }

  // Returns how much stored text it fetched.
  std::size_t enter(News& news, Device& device, UnixMs now, Outcome& pending) {
    if (const auto* heartbeat = std::get_if<Heartbeat>(&news.body)) {
      detail::note_heartbeat(device, *heartbeat, news.sent_since);
      return 0;
    }
    if (const auto* link = std::get_if<detail::LinkNews>(&news.body)) {
      detail::note_link(device, *link, news.sent_since, news.retained);
      return 0;
    }
    detail::note_alive(device, news.sent_since);
    if (const auto* answer = std::get_if<CommandAnswer>(&news.body)) {
      store_.put_command_answer(device.id, *answer, now);
      return 0;
    }
    auto& batch = std::get<Batch>(news.body);
    // A probe's answer says that parts are taken. Firmware that sends no checksum has no room for that.
    std::optional<std::size_t> parts;
    if (batch.range.size() == 0 && batch.is_checked && store_.takes_parts()) parts = detail::bytes_held(store_, batch);
    if (batch.part) parts = detail::join_part(store_, batch, now);
    pending.settled.push_back(settle(store_, batch, now, news.sent_since));
    if (batch.clock) {
      const ClockKey clock{batch.key.device, batch.clock->id};
      for (const Point& point : batch.clock->points) own_clock_.note(clock, point);
    }
    own_clock_.note_answer(batch.key.device, now);
    detail::note_clock_offset(device, pending.settled.back().clock_offset_ms, now);
    std::string receipt = answers(now, batch.is_checked).receipt(batch, pending.settled.back().through, parts);
    pending.replies.push_back(reply(batch.key.device, "receipt", std::move(receipt), batch.is_checked));
    if (!batch.rejections.empty()) pending.notices.push_back(rejection_notice(batch));
    return pending.settled.back().fetched_bytes;
  }

  [[nodiscard]] detail::Answers answers(UnixMs now, bool is_checked) const {
    return {now, other_databases_, is_checked};
  }

  // Only a device that sent a checksum gets one, since older firmware has no room for it.
  [[nodiscard]] Message reply(std::string_view device, std::string_view leaf, std::string payload,
                              bool is_checked) const {
    Message message{topics_.down(device, leaf), std::move(payload)};
    if (is_checked) message.payload = with_checksum(topics_.names(message.topic), std::move(message.payload));
    return message;
  }

  static std::string rejection_notice(const Batch& batch) {
    const Rejection& first = batch.rejections.front();
    const std::size_t others = batch.rejections.size() - 1;
    return "rejected seq " + std::to_string(first.seq) + " of " + batch.key.device + '/' + batch.key.lane + ": " +
           first.problem + (others == 0 ? "" : " (and " + std::to_string(others) + " more in its batch)");
  }

  Store& store_;
  Topics topics_;
  detail::ClockNotices clock_notices_;
  Shapes shapes_;
  OwnClock own_clock_;
  bool may_have_stale_ = true;
  bool has_work_failed_ = false;
  std::size_t other_databases_ = 0;
  std::size_t budget_bytes_ = std::size_t{16} << 20;
  std::size_t expanded_bytes_ = 0;  // in this call of handle()
};

}  // namespace larder::server
