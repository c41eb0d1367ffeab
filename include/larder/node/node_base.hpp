// Every call of a node but the ways to append, which are in lane.hpp. This class runs the node's parts.
#pragma once

#include "formatter.hpp"
#include "health.hpp"
#include "lane_base.hpp"
#include "own_backend.hpp"
#include "settings_check.hpp"

namespace larder {

class NodeBase : public Inbox {
 public:
  // Before begin(): lets another lane fill `sectors` of the region, two at least. The main lane has what is left.
  // If a lane is added twice, begin() returns lane_added_twice. If it is later added to another node, this one stops.
  LARDER_NOT_IF_LEAN void add(LaneBase& lane, uint32_t sectors) {
    detail::LaneParts& added = lane.lane_parts();
    if (!parts_.partitions.add(added.partition, sectors)) return;
    added.store.stop();
    parts_.sender.add(added);
    parts_.timebase.clock().refusals().add(lane.refusals());
  }

  // Mounts the region, and formats it if it is blank. If it is refused, nothing is written. The lanes, their sizes and
  // the region's own size need not be those of the last firmware.
  // Returns ok, bad_geometry, foreign, newer_format, other_layout, flash_error, or what is wrong with the settings.
  [[gnu::always_inline]] Status begin(const Config& config) {
    link_parts_for(config);
    return mount_and_start(config);
  }

  // Destroys whatever the region holds, and begins. Readings that were pending are declared `discarded`. If power fails
  // meanwhile, either nothing is destroyed or the next begin() finishes the work.
  // Returns ok, bad_geometry, flash_error, or what is wrong with the settings.
  [[gnu::always_inline]] Status format(const Config& config) {
    link_parts_for(config);
    return format_and_start(config);
  }

  // The same, with the settings that begin() was last given. Without those it returns not_begun.
  Status format() { return *settings().device == 0 ? Status::not_begun : format_and_start(settings()); }

  // Call often. It runs the adapter once and sends one batch at most. It never waits for an answer, but it does wait
  // for the flash, which may include an erase, and for a client that blocks.
  void poll() {
    if (!is_running()) return;
    follow_connection();
    maintain();
    if (is_connected()) {
      parts_.announcer.poll();
      parts_.sender.check_timeouts();
      if (keep_subscribed()) parts_.sender.send_next(parts_.time_request.poll());
      if (parts_.sender.has_made_headway()) parts_.connection.backoff().reset();
    }
    parts_.partitions.for_each_extension([](detail::Extension& extension) { extension.poll(); });
  }

  // Call just after poll(). Returns how long the next poll() can wait, unless a message arrives or a reading is
  // appended.
  uint32_t quiet_ms() const {
    using detail::smaller;
    if (!is_running()) return longest_quiet_ms;
    const uint32_t now_ms = parts_.timebase.now_ms();
    uint32_t quiet = is_serving() || (has_dropped_lane() && dropped().is_retired()) ? 10 : longest_quiet_ms;
    if (!is_connected()) return smaller(quiet, parts_.connection.quiet_ms(settings(), now_ms));
    if (parts_.uplink.hears_echoes()) quiet = smaller(quiet, parts_.retained.quiet_ms(now_ms));
    quiet = smaller(quiet, parts_.time_request.quiet_ms());
    return smaller(smaller(quiet, parts_.sender.quiet_ms()), parts_.announcer.quiet_ms());
  }

  // For a client with one callback: pass every message here, and go on to your own code if this returns false.
  bool on_message(const char* topic, const void* payload, size_t size) override {
    if (!is_running()) return false;
    if (has_own_backend() && own_backend_->on_message(parts_, topic, payload, size)) return true;
    const char* level = parts_.uplink.match_down(topic);
    if (level == nullptr) return false;
    parts_.timebase.advance();
    detail::Reply reply;
    if (parts_.uplink.read_reply(level, payload, size, reply)) {
      if (strcmp(level, "receipt") == 0 && parts_.on_receipt(reply)) parts_.announcer.on_readings_receipted();
      if (strcmp(level, "time") == 0) parts_.time_request.on_answer(reply);
    }
    parts_.partitions.for_each_extension(
        [&](detail::Extension& extension) { extension.on_message(level, payload, size); });
    return true;
  }

  // For the adapter: the broker has acknowledged the message with this tag.
  void on_puback(uint32_t tag) override {
    if (parts_.sender.frees_without_receipts() && !parts_.uplink.hears_echoes()) on_broker_answer(tag);
  }

  // For the adapter: a message with this checksum has come back.
  void on_echo(uint32_t checksum) override {
    if (parts_.uplink.hears_echoes()) on_broker_answer(checksum);
  }

  // The time from the application's own source, such as SNTP or GPS. False if it is absurd, and so ignored.
  bool set_time(int64_t unix_ms, uint32_t error_ms = 500) {
    if (!is_running()) return false;
    parts_.timebase.advance();
    const bool accepted = parts_.timebase.clock().sync(unix_ms, error_ms);
    save(1);
    return accepted;
  }

