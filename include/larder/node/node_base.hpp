// Every call of a node but the ways to append, which are in lane.hpp. This class runs the node's parts.
#pragma once

#include "formatter.hpp"
#include "health.hpp"
#include "lane_base.hpp"
#include "settings_check.hpp"

namespace larder {

class NodeBase : public Inbox {
 public:
  // Before begin(): lets another lane fill `sectors` of the region, two at least. The main lane has what is left.
  // If a lane is added twice, begin() returns lane_added_twice. If it is later added to another node, this one stops.
  void add(LaneBase& lane, uint32_t sectors) {
    detail::LaneParts& added = lane.lane_parts();
    if (!parts_.partitions.add(added.partition, sectors)) return;
    added.store.stop();
    parts_.sender.add(added);
  }

  // Mounts the region, and formats it if it is blank. If it is refused, nothing is written. The lanes, their sizes and
  // the region's own size need not be those of the last firmware.
  // Returns ok, bad_geometry, foreign, newer_format, other_layout, flash_error, or what is wrong with the settings.
  Status begin(const Config& config) {
    Status status = configure(config);
    if (status) status = mount(settings().tick_ran_on);
    if (status == Status::foreign && config.format_foreign) status = erase_and_open();
    if (!detail::is_lean && status && formatter().has_begun()) status = finish_format();
    if (!status) return status;
    start();
    parts_.timebase.clock().save();
    for (detail::LaneParts& lane : lanes()) {
      // Only this mount knows that the region has shrunk.
      if (!lane.store.journal().chain().has_sector()) lane.store.prepare_to_send();
    }
    started_ = !parts_.partitions.leader().pool().is_new;
    return started_ ? Status::ok : Status::flash_error;
  }

#ifndef LARDER_LEAN
  // Destroys whatever the region holds, and begins. Readings that were pending are declared `discarded`. If power fails
  // meanwhile, either nothing is destroyed or the next begin() finishes the work.
  // Returns ok, bad_geometry, flash_error, or what is wrong with the settings.
  Status format(const Config& config) {
    Status status = configure(config);
    if (!status || (status = mount(settings().tick_ran_on)) == Status::bad_geometry) return status;
    // What a journal holds is never erased without a word.
    status = status ? formatter().begin() : erase_and_open();
    return status ? begin(settings())
                  : Status(Status::flash_error);  // with the copy of the id, which may have been in the buffer
  }

  // The same, with the settings that begin() was last given.
  Status format() { return format(settings()); }
#endif

  // Call often. It runs the adapter once and sends one batch at most. It never waits for an answer, but it does wait
  // for the flash, which may include an erase, and for a client that blocks.
  void poll() {
    if (!is_running()) return;
    follow_connection();
    maintain();
    if (is_connected()) {
      parts_.announcer.poll();
      parts_.sender.poll();
      if (parts_.sender.has_made_headway()) parts_.connection.backoff().reset();
    }
    parts_.partitions.for_each_extension([](detail::Extension& extension) { extension.poll(); });
  }

  // Just after poll(): how long the next can wait, unless the client has news or a reading is appended.
  uint32_t quiet_ms() const {
    using detail::smaller;
    if (!is_running()) return longest_quiet_ms;
    const uint32_t now_ms = parts_.timebase.now_ms();
    const uint32_t quiet = is_serving() || parts_.dropped.is_erasing() ? 10 : longest_quiet_ms;
    if (!is_connected()) return smaller(quiet, parts_.connection.quiet_ms(settings(), now_ms));
    return smaller(smaller(quiet, parts_.sender.quiet_ms()), parts_.announcer.quiet_ms());
  }

  // For a client with one callback: pass every message here, and go on to your own code if this returns false.
  bool on_message(const char* topic, const void* payload, size_t size) override {
    if (is_running() && is_echo(topic, strlen(topic))) {
      on_echo(detail::echo_checksum(topic, payload, size));
      return true;
    }
    const char* level = is_running() ? parts_.uplink.match_down(topic) : nullptr;
    if (level == nullptr) return false;
    parts_.timebase.advance();
    detail::Reply reply;
    const bool is_reply = settings().encoder.replies.read(payload, size, reply);
    // A service with fixed topics has the same one for the application's own messages.
    if (!parts_.uplink.speaks_larder() && !(is_reply && reply.has_range())) return false;
    if (is_reply) {
      if (strcmp(level, "receipt") == 0 && parts_.sender.on_receipt(reply)) parts_.announcer.on_readings_receipted();
      if (strcmp(level, "time") == 0) parts_.sender.on_time_answer(reply);
    }
    parts_.partitions.for_each_extension(
        [&](detail::Extension& extension) { extension.on_message(level, payload, size); });
    return true;
  }

  // For the adapter: the broker has acknowledged the message with this tag.
  void on_puback(uint32_t tag) override {
    if (!is_running()) return;
    parts_.timebase.advance();
    if (parts_.sender.on_puback(tag)) parts_.announcer.on_readings_receipted();
  }

