// Simulated devices, their broker and their receivers, with the faults that those have. It shows each checker what the
// databases take in.
#pragma once

#include "device.hpp"
#include "wiretap.hpp"

namespace larder::sim {

// A receiver, and the backup of its database that is waiting to be put back.
struct Backend {
  Backend(World& world, const testing::ReceiverOptions& options, uint64_t seed, testing::Timeline::Action on_restore)
      : receiver(world.timeline, world.broker, options, seed), restore(world.timeline, std::move(on_restore)) {}

  testing::VirtualReceiver receiver;
  testing::Alarm restore;
  std::unique_ptr<server::MemoryStore> backup;
  int64_t backed_up_ms = 0;
};

// `Member` is a Device, made from the world, a name, a seed and any further arguments.
template <class Member>
class Fleet {
 public:
  using Arrival = std::function<void(size_t device, size_t readings)>;

  template <class... More>
  Fleet(const Scenario& scenario, uint64_t seed, World::Trace trace, More&... more)
      : scenario_(scenario), world_{scenario, std::move(trace)}, seeds_(seed) {
    world_.broker.watch_limits(
        [this](auto limit, const auto& topic, const auto& payload) { on_limit(limit, topic, payload); });
    world_.broker.tap([this](const auto& topic, const auto& payload) { on_passed(topic, payload); });
    for (size_t i = 0; i < scenario.receivers.size() && !scenario.device.is_plain(); ++i)
      add_backend(scenario.receivers[i]);
    add_spells(scenario.broker_restarts, [this](int64_t ms) { world_.broker.restart(ms); });
    for (size_t i = 0; i < backends_.size(); ++i) start_faults_of(i);
    for (size_t i = 0; i < scenario.devices; ++i) {
      const std::string name = words("{}-{}", Member::kind, i + 1);
      index_[name] = i;
      devices_.emplace_back(world_, name, seeds_.next(), more...);
    }
    plan_outages();
  }

  World& world() { return world_; }
  std::deque<Member>& devices() { return devices_; }
  [[nodiscard]] const server::MemoryStore& store() const { return backends_.at(0).receiver.store(); }

  // `call` hears of each batch that reaches the first database.
  void on_arrival(Arrival call) { on_arrival_ = std::move(call); }

  // The faults for as long as the scenario says, then a healed world until all has drained or nothing moves.
  void run() {
    world_.timeline.run_until(scenario_.duration_ms);
    heal();
    drain(true);
    lift_size_limit();
  }

  // Once, after that.
  Result audit() {
    world_.result.traffic = traffic();
    world_.timeline.run_for(settling_ms);
    for (Device& device : devices_) {
      for (Checker& lane : device.lanes()) {
        for (size_t i = 0; i < backends_.size() && !lane.is_plain(); ++i)
          lane.audit(rows_of(lane.key(), backends_[i].receiver.store()), i);
        if (lane.is_plain()) consumer_.audit(lane);
      }
      world_.result.counts.damaged += static_cast<int64_t>(device.link().damaged());
      if (!device.flash_misuse().empty()) world_.result.breaches.add("flash was misused: " + device.flash_misuse());
    }
    return world_.result;
  }

  [[nodiscard]] Traffic traffic() const {
    uint64_t attempts = 0;
    for (const Device& device : devices_) attempts += device.connection_attempts();
    return {static_cast<int64_t>(world_.uplink.bytes()),
            static_cast<int64_t>(world_.uplink.wasted_bytes() + duplicate_bytes_), static_cast<int64_t>(attempts)};
  }

 private:
  // The last readings are dated by a point that one heartbeat's probe asks for, and the next one tells.
  static constexpr int64_t settling_ms = 2'100'000;
  static constexpr int64_t look_every_ms = 60'000;

  static const Checker::Rows* rows_of(const server::StreamKey& key, const server::MemoryStore& store) {
    const auto found = store.streams().find(key);
    return found == store.streams().end() ? nullptr : &found->second;
  }

  void add_spells(const SpellOptions& options, testing::Spells::Start start) {
    spells_.emplace_back(world_.timeline, options, seeds_.next(), std::move(start));
  }

  static const char* name_of(size_t database) { return database == 0 ? "receiver" : "second-receiver"; }

  void add_backend(const ReceiverPlan& plan) {
    const size_t database = backends_.size();
    Backend& backend =
        backends_.emplace_back(world_, plan.options, seeds_.next(), [this, database] { restore(database); });
    backend.receiver.watch(
        [this, database](const auto& messages, const auto& outcome) { on_commit(database, messages, outcome); });
  }

