// One simulated device and all that goes wrong with it: power, flash, clocks, updates, and a link of its own. A
// subclass runs the firmware, and tells the checkers of its readings.
#pragma once

#include <variant>

#include "../../node/wake.hpp"
#include "../encrypted_flash.hpp"
#include "../virtual_board.hpp"
#include "world.hpp"

namespace larder::sim {

// What outlasts a boot.
struct Hardware {
  testing::StrictFlash& flash() {
    return std::visit([](auto& one) -> testing::StrictFlash& { return one; }, chip);
  }

  std::string name;
  std::variant<testing::StrictFlash, testing::EncryptedFlash> chip;
  testing::VirtualBoard board;
  testing::VirtualClient client;
  TimeWitness witness;
  Carry carry{};
  bool is_updated = false;      // it has the other of two versions of its firmware
  bool is_rolled_back = false;  // its firmware lacks the last lane, unless that is the only one
};

inline bool is_on_trust(const Journal& journal) { return !journal.is_sealed() && journal.chain().tail.torn == 0; }

class Device {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  // Faults stop, and power and link come back.
  void heal() {
    roll_back(false);
    cuts_next_boot_ = false;
    for (testing::Spells& spells : spells_) spells.stop();
    link_.heal();
    hardware_.flash().cut_power_after(UINT32_MAX);
    catch_up();
    restart_tick();
    if (is_off()) power_return_.set_after(0);
    on_healed();
  }

  [[nodiscard]] const std::string& name() const { return hardware_.name; }
  testing::FaultyLink& link() { return link_; }
  [[nodiscard]] const std::string& flash_misuse() { return hardware_.flash().misuse(); }
  std::deque<Checker>& lanes() { return lanes_; }
  TimeWitness& witness() { return hardware_.witness; }
  [[nodiscard]] uint64_t connection_attempts() const { return hardware_.client.attempts(); }

  // The first, if there is none of that name.
  Checker& lane_named(std::string_view name) {
    const auto found =
        std::find_if(lanes_.begin(), lanes_.end(), [name](const Checker& lane) { return lane.key().lane == name; });
    return found != lanes_.end() ? *found : lanes_.front();
  }

 protected:
  // The subclass calls start_faults() once it is ready.
  Device(World& world, const std::string& its_name, uint64_t seed)
      : world_(world),
        scenario_(world.scenario),
        seeds_(seed),
        sensor_(seeds_.next()),
        luck_(seeds_.next()),
        link_(world.timeline, {scenario_.link.round_trip_ms, scenario_.link.jitter_ms, &world.uplink, &world.downlink},
              seeds_.next()),
        hardware_{its_name, new_chip(scenario_.device, seeds_.next()),
                  testing::VirtualBoard(seeds_.next(), world.timeline.unix_ms()),
                  testing::VirtualClient(link_, world.broker, {scenario_.qos_1}),
                  TimeWitness(scenario_, world.timeline)},
        power_return_(world.timeline, [this] { power_on(); }),
        erases_reported_(hardware_.flash().erases_per_sector()),
        drift_ppm_(scenario_.clock.drift_ppm) {
    hardware_.flash().faults().unstable_cells = true;
    hardware_.flash().faults().torn_reads_fail = scenario_.device.has_ecc;
    hardware_.board.set_drift_ppm(drift_ppm_);
    power_return_.set_after(0);
  }

  virtual void boot(bool tick_ran_on) = 0;
  virtual void lose_ram() = 0;
  virtual void on_healed() = 0;
  virtual void offer_own_time() {}  // as often as the scenario says
  [[nodiscard]] virtual bool has_lane(size_t lane) const = 0;

