// The receiver: messages and the time in, replies out. It has no client and no clock, and between calls remembers only
// what it can do without: the notices that it has given, and the shapes that it has been told. So it runs the same
// under a broker, in a simulation, or beside other receivers on one database.
#pragma once

#include <map>
#include <variant>

#include "answers.hpp"
#include "batch_parser.hpp"
#include "checksums.hpp"
#include "clock_notices.hpp"
#include "message.hpp"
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
  bool committed = false;                       // something was written, if only a sign of life
  std::optional<std::string> store_error;       // if set, no batch was receipted, and the devices will send them again
};

class Receiver {
 public:
  // Throws std::invalid_argument for a bad prefix.
  explicit Receiver(Store& store, std::string prefix = "larder") : store_(store), topics_(std::move(prefix)) {}

  [[nodiscard]] const Topics& topics() const { return topics_; }

  // How many other databases have a receiver under this prefix. While there are any, receipts say so, and a device
  // waits for a second receipt before it sleeps.
  void set_other_databases(std::size_t count) { other_databases_ = count; }

  // All of `messages` share one transaction. Their receipts exist only once it is committed. `listening_at`, unless
  // 0, is recorded as a time at which a receiver was listening: give it every listening_renewal_ms.
  [[nodiscard]] Outcome handle(const std::vector<Message>& messages, UnixMs now, UnixMs listening_at = 0) {
    Outcome outcome;
    NewsByDevice news;
    for (const Message& message : messages) {
      try {
        if (!read(message, now, news, outcome))
          outcome.lacking_shape.push_back(static_cast<std::size_t>(&message - messages.data()));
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
    return outcome;
  }

 private:
  struct News {
    std::variant<Batch, Heartbeat, detail::LinkNews> body;
    UnixMs sent_since;
    bool retained;
  };
  // Devices are held in this order. Within one, the order of arrival tells which stream or state is the newer.
  using NewsByDevice = std::map<std::string, std::vector<News>>;

  // False for a batch that names a shape which is not known.
  bool read(const Message& message, UnixMs now, NewsByDevice& news, Outcome& outcome) {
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
      news[std::string(topic.device)].push_back({std::move(body), sent_since(message, now), message.retained});
    };
    // An empty payload clears a retained message. Only on the link topic does that mean anything.
    switch (topic.kind) {
      case Topic::Kind::data: {
        std::optional<Batch> batch = read_batch(topic, message.payload, is_checked, now, outcome);
        if (!batch) return false;
        batch->is_checked = is_checked;
        detail::confirm_times(*batch, now, message.waited_ms);
        add(std::move(*batch));
        break;
      }
      case Topic::Kind::status:
        if (!message.payload.empty() && !message.retained) add(detail::parse_heartbeat(message.payload));
        break;
      case Topic::Kind::link:
        add(detail::parse_link(message.payload));
        break;
      case Topic::Kind::time:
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
    const ExpandedBatch expanded = expand_batch(topic.device, payload, shapes_);
    if (expanded.json.empty()) {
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
        if (const auto* batch = std::get_if<Batch>(&item.body)) agenda.batches.emplace_back(batch->key, batch->range);
      }
    }
    return agenda;
  }

  void commit(NewsByDevice& news, UnixMs now, UnixMs listening_at, Outcome& outcome) {
    Outcome pending;
    Transaction transaction(store_);
    store_.prepare(agenda_of(news));
    for (auto& [id, items] : news) {
      Device device = store_.hold_device(id);
      if (device.heard_at > now + listening_break_ms) device.heard_at = 0;  // our clock was ahead
      for (News& item : items) enter(item, device, now, pending);
      store_.put_device(device);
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
      if (batch.clock_offset_ms == 0) continue;
      if (auto notice = clock_notices_.note(batch.key.device, batch.clock_offset_ms, now)) {
        outcome.notices.push_back(std::move(*notice));
      }
    }
  }

  void enter(News& news, Device& device, UnixMs now, Outcome& pending) {
    if (const auto* heartbeat = std::get_if<Heartbeat>(&news.body)) {
      return detail::note_heartbeat(device, *heartbeat, news.sent_since);
    }
    if (const auto* link = std::get_if<detail::LinkNews>(&news.body)) {
      return detail::note_link(device, *link, news.sent_since, news.retained);
    }
    auto& batch = std::get<Batch>(news.body);
    detail::note_alive(device, news.sent_since);
    pending.settled.push_back(settle(store_, batch, now, news.sent_since));
    detail::note_clock_offset(device, pending.settled.back().clock_offset_ms, now);
    std::string receipt = answers(now, batch.is_checked).receipt(batch, pending.settled.back().through);
    pending.replies.push_back(reply(batch.key.device, "receipt", std::move(receipt), batch.is_checked));
    if (!batch.rejections.empty()) pending.notices.push_back(rejection_notice(batch));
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
  std::size_t other_databases_ = 0;
};

}  // namespace larder::server