  // The time by a clock that nothing has checked, such as a host's system clock. Call it often. It gives estimates
  // where there is no other source, and no time is `synced` while it disagrees with one. False if it is absurd.
  LARDER_NOT_IF_LEAN bool suggest_time(int64_t unix_ms) {
    if (!is_running()) return false;
    parts_.timebase.advance();
    const bool accepted = parts_.timebase.clock().suggest(unix_ms);
    save(1);
    return accepted;
  }

  // The present time, and how well it is known.
  Time time() {
    if (!is_running()) return Time{0, TimeQuality::unknown};
    parts_.timebase.advance();
    return clock().time();
  }

  const Clock& clock() const { return parts_.timebase.clock(); }

  // True when every reading has its receipt, and that is on flash. To cut power sooner loses nothing either.
  // Also true until begin() has succeeded, since staying awake would achieve nothing.
  bool may_sleep() { return is_done_for_now(false); }

  // Saves what has been receipted or refused, says when the device will be back, and ends a connection that
  // Larder runs.
  void sleep(uint32_t wake_in_s) {
    if (!is_running()) return;
    parts_.timebase.advance();
    parts_.partitions.for_each_extension([](detail::Extension& extension) { extension.on_sleep(); });
    parts_.sender.close();
    parts_.time_request.on_sleep();
    save(0);
    parts_.timebase.clock().save_before_sleep();
    parts_.announcer.on_sleep(wake_in_s, is_connected());
    parts_.connection.close(parts_.uplink);
    parts_.timebase.clock().expect_sleep(wake_in_s);
  }

  // Whether readings are getting through, and if not, why. describe() puts it in words.
  Health health() const {
    if (!is_running()) return Health::stopped;
    if (!is_connected()) return Health::offline;
    if (lanes().first_stuck() != nullptr) return Health::stuck;
    if (parts_.sender.is_unanswered()) return Health::no_receipts;
    return clock().disagreement_ms() != 0 ? Health::clocks_disagree : Health::connected;
  }

  // How many readings of all lanes have no receipt, or have to be sent again.
  uint32_t outstanding() const { return is_running() ? parts_.sender.outstanding() : 0; }

  // The sum of all lanes' counters. `wear` is that of the most worn sector.
  LaneStats totals() const { return parts_.announcer.heartbeat().totals(lanes()); }

  // For Wake and Commands.
  detail::NodeParts& node_parts() { return parts_; }

  // For Wake. As may_sleep(), but if `may_leave_stuck`, readings that wait for their next try do not count.
  bool is_done_for_now(bool may_leave_stuck) {
    if (!is_running()) return true;
    parts_.sender.release();
    retire_dropped_lane();
    const bool is_all_sent = outstanding() == 0 ? !has_dropped_lane() : may_leave_stuck && is_connected();
    const bool idle = is_all_sent && !is_serving() &&
                      (!is_connected() || (parts_.sender.is_idle() && !parts_.time_request.is_wanted()));
    if (idle) save(0);
    return idle;
  }

 protected:
  NodeBase(FlashPort flash, AdapterPort adapter, BoardPort board, char* buffer, size_t capacity, LaneBase& main)
      : parts_(flash, adapter, board, buffer, capacity, main.lane_parts()) {
    parts_.timebase.clock().refusals().add(main.refusals());
  }
  ~NodeBase() = default;

  void stop() { started_ = false; }

  void free_on_broker_answer() {
    own_backend_ = detail::own_backend::calls();
    parts_.sender.free_on_puback();
  }

 private:
  static constexpr uint32_t longest_quiet_ms = 3600000;

  const Config& settings() const { return parts_.uplink.config(); }
  detail::Lanes lanes() const { return parts_.sender.lanes(); }
  bool has_own_backend() const { return detail::has_own_backend && own_backend_ != nullptr; }
  detail::DroppedLanes& dropped() { return *parts_.dropped.get(); }
  const detail::DroppedLanes& dropped() const { return *parts_.dropped.get(); }
  bool has_dropped_lane() const { return detail::has_more_lanes && dropped().is_open(); }
  bool is_connected() const { return parts_.connection.is_up(); }
  [[gnu::noinline]] bool is_running() const { return started_ && parts_.partitions.is_intact(); }

  bool is_serving() const {
    bool busy = false;
    parts_.partitions.for_each_extension(
        [&](const detail::Extension& extension) { busy = busy || extension.is_busy(); });
    return busy;
  }

  void on_broker_answer(uint32_t name) {
    if (is_running()) own_backend_->on_answer(parts_, name);
  }

  // False while nothing may be sent.
  bool keep_subscribed() {
    if (parts_.uplink.hears_echoes()) return own_backend_->keep_subscribed_to_echoes(parts_);
    if (!parts_.sender.is_subscribed() && parts_.uplink.subscribe()) parts_.sender.on_subscribed();
    return true;
  }