  void start_faults() {
    const auto add = [this](const SpellOptions& options, testing::Spells::Start start) {
      spells_.emplace_back(world_.timeline, options, seeds_.next(), std::move(start));
    };
    add(scenario_.link.stalls, [this](int64_t ms) {
      world_.note(hardware_.name, "has its link stall for {} ms", ms);
      link_.stall(ms);
    });
    add(scenario_.link.outages, [this](int64_t ms) {
      world_.note(hardware_.name, "loses its link for {} ms", ms);
      link_.go_down(ms);
    });
    add(scenario_.link.resets, [this](int64_t /*ms*/) { link_.reset(); });
    add(scenario_.device.power_cuts, [this](int64_t ms) { power_off(ms); });
    add(scenario_.device.flash_cuts, [this](int64_t ms) { cut_inside_flash(ms); });
    add(scenario_.device.brown_outs, [this](int64_t ms) {
      browns_out_until_ms_ = world_.timeline.now_ms() + ms;
      cut_inside_flash(brown_out_ms);
    });
    add(scenario_.device.updates, [this](int64_t ms) {
      world_.note(hardware_.name, "gets other firmware");
      hardware_.is_updated = !hardware_.is_updated;
      power_off(ms);
    });
    add(scenario_.device.rollbacks, [this](int64_t ms) {
      roll_back(true);
      world_.timeline.after(ms, [this] { roll_back(false); });
    });
    add({scenario_.clock.wander_ppm == 0 ? 0 : wander_every_ms}, [this](int64_t /*ms*/) { wander(); });
    add({scenario_.clock.own_source_every_ms}, [this](int64_t /*ms*/) { offer_own_time(); });
    add(scenario_.clock.own_source_wrong.spells,
        [this](int64_t ms) { source_wrong_until_ms_ = world_.timeline.now_ms() + ms; });
    add(scenario_.clock.tick_stops, [this](int64_t ms) { stop_tick(ms); });
    // A plain wire has no checksum.
    add(scenario_.link.noise.spells,
        [this](int64_t ms) { link_.be_noisy(world_.read_plain ? 0 : ms, scenario_.link.noise.share); });
    cuts_next_boot_ = scenario_.device.flash_cuts.every_ms != 0 && luck_.chance(0.25);
  }

  // After each call into the firmware. False if power has failed inside a flash operation.
  bool has_kept_power() {
    report_erases();
    if (hardware_.flash().has_power()) return true;
    world_.note(hardware_.name, "was cut inside a flash operation");
    for (Checker& lane : lanes_) lane.on_flash_cut();
    // A weak supply fails again while the journal recovers.
    cuts_next_boot_ = luck_.chance(0.25) || world_.timeline.now_ms() < browns_out_until_ms_;
    power_off(cut_length_ms_);
    return false;
  }

  void observe(Checker& lane, const LaneView& view) const {
    if (view.sector != lane.view().sector || view.place != lane.view().place) {
      world_.note(hardware_.name, "has sector {} as number {} of {}: head {}, delivered {}, room {}", view.place,
                  view.sector, lane.key().lane, view.head, view.delivered, view.room);
    }
    lane.observe(view);
  }

  void report_erases() {
    const testing::StrictFlash& flash = hardware_.flash();
    if (flash.erases_per_sector() == erases_reported_) return;
    for (uint32_t place = 0; place < erases_reported_.size(); ++place) {
      if (flash.erases_per_sector()[place] == erases_reported_[place]) continue;
      world_.note(hardware_.name, "erases sector {}", place);
      for (size_t lane = 0; lane < lanes_.size(); ++lane)
        lanes_[lane].on_erase({place, flash.counters().erases, !flash.has_power()}, !has_lane(lane));
    }
    erases_reported_ = flash.erases_per_sector();
  }

  // Like GPS, it needs no link. When it is right, it is out by less than the half second that set_time() assumes.
  int64_t read_own_time_source() {
    catch_up();
    const int64_t offset_ms =
        world_.timeline.now_ms() < source_wrong_until_ms_ ? scenario_.clock.own_source_wrong.offset_ms : 0;
    world_.note(hardware_.name, "reads its own time source, which is {} ms ahead", offset_ms);
    hardware_.witness.on_own_source(offset_ms);
    return world_.timeline.unix_ms() + offset_ms - 400 + luck_.below(800);
  }

