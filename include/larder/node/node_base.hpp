// Every call of a node but the ways to append, which are in lane.hpp. This class runs the node's parts.
#pragma once

#include "../plain/sender.hpp"
#include "announcer.hpp"
#include "connection.hpp"
#include "health.hpp"
#include "lane_base.hpp"
#include "sender.hpp"
#include "storage.hpp"
#include "time_request.hpp"

namespace larder {

namespace detail {
class CommandRunner;
struct Insight;  // what the simulator and the tests may see
}  // namespace detail

class NodeBase : public Inbox {
 public:
  // Lets another lane fill `sectors` of the region, two at least. The main lane has what is left. Before begin() it
  // returns ok, and begin() says if anything is wrong. After begin() it begins again, and returns as that does. If that
  // fails, the node goes on without the lane. If the lane is later added to another node, this one stops.
  Status add(LaneBase& lane, uint32_t sectors) {
    detail::LaneParts& added = lane.lane_parts();
    const bool is_late = is_running();
    const bool is_taken = storage_.partitions().add(added.partition, sectors);
    if (is_taken) {
      added.store.stop();
      flow_.add(added);
    }
    const Status status = is_late ? begin(settings()) : Status(Status::ok);
    if (status) return status;
    storage_.partitions().take_back(added.partition, is_taken);
    if (is_taken) flow_.remove(added);
    begin(settings());
    return status;
  }

  // Mounts the region, and formats it if it is blank. If it is refused, nothing is written. The lanes, their sizes and
  // the region's own size need not be those of the last firmware.
  // Returns ok, bad_geometry, foreign, newer_format, other_layout, flash_error, or what is wrong with the settings.
  Status begin(const Config& config) {
    Status status = configure(config);
    if (status) status = storage_.open();
    return status ? start() : status;
  }

  // Destroys whatever the region holds, and begins. Readings that were pending are declared `discarded`. If power fails
  // meanwhile, either nothing is destroyed or the next begin() finishes the work.
  // Returns ok, bad_geometry, flash_error, or what is wrong with the settings.
  Status format(const Config& config) {
    Status status = configure(config);
    if (status) status = storage_.begin_format();
    // settings() has a copy of the id, which may have been in the buffer.
    return status ? begin(settings()) : status;
  }

  // The same, with the settings that begin() was last given. Without those it returns not_begun.
  Status format() { return *settings().device == 0 ? Status::not_begun : format(settings()); }

  // Call often. It runs the adapter once and sends one batch at most. It never waits for an answer, but it does wait
  // for the flash, which may include an erase, and for a client that blocks.
  void poll() {
    if (!is_running()) return;
    follow_connection();
    storage_.maintain(is_connected());
    if (is_connected()) send_next();
    partitions().for_each_extension([](detail::Extension& extension) { extension.poll(); });
  }

  // Call just after poll(). Returns how long the next poll() can wait, unless a message arrives or a reading is
  // appended.
  uint32_t quiet_ms() const {
    using detail::smaller;
    if (!is_running()) return longest_quiet_ms;
    const bool is_retiring = storage_.has_dropped_lane() && storage_.dropped().is_retired();
    uint32_t quiet = is_serving() || is_retiring ? 10 : longest_quiet_ms;
    if (receipts_.second_receipt_ms() != 0) quiet = smaller(quiet, receipts_.second_receipt_ms());
    if (!is_connected()) return smaller(quiet, connection_.quiet_ms(settings(), timebase_.now_ms()));
    if (has_plain_sender()) quiet = smaller(quiet, plain_.quiet_ms());
    quiet = smaller(quiet, time_request_.quiet_ms());
    return smaller(quiet, smaller(flow_.quiet_ms(), announcer_.quiet_ms()));
  }

  // For a client with one callback: pass every message here, and go on to your own code if this returns false.
  bool on_message(const char* topic, const void* payload, size_t size) override {
    if (!is_running()) return false;
    if (has_plain_sender() && plain_calls_->on_message(plain_, topic, payload, size)) return true;
    const bool is_fixed = uplink_.is_fixed_receipt_topic(topic, strlen(topic));
    const char* const level = is_fixed ? "receipt" : uplink_.match_down(topic);
    if (level == nullptr) return false;
    timebase_.advance();
    detail::Reply reply;
    const bool is_reply = uplink_.read_reply(level, payload, size, reply);
    if (is_reply && strcmp(level, "time") == 0) time_request_.on_answer(reply);
    if (is_reply && strcmp(level, "receipt") == 0) {
      flow_.check_timeouts();
      time_request_.learn(reply.now, receipts_.round_trip_ms(reply));
      receipts_.take(reply);
    }
    partitions().for_each_extension([&](detail::Extension& extension) { extension.on_message(level, payload, size); });
    // A service with fixed topics has the same one for the application's own messages.
    return !is_fixed || (is_reply && reply.has_range());
  }