  // Inlined into the caller of begin(). The compiler there sees which settings are off, and their code is not linked.
  [[gnu::always_inline]] void link_parts_for(const Config& config) {
    if (config.heartbeat_s != 0) parts_.announcer.use_heartbeat();
    parts_.uplink.measure_child_key(config.child_key);
    if (config.run_connection) parts_.connection.let_larder_connect();
    if (detail::has_own_backend && config.names_topics()) own_backend_ = detail::own_backend::calls();
  }

  Status configure(const Config& config) {
    started_ = false;
    parts_.uplink.configure(config);
    if (parts_.uplink.speaks_larder()) parts_.uplink.tell_adapter(detail::protocol_needs());
    if (!parts_.partitions.is_intact()) return Status::lane_added_twice;
    for (detail::LaneParts& lane : lanes()) lane.store.stop();
    if (!detail::has_own_backend && config.names_topics()) return Status::not_in_lean_build;
    const Status status = has_own_backend() ? own_backend_->set_up(parts_) : Status::ok;
    return status ? detail::check_settings(parts_) : status;
  }

  Status mount_and_start(const Config& config) {
    Status status = configure(config);
    if (status) status = mount(settings().tick_ran_on);
    if (status == Status::foreign && config.format_foreign) status = erase_and_open();
    if (detail::has_format && status && formatter().has_begun()) status = finish_format();
    if (!status) return status;
    // Their readings would never be sent, nor their sectors reused.
    if (!detail::has_more_lanes && detail::DroppedLanes::exist(parts_.partitions.leader()))
      return Status::not_in_lean_build;
    start();
    parts_.timebase.clock().save();
    for (detail::LaneParts& lane : lanes()) {
      // Only this mount knows that the region has shrunk.
      if (!lane.store.journal().chain().has_sector()) lane.store.prepare_to_send();
    }
    started_ = !parts_.partitions.leader().pool().is_new;
    return started_ ? Status::ok : Status::flash_error;
  }

  LARDER_NOT_IF_LEAN Status format_and_start(const Config& config) {
    Status status = configure(config);
    if (!status || (status = mount(settings().tick_ran_on)) == Status::bad_geometry) return status;
    // What a journal holds is never erased without a word.
    status = status ? formatter().begin() : erase_and_open();
    // settings() has a copy of the id, which may have been in the buffer.
    return status ? mount_and_start(settings()) : Status(Status::flash_error);
  }

  Status mount(bool had_no_cut) {
    const Status status = parts_.partitions.open(parts_.timebase, had_no_cut, settings().feed_watchdog);
    if (detail::has_more_lanes) dropped().start(parts_.partitions.leader());
    return status;
  }

  Status erase_and_open() {
    parts_.partitions.leader().chain().sectors.wipe_all();
    return mount(false);
  }

  detail::Formatter formatter() { return detail::Formatter(parts_.partitions, dropped(), parts_.timebase); }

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
    if (!detail::has_more_lanes || !dropped().open_next(parts_.partitions.leader())) return;
    detail::LaneParts& lane = dropped().lane();
    parts_.sender.add(lane);
    start_lane(lane);
    lane.start(lane.store.journal().delivered());
    if (!parts_.sender.frees_without_receipts()) lane.check_in();
  }

  // A step of that, once it has nothing left to send. A retired lane is not kept open for a link that is down.
  void retire_dropped_lane() {
    if (!detail::has_more_lanes) return;
    if (is_connected() && parts_.sender.take_check_in()) {
      dropped().visit_retired(parts_.partitions.leader());
      if (!has_dropped_lane()) open_dropped_lane();
    }
    if (!has_dropped_lane()) return;
    const detail::LaneParts& lane = dropped().lane();
    const bool has_work = lane.outstanding() != 0 || (dropped().is_retired() && lane.wants_probe());
    if (has_work && (is_connected() || !dropped().is_retired())) return;
    if (parts_.sender.has_in_flight(lane) || !dropped().retire_step()) return;
    open_dropped_lane();
    if (!has_dropped_lane()) dropped().forget_earlier(parts_.partitions.leader());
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
    parts_.connection.start();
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
      parts_.time_request.on_connected();
      parts_.announcer.on_connected();
    }
  }

  // Records receipts once more than `at_stake` readings would be sent again after a power cut.
  void save(uint32_t at_stake) {
    parts_.sender.release();
    parts_.timebase.clock().save(parts_.sender.outstanding() > 1);
    for (detail::LaneParts& lane : lanes()) lane.store.save(at_stake);
  }

  // The work on flash that no caller waits for.
  void maintain() {
    parts_.sender.release();
    retire_dropped_lane();
    if (!parts_.sender.has_backlog() && !has_dropped_lane()) parts_.timebase.clock().release_old_points();
    save(1);  // the next append records a single receipt for nothing
    for (detail::LaneParts& lane : lanes()) lane.store.journal().erase_ahead();
  }

  bool started_ = false;
  const detail::OwnBackend* own_backend_ = nullptr;
  detail::NodeParts parts_;
};

}  // namespace larder
