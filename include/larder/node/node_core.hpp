// A node without its reading types: drives the clock, connection and forwarder.
#pragma once

#include "../forward/connection.hpp"
#include "../forward/forwarder.hpp"
#include "announcements.hpp"
#include "health.hpp"
#include "tenants.hpp"

namespace larder {

class Wake;

namespace detail {

class NodeCore : public Inbox {
 public:
  NodeCore(const NodeCore&) = delete;
  NodeCore& operator=(const NodeCore&) = delete;

  // Before begin(): gives another lane `sectors` of the region, two at least. The main lane has what is left.
  void add(LaneBase& lane, uint32_t sectors) {
    lane.tenant_.sectors = sectors;
    add(lane.tenant_);
    forwarder_.add(lane);
  }

  // Mounts the region, and formats it if it is blank. If any part of it is refused, nothing is written.
  // Returns ok, bad_name, bad_config, bad_geometry, foreign, newer_format, other_layout or flash_error.
  Status begin(const Config& config) {
    Status status = open(config, false);
    if (status) status = tenants_.make<&Journal::create>(timebase_.board);
    if (!status) return status;
    start();
    timebase_.clock.save();
    return status;
  }

  // Destroys whatever the region holds, pending readings included, and begins.
  // Returns ok, bad_name, bad_config, bad_geometry or flash_error.
  Status format(const Config& config) {
    Status status = open(config, true);
    if (status) status = tenants_.make<&Journal::format>(timebase_.board);
    return status ? begin(config) : status;
  }

  // Call often. It runs the adapter once, sends one batch at most, and never waits.
  void poll() {
    if (!started_) return;
    follow_connection();
    keep_house();
    if (connection_.is_up()) {
      forwarder_.poll();
      if (forwarder_.has_made_headway()) connection_.backoff().reset();
      beat();
    }
    tenants_.for_each_extension([this](Extension& extension) { extension.poll(*this); });
  }

  // Just after poll(): how long the next can wait, unless the client has news or a reading is appended.
  uint32_t quiet_ms() const {
    const Config& config = uplink_.config();
    const uint32_t now_ms = timebase_.clock.now_ms();
    const uint32_t quiet = is_serving() ? 10 : 3600000;
    if (!connection_.is_up()) return smaller(quiet, connection_.quiet_ms(config, now_ms));
    return smaller(smaller(quiet, forwarder_.quiet_ms()),
                   config.heartbeat_s == 0 ? never_ms : heartbeat_.remaining_ms(now_ms));
  }

  // For a client with one callback: pass every message here, and go on to your own code if this returns false.
  bool on_message(const char* topic, const void* payload, size_t size) override {
    const char* level = started_ ? uplink_.match_down(topic) : nullptr;
    if (level == nullptr) return false;
    timebase_.advance();
    Reply reply;
    if (reply.read(payload, size)) {
      if (strcmp(level, "receipt") == 0) forwarder_.on_receipt(reply);
      if (strcmp(level, "time") == 0) forwarder_.on_time_answer(reply);
    }
    tenants_.for_each_extension([&](Extension& extension) { extension.on_message(*this, level, payload, size); });
    return true;
  }

  void on_puback(uint32_t tag) override {
    timebase_.advance();
    forwarder_.on_puback(tag);
  }

  // The time from the application's own source, such as SNTP or GPS. False if it is absurd, and so ignored.
  bool set_time(int64_t unix_ms, uint32_t error_ms = 500) {
    if (!started_) return false;
    timebase_.advance();
    const bool accepted = timebase_.clock.sync(unix_ms, error_ms);
    save(1);
    return accepted;
  }

  Time time() {
    if (started_) timebase_.advance();
    return timebase_.clock.time();
  }

  // True when every reading has its receipt, and that is on flash. To cut power sooner loses nothing either.
  bool may_sleep() {
    const bool idle = !is_serving() && (connection_.is_up() ? forwarder_.is_idle() : forwarder_.outstanding() == 0);
    if (idle) save(0);
    return idle;
  }

  // Saves what has been receipted, says when the device will be back, and ends a connection that Larder runs.
  void sleep(uint32_t wake_in_s) {
    if (!started_) return;
    save(0);
    if (connection_.is_up()) announce_sleep(uplink_, wake_in_s);
    connection_.close(uplink_);
    forwarder_.on_disconnect();
    timebase_.clock.expect_sleep(wake_in_s);
  }

  Health health() const {
    if (!started_) return Health::stopped;
    if (!connection_.is_up()) return Health::offline;
    return forwarder_.is_unanswered() ? Health::no_receipts : Health::connected;
  }

  // Over all lanes; `wear` is the worst. Reads every sector's header.
  LaneStats totals() const {
    LaneStats sum = LaneStats();
    for (const LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) {
      const LaneStats stats = lane->stats();
      sum.pending += stats.pending;
      sum.free_bytes += stats.free_bytes;
      sum.refused += stats.refused;
      sum.lost += stats.lost;
      sum.wear = larger(sum.wear, stats.wear);
    }
    sum.refused += earlier_refused_;
    sum.lost += earlier_lost_;
    return sum;
  }