  void catch_up() { hardware_.board.advance(world_.timeline.unix_ms() - hardware_.board.unix_ms()); }
  [[nodiscard]] bool is_off() const { return power_return_.is_set(); }
  [[nodiscard]] int64_t halted_for_ms() const {
    return std::max<int64_t>(halted_until_ms_ - world_.timeline.now_ms(), 0);
  }

  // How long the tick takes to count so far.
  [[nodiscard]] int64_t true_ms_of(int64_t ticks) const { return ticks * 1'000'000 / (1'000'000 + drift_ppm_); }

  World& world_;
  const Scenario& scenario_;
  testing::Dice seeds_;
  testing::Dice sensor_;
  testing::Dice luck_;
  testing::FaultyLink link_;
  Hardware hardware_;
  std::deque<Checker> lanes_;

 private:
  static constexpr int64_t brown_out_ms = 2000;
  static constexpr int64_t wander_every_ms = 7'200'000;

  static std::variant<testing::StrictFlash, testing::EncryptedFlash> new_chip(const DevicePlan& plan, uint64_t seed) {
    if (!plan.encrypted) return testing::StrictFlash(plan.flash, seed);
    testing::EncryptedFlash flash(plan.flash, seed);
    if (seed % 2 == 0) flash.encrypt_in_place();  // the others were erased after their bootloader had run
    return flash;
  }

  void roll_back(bool is_rolled_back) {
    if (lanes_.size() == 1 || hardware_.is_rolled_back == is_rolled_back) return;
    world_.note(hardware_.name, "gets firmware {} its last lane", is_rolled_back ? "without" : "with");
    hardware_.is_rolled_back = is_rolled_back;
    power_off(0);
  }

  void restart_tick() {
    hardware_.board.stop_tick(0);
    hardware_.witness.on_tick_stop(0);
    halted_until_ms_ = 0;
  }

  void power_on() {
    catch_up();
    hardware_.flash().restore_power();
    hardware_.board.set_tick_ms(scenario_.clock.first_tick_ms);
    restart_tick();
    if (std::exchange(cuts_next_boot_, false)) cut_inside_flash(cut_length_ms_);
    boot(false);
  }

  void power_off(int64_t ms) {
    world_.note(hardware_.name, "loses power for {} ms", ms);
    lose_ram();
    hardware_.flash().cut_power();
    off_until_ms_ = std::max(off_until_ms_, world_.timeline.now_ms() + ms);
    power_return_.set_after(off_until_ms_ - world_.timeline.now_ms());
  }

  void cut_inside_flash(int64_t off_ms) {
    cut_length_ms_ = off_ms;
    hardware_.flash().cut_power_after(luck_.below(8));
  }

  // As often at one end of the range as anywhere within it: the ends are what test an error bound.
  void wander() {
    catch_up();
    const uint32_t range_ppm = scenario_.clock.wander_ppm;
    const uint32_t above_lowest_ppm = luck_.chance(0.5) ? luck_.below(2) * range_ppm : luck_.below(range_ppm);
    drift_ppm_ =
        scenario_.clock.drift_ppm - static_cast<int32_t>(range_ppm / 2) + static_cast<int32_t>(above_lowest_ppm);
    hardware_.board.set_drift_ppm(drift_ppm_);
  }

  // A light sleep that the node is not told of: nothing runs, and the tick does not count it.
  void stop_tick(int64_t ms) {
    if (is_off()) return;
    catch_up();
    world_.note(hardware_.name, "halts, with its tick, for {} ms", ms);
    hardware_.board.stop_tick(ms);
    hardware_.witness.on_tick_stop(ms);
    halted_until_ms_ = world_.timeline.now_ms() + ms;
  }

  std::deque<testing::Spells> spells_;
  testing::Alarm power_return_;
  std::vector<uint32_t> erases_reported_;  // of each sector
  int64_t off_until_ms_ = 0;
  int64_t halted_until_ms_ = 0;
  int64_t browns_out_until_ms_ = 0;
  int64_t source_wrong_until_ms_ = 0;
  int64_t cut_length_ms_ = 0;  // of the cut that waits for a flash operation
  int32_t drift_ppm_;
  bool cuts_next_boot_ = false;
};

}  // namespace larder::sim