  void on_echo(uint32_t checksum) override {
    if (!is_running()) return;
    parts_.timebase.advance();
    parts_.sender.on_echo(checksum);
  }

  // The time from the application's own source, such as SNTP or GPS. False if it is absurd, and so ignored.
  bool set_time(int64_t unix_ms, uint32_t error_ms = 500) {
    if (!is_running()) return false;
    parts_.timebase.advance();
    const bool accepted = parts_.timebase.clock().sync(unix_ms, error_ms);
    save(1);
    return accepted;
  }

#ifndef LARDER_LEAN
  // The time by a clock that nothing has checked, such as a host's system clock. Call it often. It gives estimates
  // where there is no other source, and no time is `synced` while it disagrees with one. False if it is absurd.
  bool suggest_time(int64_t unix_ms) {
    if (!is_running()) return false;
    parts_.timebase.advance();
    const bool accepted = parts_.timebase.clock().suggest(unix_ms);
    save(1);
    return accepted;
  }

  // How far the suggested time is ahead of the node's. 0 if they agree, or if there is nothing to compare.
  int64_t suggestion_lead_ms() const { return clock().own_lead_ms(clock().now()); }
#endif

  // The present time, and how well it is known.
  Time time() {
    if (!is_running()) return Time{0, TimeQuality::unknown};
    parts_.timebase.advance();
    return clock().time();
  }

  const Clock& clock() const { return parts_.timebase.clock(); }

  // True when every reading has its receipt, and that is on flash. To cut power sooner loses nothing either.
  // Also true until begin() has succeeded, since staying awake would achieve nothing.
  bool may_sleep() {
    if (!is_running()) return true;
    parts_.sender.release();
    retire_dropped_lane();
    const bool idle =
        !is_serving() && !parts_.dropped.is_open() && (is_connected() ? parts_.sender.is_idle() : outstanding() == 0);
    if (idle) save(0);
    return idle;
  }

  // Saves what has been receipted, reports new refusals, says when the device will be back, and ends a connection that
  // Larder runs.
  void sleep(uint32_t wake_in_s) {
    if (!is_running()) return;
    parts_.partitions.for_each_extension([](detail::Extension& extension) { extension.on_sleep(); });
    parts_.sender.close();
    save(0);
    if (clock().is_stored_point_vague()) parts_.timebase.clock().save(true);
    parts_.announcer.on_sleep(wake_in_s, is_connected());
    parts_.connection.close(parts_.uplink);
    parts_.timebase.clock().expect_sleep(wake_in_s);
  }

  // How delivery is going, in a word.
  Health health() const {
    if (!is_running()) return Health::stopped;
    if (!is_connected()) return Health::offline;
    if (lanes().first_stuck() != nullptr) return Health::stuck;
    if (parts_.sender.is_unanswered()) return Health::no_receipts;
    return clock().do_sources_disagree() ? Health::clocks_disagree : Health::connected;
  }

  // Over all lanes: the seqs that have no receipt, and those that have to be sent again.
  uint32_t outstanding() const { return is_running() ? parts_.sender.outstanding() : 0; }

  // The counters over all lanes; `wear` is the worst.
  LaneStats totals() const { return parts_.announcer.heartbeat().totals(lanes()); }

  // For Wake and Commands.
  detail::NodeParts& node_parts() { return parts_; }

 protected:
  NodeBase(FlashPort flash, AdapterPort adapter, BoardPort board, char* buffer, size_t capacity, LaneBase& main)
      : parts_(flash, adapter, board, buffer, capacity, main.lane_parts()) {}
  ~NodeBase() = default;

 private:
  static constexpr uint32_t longest_quiet_ms = 3600000;

  const Config& settings() const { return parts_.uplink.config(); }
  detail::Lanes lanes() const { return parts_.sender.lanes(); }
  bool is_connected() const { return parts_.connection.is_up(); }
  [[gnu::noinline]] bool is_running() const { return started_ && parts_.partitions.is_intact(); }

  bool is_serving() const {
    bool busy = false;
    parts_.partitions.for_each_extension(
        [&](const detail::Extension& extension) { busy = busy || extension.is_busy(); });
    return busy;
  }

  bool is_echo(const char* topic, size_t size) const {
    for (const detail::LaneParts& lane : lanes()) {
      if (parts_.uplink.hears_echoes() && parts_.uplink.is_own_topic(lane.store.options(), topic, size)) return true;
    }
    return false;
  }

  // On topics of the team's own, for an adapter whose client has a task. That task must not walk the lanes, which may
  // change, so all that is no receipt passes for an echo. One that is not has the wrong checksum.
  static MessageKind kind_of_own_topic(const void* context, const char* topic, size_t size) {
    const detail::Uplink& uplink = *static_cast<const detail::Uplink*>(context);
    if (uplink.is_fixed_receipt_topic(topic, size)) return MessageKind::answer;
    return uplink.hears_echoes() ? MessageKind::echo : MessageKind::not_ours;
  }