  // For extensions.
  void add(Tenant& tenant) { tenants_.add(tenant); }
  const Uplink& uplink() const { return uplink_; }
  const Clock& clock() const { return timebase_.clock; }
  Forwarder& forwarder() { return forwarder_; }
  Connection& connection() { return connection_; }

 protected:
  NodeCore(FlashRef flash, AdapterRef adapter, BoardRef board, char* buffer, size_t capacity, LaneBase& main)
      : forwarder_(uplink_, timebase_),
        uplink_(adapter, buffer, capacity),
        timebase_(board),
        tenants_(flash, timebase_.clock.journal(), main.tenant_) {
    forwarder_.add(main);
  }
  ~NodeCore() = default;

 private:
  friend class larder::Wake;

  // Enough for the heartbeat, and for a batch with a small reading in it.
  static constexpr size_t min_payload_room = BatchBuilder::overhead + 64;

  // Leaves out the losses that the next begin() will find on flash again.
  void count_since_power_on(uint32_t& refused, uint32_t& lost) const {
    refused = earlier_refused_;
    lost = earlier_lost_;
    for (const LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) {
      refused += lane->refused_;
      lost += lane->lost_;
    }
  }

  bool is_serving() const {
    bool busy = false;
    tenants_.for_each_extension([&](const Extension& extension) { busy = busy || extension.is_busy(); });
    return busy;
  }

  [[gnu::noinline]] Status check_config() const {
    const Config& config = uplink_.config();
    if (!is_valid_name(config.device) || !is_valid_prefix(config.prefix)) return Status::bad_name;
    for (const LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) {
      if (!is_valid_name(lane->options_.name)) return Status::bad_name;
      if (uplink_.compose_batch(lane->options_.name).room() < min_payload_room) return Status::bad_config;
      for (const LaneBase* other = lane->next_; other != nullptr; other = other->next_) {
        if (strcmp(lane->options_.name, other->options_.name) == 0) return Status::bad_config;
      }
    }
    if (!uplink_.speaks_larder() && !forwarder_.frees_on_puback()) return Status::bad_config;
    return config.run_connection && !uplink_.adapter().can_connect() ? Status::bad_config : Status::ok;
  }

  Status open(const Config& config, bool any_content) {
    started_ = false;
    uplink_.configure(config);
    for (LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) lane->timebase_ = nullptr;
    const Status status = check_config();
    return status ? tenants_.open(any_content) : status;
  }

  [[gnu::noinline]] void start() {
    const Config& config = uplink_.config();
    Stamp top_stamp = 0;
    for (LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) {
      lane->start(timebase_, uplink_.compose_batch(lane->options_.name).room() - BatchBuilder::overhead);
      // A time that the caller gave is no measure of how far the tick has got.
      if (epoch_of(lane->journal_.top_stamp()) != 0) top_stamp = larger(top_stamp, lane->journal_.top_stamp());
    }
    timebase_.clock.start(config.tick, timebase_.board.tick_ms(), config.tick_ran_on, top_stamp);
    connection_ = Connection();
    forwarder_.start();
    if (!config.tick_ran_on) forwarder_.check_in();
    started_ = true;
    tenants_.for_each_extension([this](Extension& extension) { extension.on_start(*this); });
  }

  [[gnu::noinline]] void follow_connection() {
    const bool was_up = connection_.is_up();
    connection_.follow(uplink_.adapter().poll(*this), uplink_, timebase_);
    if (connection_.is_up() == was_up) return;
    if (was_up) {
      forwarder_.on_disconnect();
      forwarder_.check_in();
    } else {
      forwarder_.on_connect();
      announce_online(uplink_);
    }
  }

  [[gnu::noinline]] void beat() {
    const uint32_t every_s = uplink_.config().heartbeat_s;
    const uint32_t now_ms = timebase_.clock.now_ms();
    if (every_s == 0 || !heartbeat_.is_due(now_ms)) return;
    heartbeat_.start(now_ms, every_s * 1000);
    forwarder_.check_in();
    announce_counters(uplink_, totals());
  }

  // Records receipts once more than `at_stake` readings would be sent again after a power cut.
  void save(uint32_t at_stake) {
    timebase_.clock.save(forwarder_.outstanding() > 1);
    for (LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) lane->save(at_stake);
  }

  void keep_house() {
    if (!forwarder_.has_backlog(connection_.is_up())) timebase_.clock.settle();
    save(1);  // the next append records a single receipt for nothing
    for (LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) lane->journal_.erase_ahead();
  }

  bool started_ = false;
  Timer heartbeat_;
  uint32_t earlier_refused_ = 0;  // before the last deep sleep
  uint32_t earlier_lost_ = 0;
  Connection connection_;
  Forwarder forwarder_;
  Uplink uplink_;
  Timebase timebase_;
  Tenants tenants_;
};

}  // namespace detail
}  // namespace larder