  // For the adapter: the broker has acknowledged the message with this tag.
  void on_puback(uint32_t tag) override {
    if (!plain_.hears_echoes()) on_broker_answer(tag);
  }

  // For the adapter: a message with this checksum has come back.
  void on_echo(uint32_t checksum) override {
    if (plain_.hears_echoes()) on_broker_answer(checksum);
  }

  // The time from the application's own source, such as SNTP or GPS. False if it is absurd, and so ignored.
  bool set_time(int64_t unix_ms, uint32_t error_ms = 500) {
    if (!is_running()) return false;
    timebase_.advance();
    const bool accepted = timebase_.clock().sync(unix_ms, error_ms);
    storage_.save(1);
    return accepted;
  }

  // The time by a clock that nothing has checked, such as a host's system clock. Call it often. It gives estimates
  // where there is no other source, and no time is `synced` while it disagrees with one. False if it is absurd.
  bool suggest_time(int64_t unix_ms) {
    if (!is_running()) return false;
    timebase_.advance();
    const bool accepted = timebase_.clock().suggest(unix_ms);
    storage_.save(1);
    return accepted;
  }

  // The present time, and how well it is known.
  Time time() {
    if (!is_running()) return Time{0, TimeQuality::unknown};
    timebase_.advance();
    return clock().time();
  }

  const Clock& clock() const { return timebase_.clock(); }

  // True when every reading has its receipt, and that is on flash. To cut power sooner loses nothing either.
  // Also true until begin() has succeeded, since staying awake would achieve nothing.
  bool may_sleep() { return is_done_for_now(false); }

  // Saves what has been receipted or refused, says when the device will be back, and ends a connection that
  // Larder runs.
  void sleep(uint32_t wake_in_s) {
    if (!is_running()) return;
    timebase_.advance();
    partitions().for_each_extension([](detail::Extension& extension) { extension.on_sleep(); });
    flow_.on_sleep();
    receipts_.close();
    time_request_.on_sleep();
    timebase_.clock().expect_sleep(wake_in_s);
    flow_.pacer().on_uncounted_sleep(clock().uncounted_sleep_ms());
    storage_.on_sleep(wake_in_s);
    announcer_.on_sleep(wake_in_s, is_connected());
    connection_.close(uplink_);
  }

  // Whether readings are getting through, and if not, why. describe() puts it in words.
  Health health() const {
    if (!is_running()) return Health::stopped;
    if (!is_connected()) return Health::offline;
    const bool has_had_no_echo = plain_.hears_echoes() && !flow_.has_delivered;
    if (lanes().first_stuck() != nullptr && !has_had_no_echo) return Health::stuck;
    if (lanes().is_any_unanswered()) return plain_.hears_echoes() ? Health::no_echo : Health::no_receipts;
    return clock().disagreement_ms() != 0 ? Health::clocks_disagree : Health::connected;
  }

  // How many readings of all lanes have no receipt, or have to be sent again.
  uint32_t outstanding() const { return is_running() ? lanes().outstanding() : 0; }

  // The sum of all lanes' counters. `wear` is that of the most worn sector.
  LaneStats totals() const { return announcer_.heartbeat().totals(lanes()); }

 protected:
  NodeBase(FlashPort flash, AdapterPort adapter, BoardPort board, char* buffer, size_t capacity, LaneBase& main)
      : uplink_(adapter, buffer, capacity, main.options().name),
        timebase_(board),
        storage_(flash, uplink_, timebase_, flow_, main.lane_parts()) {
    flow_.add(main.lane_parts());
  }
  ~NodeBase() = default;

  // Until begin() has checked that the settings suit this, the node stops.
  void free_on_broker_answer(bool is_echo) {
    started_ = false;
    plain_calls_ = plain_.use(is_echo);
  }