  Status configure(const Config& config) {
    started_ = false;
    detail::Uplink& uplink = parts_.uplink;
    uplink.configure(config);
    // A service may add its properties to a fixed topic.
    uplink.tell_adapter(uplink.speaks_larder() ? detail::protocol_needs()
                                               : Needs{&kind_of_own_topic, &uplink,
                                                       uplink.hears_receipts() ? detail::max_receipt_size + 256 : 0,
                                                       uplink.hears_echoes()});
    if (!parts_.partitions.is_intact()) return Status::lane_added_twice;
    for (detail::LaneParts& lane : lanes()) lane.store.stop();
    return detail::check_settings(parts_);
  }

  Status mount(bool had_no_cut) {
    const Status status = parts_.partitions.open(parts_.timebase, had_no_cut, settings().feed_watchdog);
    if (!detail::is_lean) parts_.dropped.start(parts_.partitions.leader());
    return status;
  }

  Status erase_and_open() {
    parts_.partitions.leader().chain().sectors.wipe_all();
    return mount(false);
  }

  detail::Formatter formatter() { return detail::Formatter(parts_.partitions, parts_.dropped, parts_.timebase); }

  Status finish_format() {
    const Status status = formatter().finish();
    return status ? mount(false) : status;
  }

  void start_lane(detail::LaneParts& lane) {
    lane.store.journal().belong_to(detail::device_label(settings().device));
    constexpr size_t overhead = detail::BatchWriter::overhead;
    const size_t room = detail::larger(detail::payload_room(parts_.uplink, lane.store.options()), size_t{overhead});
    lane.store.start(parts_.timebase, room - overhead, detail::max_values_size(parts_.uplink, lane.store.options()));
  }

  // Takes up the next lane that only earlier firmware had, if there is one.
  void open_dropped_lane() {
    detail::LaneParts& lane = parts_.dropped.lane();
    if (detail::is_lean || !parts_.dropped.open_next(parts_.partitions.leader())) return;
    parts_.sender.add(lane);
    start_lane(lane);
    lane.start(lane.store.journal().delivered());
  }

  // A step of that, once it has nothing left to send.
  void retire_dropped_lane() {
    const detail::LaneParts& lane = parts_.dropped.lane();
    if (detail::is_lean || !parts_.dropped.is_open() || lane.outstanding() != 0 || parts_.sender.has_in_flight(lane))
      return;
    if (!parts_.dropped.retire_step()) return;
    open_dropped_lane();
    if (!parts_.dropped.is_open()) parts_.dropped.forget_earlier(parts_.partitions.leader());
  }

  [[gnu::noinline]] void start() {
    Stamp top_stamp = 0;
    open_dropped_lane();
    for (detail::LaneParts& lane : lanes()) {
      if (lane.store.journal().is_open()) start_lane(lane);
      // A time that the caller gave is no measure of how far the tick has got.
      const Stamp stamp = lane.store.journal().top_stamp();
      if (detail::epoch_of(stamp) != 0) top_stamp = detail::larger(top_stamp, stamp);
    }
    parts_.timebase.start(settings().tick, settings().tick_ran_on, top_stamp);
    parts_.connection = detail::Connection();
    parts_.sender.start();
    if (!settings().tick_ran_on) parts_.sender.check_in();
    parts_.announcer.start();
    started_ = true;
    parts_.partitions.for_each_extension([](detail::Extension& extension) { extension.on_start(); });
  }

  [[gnu::noinline]] void follow_connection() {
    const bool was_connected = is_connected();
    parts_.connection.follow(parts_.uplink.poll(*this), parts_.uplink, parts_.timebase);
    if (is_connected() == was_connected) return;
    if (was_connected) {
      parts_.sender.on_connection_lost();
      parts_.sender.check_in();
    } else {
      parts_.sender.on_connected();
      parts_.announcer.on_connected();
    }
  }

  // Records receipts once more than `at_stake` readings would be sent again after a power cut.
  void save(uint32_t at_stake) {
    parts_.sender.release();
    parts_.timebase.clock().save(parts_.sender.outstanding() > 1, at_stake == 0);
    for (detail::LaneParts& lane : lanes()) lane.store.save(at_stake);
  }

  // The work on flash that no caller waits for.
  void maintain() {
    parts_.sender.release();
    retire_dropped_lane();
    if (!parts_.sender.has_backlog() && !parts_.dropped.is_open()) parts_.timebase.clock().release_old_points();
    save(1);  // the next append records a single receipt for nothing
    for (detail::LaneParts& lane : lanes()) lane.store.journal().erase_ahead();
  }

  bool started_ = false;
  detail::NodeParts parts_;
};

}  // namespace larder