  void start_faults_of(size_t database) {
    const ReceiverPlan& plan = scenario_.receivers[database];
    Backend& backend = backends_[database];
    add_spells(plan.absences, [&backend](int64_t ms) { backend.receiver.stop(ms); });
    add_spells(plan.restores, [this, &backend](int64_t ms) {
      backend.backed_up_ms = world_.timeline.unix_ms();
      backend.backup = backend.receiver.back_up();
      backend.restore.set_after(ms);
    });
    if (plan.failing_rows.spells.every_ms != 0) {
      add_spells(plan.failing_rows.spells, [this, database, share = plan.failing_rows.share](int64_t ms) {
        world_.note(name_of(database), "fails on {} of new rows, for {} ms", share, ms);
        backends_[database].receiver.fail_on_values(
            ms, [this, share](const auto& key, const auto& reading) { return fails_on(key, reading, share); });
      });
    }
    if (plan.wrong_clock.offset_ms == 0) return;
    add_spells(plan.wrong_clock.spells, [this, database, offset_ms = plan.wrong_clock.offset_ms](int64_t ms) {
      world_.note(name_of(database), "has a clock that is {} ms ahead, for {} ms", offset_ms, ms);
      backends_[database].receiver.set_clock_wrong(offset_ms, ms);
    });
  }

  bool fails_on(const server::StreamKey& key, const server::Reading& reading, double share) {
    const bool fails =
        testing::Dice(larder::detail::crc32(0, reading.payload.data(), reading.payload.size())).chance(share);
    if (fails) checker_of(key).on_failed(reading.seq);
    return fails;
  }

  void plan_outages() {
    for (const Outage& outage : scenario_.outages) {
      world_.timeline.at(outage.from_ms, [this, &outage] {
        for (Device& device : devices_) device.link().go_down(outage.to_ms - outage.from_ms);
      });
    }
  }

  void on_commit(size_t database, const std::vector<server::Message>& messages, const server::Outcome& outcome) {
    for (const std::string& notice : outcome.notices) {
      const bool may_be_noise = scenario_.link.noise.spells.every_ms != 0 && notice.rfind("malformed", 0) == 0;
      if (!server::is_clock_notice(notice) && !may_be_noise) world_.result.breaches.add("the receiver says: " + notice);
    }
    if (outcome.store_error) {
      world_.note(name_of(database), "fails to commit: {}", *outcome.store_error);
      ++world_.result.counts.failed_commits;
    }
    for (size_t i = 0; i < messages.size(); ++i) {
      const server::Message& message = messages[i];
      const std::string text = wiretap_.as_text(message.topic, message.payload);
      const bool is_unread = std::count(outcome.lacking_shape.begin(), outcome.lacking_shape.end(), i) != 0;
      world_.note(name_of(database), "{} {} {}", is_unread ? "lacks a shape of" : "gets", message.topic, text);
      const auto batch = is_unread ? std::nullopt : wiretap_.batch_in(message.topic, text, world_.timeline.unix_ms());
      if (batch && !outcome.store_error) check(database, *batch, message.payload.size());
    }
  }

  void on_limit(testing::BrokerLimit limit, const std::string& topic, const std::string& payload) {
    const bool is_size = limit == testing::BrokerLimit::size;
    const bool is_plain = world_.read_plain != nullptr;
    const std::string text = is_plain ? payload : wiretap_.as_text(topic, payload);
    world_.note("broker", "refuses for its {} {} {}", is_size ? "size" : "rate", topic, text);
    ++(is_size ? world_.result.counts.over_size : world_.result.counts.over_rate);
    if (is_plain) return on_plain_refused(is_size, topic, payload);
    const auto batch = is_size ? wiretap_.batch_in(topic, text, world_.timeline.unix_ms()) : std::nullopt;
    if (batch && batch->range.first == batch->range.last) checker_of(batch->key).on_too_large(batch->range.first);
  }

  void on_passed(const std::string& topic, const std::string& payload) {
    const std::optional<PlainConsumer::Plain> plain =
        world_.read_plain ? world_.read_plain(topic, payload) : std::nullopt;
    if (!plain && scenario_.device.is_plain())
      world_.add_breach("the consumer", words("cannot read {} {}", topic, payload));
    if (!plain) return;
    world_.note("consumer", "gets {} {}", topic, payload);
    const size_t copies = consumer_.take(*plain, checker_of(plain->key));
    count_arrival(plain->key, 1, copies, payload.size());
  }