 private:
  friend class Wake;
  friend class detail::CommandRunner;
  friend struct detail::Insight;

  static constexpr uint32_t longest_quiet_ms = 3600000;

  const Config& settings() const { return uplink_.config(); }
  detail::Lanes lanes() const { return flow_.lanes(); }
  const detail::Partitions& partitions() const { return storage_.partitions(); }
  bool has_plain_sender() const { return plain_calls_ != nullptr; }
  bool is_connected() const { return connection_.is_up(); }
  [[gnu::noinline]] bool is_running() const { return started_ && partitions().is_intact(); }

  bool is_serving() const {
    bool busy = false;
    partitions().for_each_extension([&](const detail::Extension& extension) { busy = busy || extension.is_busy(); });
    return busy;
  }

  // As may_sleep(), but if `may_leave_stuck`, readings that wait for their next try do not count.
  bool is_done_for_now(bool may_leave_stuck) {
    if (!is_running()) return true;
    storage_.retire_dropped_lane(is_connected());
    const bool is_all_sent = outstanding() == 0 ? !storage_.has_dropped_lane() : may_leave_stuck && is_connected();
    const bool idle = is_all_sent && !is_serving() && receipts_.second_receipt_ms() == 0 &&
                      (!is_connected() || (flow_.is_idle() && !time_request_.is_wanted()));
    if (idle) storage_.save(0);
    return idle;
  }

  void on_broker_answer(uint32_t name) {
    if (has_plain_sender() && is_running()) plain_calls_->on_answer(plain_, name);
  }

  // Once the region is open.
  Status start() {
    receipts_.start();
    storage_.start_clock();
    flow_.start(uplink_.speaks_larder() && !has_plain_sender() ? detail::TooLarge::ask : detail::TooLarge::declare);
    storage_.start_lanes();
    if (!storage_.make_first_writes()) return Status::flash_error;
    connection_.start();
    if (!settings().tick_ran_on) flow_.check_in();
    announcer_.start();
    started_ = true;
    partitions().for_each_extension([](detail::Extension& extension) { extension.on_start(); });
    return Status::ok;
  }

  Status configure(const Config& config) {
    started_ = false;
    uplink_.configure(config);
    uplink_.tell_adapter();
    if (!partitions().is_intact()) return Status::lane_added_twice;
    for (detail::LaneParts& lane : lanes()) lane.store.stop();
    Status status = has_plain_sender() ? plain_calls_->set_up(plain_) : Status::ok;
    if (status) status = detail::check_settings(uplink_, lanes(), partitions());
    // Something has to free the readings.
    return status && !has_plain_sender() && !uplink_.hears_receipts() ? Status::bad_config : status;
  }

  [[gnu::noinline]] void follow_connection() {
    const bool was_connected = is_connected();
    connection_.follow(uplink_.poll(*this), uplink_, timebase_);
    if (is_connected() == was_connected) return;
    if (was_connected) {
      flow_.on_connection_lost();
      flow_.check_in();
      receipts_.on_connection_lost();
    } else {
      flow_.on_connected();
      time_request_.on_connected();
      announcer_.on_connected();
    }
  }

  void send_next() {
    flow_.check_timeouts();
    if (!has_plain_sender()) {
      flow_.is_subscribed = flow_.is_subscribed || uplink_.subscribe();
      detail::Sender(uplink_, timebase_, flow_, receipts_).poll(time_request_.poll());
    } else if (plain_calls_->keep_subscribed(plain_)) {
      plain_calls_->poll(plain_, time_request_.poll());
    }
    announcer_.poll();
    if (flow_.has_made_headway()) connection_.backoff().reset();
  }

  const detail::PlainSender::Calls* plain_calls_ = nullptr;  // null for a backend with receipts
  detail::Connection connection_{};
  detail::Uplink uplink_;
  detail::Timebase timebase_;
  detail::Flow flow_{uplink_, timebase_};
  detail::Receipts receipts_{uplink_, timebase_, flow_};
  detail::PlainSender plain_{uplink_, timebase_, flow_};
  detail::TimeRequest time_request_{uplink_, timebase_, flow_};
  detail::Announcer announcer_{uplink_, timebase_, flow_};
  bool started_ = false;
  detail::Storage storage_;
};

}  // namespace larder
