// A node without its reading types: divides the flash region, and drives the clock, connection and forwarder.
#pragma once

#include "../forward/connection.hpp"
#include "../forward/forwarder.hpp"

namespace larder {

class Wake;

enum class Health : uint8_t {
  stopped,  // begin() has not succeeded
  offline,
  connected,
  no_receipts,  // connected, but the last batch had no answer: no receiver, a stalled link, or the broker's access
                // rules
};

inline const char* describe(Health health) {
  switch (health) {
    case Health::stopped:
      return "stopped";
    case Health::offline:
      return "offline";
    case Health::connected:
      return "connected";
    default:
      return "connected, no receipts";
  }
}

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
    for (Tenant* tenant = &clock_tenant_; tenant != nullptr && status; tenant = tenant->next) {
      status = tenant->journal->create(timebase_.board.entropy64());
    }
    if (status) start();
    return status;
  }

  // Destroys whatever the region holds, pending readings included, and begins.
  // Returns ok, bad_name, bad_config, bad_geometry or flash_error.
  Status format(const Config& config) {
    Status status = open(config, true);
    for (Tenant* tenant = &clock_tenant_; tenant != nullptr && status; tenant = tenant->next) {
      status = tenant->journal->format(timebase_.board.entropy64());
    }
    return status ? begin(config) : status;
  }

  // Call often. It runs the adapter once, sends one batch at most, and never waits.
  void poll() {
    if (!started_) return;
    const bool was_up = connection_.is_up();
    connection_.follow(uplink_.adapter().poll(*this), uplink_, timebase_);
    keep_house();
    if (connection_.is_up()) {
      if (!was_up) on_connect();
      forwarder_.poll();
      if (forwarder_.has_made_headway()) connection_.backoff().reset();
      beat();
    } else if (was_up) {
      forwarder_.on_disconnect();
      forwarder_.check_in();
    }
    for (Tenant* tenant = &clock_tenant_; tenant != nullptr; tenant = tenant->next) {
      if (tenant->extension != nullptr) tenant->extension->poll(*this);
    }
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
    if (read_reply(payload, size, reply)) {
      if (strcmp(level, "receipt") == 0) forwarder_.on_receipt(reply);
      if (strcmp(level, "time") == 0) forwarder_.on_time_answer(reply);
    }
    for (Tenant* tenant = &clock_tenant_; tenant != nullptr; tenant = tenant->next) {
      if (tenant->extension != nullptr) tenant->extension->on_message(*this, level, payload, size);
    }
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
    if (connection_.is_up()) {
      JsonWriter json = uplink_.compose("up/link");
      uplink_.publish(json.member("{\"state\":\"sleeping\",\"wake_in_s\":", wake_in_s).put('}'), true);
    }
    connection_.close(uplink_);
    forwarder_.on_disconnect();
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
  void add(Tenant& tenant) {
    Tenant* before = &clock_tenant_;
    while (before->next != &main_.tenant_) before = before->next;
    tenant.next = before->next;
    before->next = &tenant;
  }
  const Uplink& uplink() const { return uplink_; }
  const Clock& clock() const { return timebase_.clock; }
  Forwarder& forwarder() { return forwarder_; }
  Connection& connection() { return connection_; }

 protected:
  NodeCore(FlashRef flash, AdapterRef adapter, BoardRef board, char* buffer, size_t capacity, LaneBase& main)
      : flash_(flash),
        main_(main),
        clock_tenant_{nullptr, "$clock", 0, nullptr, &main.tenant_},
        uplink_(adapter, buffer, capacity),
        forwarder_(uplink_, timebase_),
        timebase_(board) {
    clock_tenant_.journal = &timebase_.clock.journal();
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
    for (const Tenant* tenant = &clock_tenant_; tenant != nullptr; tenant = tenant->next) {
      if (tenant->extension != nullptr && tenant->extension->is_busy()) return true;
    }
    return false;
  }

  Status check_config() const {
    const Config& config = uplink_.config();
    if (!is_valid_name(config.device) || !is_valid_prefix(config.prefix)) return Status::bad_name;
    for (const LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) {
      if (!is_valid_name(lane->options_.name)) return Status::bad_name;
      if (uplink_.compose_batch(lane->options_.name).room() < min_payload_room) return Status::bad_config;
      for (const LaneBase* other = lane->next_; other != nullptr; other = other->next_) {
        if (strcmp(lane->options_.name, other->options_.name) == 0) return Status::bad_config;
      }
    }
    return config.run_connection && !uplink_.adapter().can_connect() ? Status::bad_config : Status::ok;
  }

  // The region is, in order: the clock's sixteenth, what was added, and the main lane.
  Status open(const Config& config, bool any_content) {
    started_ = false;
    uplink_.config() = config;
    for (LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) lane->timebase_ = nullptr;
    Status result = check_config();
    const FlashRegion region(flash_);
    clock_tenant_.sectors = clock_sectors(region.sector_count());
    uint32_t first = 0;
    for (Tenant* tenant = &clock_tenant_; tenant != nullptr && result; tenant = tenant->next) {
      const uint32_t sectors = tenant->next != nullptr ? tenant->sectors : region.sector_count() - first;
      const Status status =
          tenant->journal->open(region.slice(first, sectors), crc32(0, tenant->name, strlen(tenant->name)));
      if (status == Status::bad_geometry || (status != Status::blank && !any_content)) result = status;
      first += sectors;
    }
    return result;
  }

  void start() {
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
    for (Tenant* tenant = &clock_tenant_; tenant != nullptr; tenant = tenant->next) {
      if (tenant->extension != nullptr) tenant->extension->on_start(*this);
    }
  }

  void on_connect() {
    forwarder_.on_connect();
    JsonWriter json = uplink_.compose("up/link");
    // Without a will, a retained "online" would stand for ever.
    uplink_.publish(json.raw("{\"state\":\"online\"}"), uplink_.config().run_connection);
  }

  void beat() {
    const uint32_t every_s = uplink_.config().heartbeat_s;
    const uint32_t now_ms = timebase_.clock.now_ms();
    if (every_s == 0 || !heartbeat_.is_due(now_ms)) return;
    heartbeat_.start(now_ms, every_s * 1000);
    forwarder_.check_in();
    const LaneStats sum = totals();
    JsonWriter json = uplink_.compose("up/status");
    json.member("{\"every_s\":", every_s)
        .member(",\"pending\":", sum.pending)
        .member(",\"free_bytes\":", sum.free_bytes);
    json.member(",\"refused\":", sum.refused).member(",\"lost\":", sum.lost).member(",\"wear\":", sum.wear);
    uplink_.publish(json.put('}'));
  }

  // Records receipts once more than `at_stake` readings would be sent again after a power cut.
  void save(uint32_t at_stake) {
    timebase_.clock.save(forwarder_.outstanding() > 1);
    for (LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) lane->save(at_stake);
  }

  void keep_house() {
    if (forwarder_.outstanding() == 0) timebase_.clock.settle();
    save(1);  // the next append records a single receipt for nothing
    for (LaneBase* lane = forwarder_.lanes(); lane != nullptr; lane = lane->next_) lane->journal_.erase_ahead();
  }

  bool started_ = false;
  FlashRef flash_;
  LaneBase& main_;
  Tenant clock_tenant_;
  Timer heartbeat_;
  uint32_t earlier_refused_ = 0;  // before the last deep sleep
  uint32_t earlier_lost_ = 0;
  Connection connection_;
  Uplink uplink_;
  Forwarder forwarder_;
  Timebase timebase_;
};

}  // namespace detail
}  // namespace larder