  void on_plain_refused(bool is_size, const std::string& topic, const std::string& payload) {
    const std::optional<PlainConsumer::Plain> plain = world_.read_plain(topic, payload);
    if (plain && is_size) checker_of(plain->key).on_too_large(plain->reading.seq);
    if (plain && scenario_.device.wire == Wire::plain_puback && !scenario_.broker.hangs_up)
      consumer_.miss(*plain, checker_of(plain->key));
  }

  // A device that is not known counts as the first, whose checker then reports a stream that it does not have.
  [[nodiscard]] size_t index_of(const std::string& device) const {
    const auto found = index_.find(device);
    return found != index_.end() ? found->second : 0;
  }

  Checker& checker_of(const server::StreamKey& key) { return devices_[index_of(key.device)].lane_named(key.lane); }

  void check(size_t database, server::Batch batch, size_t bytes) {
    const Checker::Rows& rows = backends_[database].receiver.store().streams().at(batch.key);
    if (batch.part) {
      batch.readings.clear();
      if (rows.readings.count(batch.range.first) == 0) --batch.range.last;
    }
    if (batch.clock)
      devices_[index_of(batch.key.device)].witness().on_commit(database, *batch.clock,
                                                               backends_[database].receiver.unix_ms());
    const size_t copies = checker_of(batch.key).on_commit(batch, rows, database);
    if (database == 0) count_arrival(batch.key, batch.readings.size(), copies, bytes);
  }

  void count_arrival(const server::StreamKey& key, size_t readings, size_t copies, size_t bytes) {
    if (copies != 0) duplicate_bytes_ += bytes * copies / readings;
    if (on_arrival_) on_arrival_(index_of(key.device), readings);
  }

  void restore(size_t database) {
    Backend& backend = backends_[database];
    world_.note(name_of(database), "has its database restored");
    for (Device& device : devices_) {
      device.witness().on_restore(database, backend.backed_up_ms);
      for (Checker& lane : device.lanes()) {
        lane.on_restore(rows_of(lane.key(), *backend.backup), database);
      }
    }
    backend.receiver.restore(std::move(backend.backup));
  }

  void heal() {
    world_.note("all", "faults end");
    for (testing::Spells& spells : spells_) spells.stop();
    world_.broker.heal();
    for (Backend& backend : backends_) {
      backend.restore.cancel();
      backend.receiver.heal();
    }
    for (Device& device : devices_) device.heal();
  }

  // With `is_limited`, readings that the broker refuses for their size may stay.
  void drain(bool is_limited) {
    int64_t least_open = INT64_MAX;
    for (int64_t idle_ms = 0; idle_ms < scenario_.patience_ms; idle_ms += look_every_ms) {
      world_.timeline.run_for(look_every_ms);
      int64_t open = 0;
      bool is_drained = true;
      for (Device& device : devices_) {
        for (const Checker& lane : device.lanes()) {
          // After a restart, a node has to find again which readings the broker refuses.
          open += lane.open() + lane.waiting(false) - lane.view().tried;
          const bool is_stuck =
              is_limited && !lane.takes_parts() && lane.waiting(true) != 0 && lane.waiting(false) == 0;
          is_drained = is_drained && (is_stuck || lane.is_drained());
        }
      }
      if (is_drained) return;
      if (open < least_open) idle_ms = 0;
      least_open = std::min(least_open, open);
    }
  }

  // No reading is deleted for a limit that nobody stated, so they all have to arrive once it is gone.
  void lift_size_limit() {
    if (scenario_.broker.max_packet == 0) return;
    world_.note("broker", "lifts its limit on size");
    for (Device& device : devices_) {
      for (Checker& lane : device.lanes()) lane.audit_unhindered();
    }
    world_.broker.set_max_packet(0);
    drain(false);
  }

  const Scenario& scenario_;
  World world_;
  testing::Dice seeds_;
  std::deque<Backend> backends_;
  std::deque<testing::Spells> spells_;
  std::deque<Member> devices_;
  std::map<std::string, size_t> index_;
  Wiretap wiretap_{scenario_.receivers.at(0).options.prefix};
  PlainConsumer consumer_;
  Arrival on_arrival_;
  uint64_t duplicate_bytes_ = 0;
};

}  // namespace larder::sim
