#include "simulate/device.hpp"

#include "common/failure.hpp"
#include "simulate/plain_consumer.hpp"

namespace larder::sim {
namespace {

constexpr int64_t main_loop_ms = 10;  // between polls while there is work to do
constexpr int64_t brown_out_ms = 2000;
constexpr int64_t wander_every_ms = 7'200'000;

std::variant<testing::StrictFlash, testing::EncryptedFlash> new_chip(const DevicePlan& plan, uint64_t seed) {
  if (!plan.encrypted) return testing::StrictFlash(plan.flash, seed);
  testing::EncryptedFlash flash(plan.flash, seed);
  if (seed % 2 == 0) flash.encrypt_in_place();  // the others were erased after their bootloader had run
  return flash;
}

// JSON of this size fits in the buffer beside its stored copy, in a message of the stated limit, and in a sector.
size_t bytes_sure_to_fit(const DevicePlan& plan) {
  const uint32_t envelope_bytes = 300 + (plan.children == 0 ? 0 : sizeof R"(,"child_key":"model,id")" - 1);
  const uint32_t message_bytes = plan.max_message == 0 ? UINT32_MAX : std::max(plan.max_message, envelope_bytes);
  // Two headers, the tally, the footer and the lane's name take a unit each at least.
  const uint32_t sector_bytes = std::max(plan.flash.sector_size, 8U * plan.flash.program_size);
  return std::min({(plan.buffer_bytes - envelope_bytes) / 2, message_bytes - envelope_bytes, plan.flash.sector_size / 2,
                   sector_bytes - 5U * plan.flash.program_size - 24});
}

// The shortest wake that docs/firmware/battery.md allows.
int64_t least_awake_ms(const Scenario& scenario) {
  const auto sending_ms = [&](int64_t bits_per_s, int64_t bytes) {
    return bits_per_s == 0 ? 0 : 8000 * bytes * scenario.devices / bits_per_s;
  };
  int64_t backend_ms = 0;
  for (const ReceiverPlan& receiver : scenario.receivers)
    backend_ms = std::max(backend_ms, receiver.options.round_trip_ms + 2 * receiver.options.commit_ms);
  const int64_t trip_ms = int64_t{scenario.link.round_trip_ms} + 2 * int64_t{scenario.link.jitter_ms} + backend_ms +
                          sending_ms(scenario.link.uplink_bits_per_s, std::min(scenario.device.buffer_bytes, 4096U));
  const Pace& pace = scenario.pace;
  const int64_t usual_ms = pace.start_gap_max_ms + 5 * trip_ms;
  const bool has_rate = scenario.broker.messages_per_s != 0;
  const bool has_unstated_limit = has_rate || scenario.broker.max_packet != scenario.device.max_message;
  return has_unstated_limit ? 2 * usual_ms + pace.first_timeout_ms + 2 * int64_t{pace.fallback_gap_ms} : usual_ms;
}

}  // namespace

Device::Device(World& world, const std::string& name, uint64_t seed)
    : world_(world),
      scenario_(world.scenario),
      seeds_(seed),
      sensor_(seeds_.next()),
      luck_(seeds_.next()),
      link_(world.timeline, {scenario_.link.round_trip_ms, scenario_.link.jitter_ms, &world.uplink, &world.downlink},
            seeds_.next()),
      hardware_{name,
                new_chip(scenario_.device, seeds_.next()),
                testing::VirtualBoard(seeds_.next(), world.timeline.unix_ms()),
                testing::VirtualClient(link_, world.broker, {scenario_.qos_1}),
                std::vector<uint32_t>(scenario_.device.lanes.size()),
                Carry(),
                TimeWitness(scenario_, world.timeline),
                scenario_.device.awake_ms},
      poll_(world.timeline, [this] { poll(); }),
      power_return_(world.timeline, [this] { power_on(); }),
      erases_reported_(hardware_.flash().erases_per_sector()),
      drift_ppm_(scenario_.clock.drift_ppm) {
  hardware_.flash().faults().unstable_cells = true;
  hardware_.board.set_drift_ppm(drift_ppm_);
  hardware_.client.on_news([this] { poll_.set_after(0); });
  hardware_.on_publish = [this](const Message& message) { on_publish(message); };
  power_return_.set_after(0);
  const bool is_plain = scenario_.device.is_plain();
  for (const LanePlan& plan : scenario_.device.lanes) {
    const auto phase_ms = static_cast<int64_t>(seeds_.next() % static_cast<uint64_t>(plan.every_ms));
    world.timeline.after(1 + phase_ms, [this, lane = lanes_.size()] { take_reading(lane); });
    lanes_.emplace_back(
        name, plan,
        Setting{world.timeline, hardware_.witness, scenario_.receivers.size(), bytes_sure_to_fit(scenario_.device),
                !is_plain && !scenario_.receivers[0].options.four_key_receipts, is_plain},
        world.result);
  }
  start_faults();
}

// The first, if there is none of that name.
Checker& Device::lane_named(std::string_view name) {
  const auto found =
      std::find_if(lanes_.begin(), lanes_.end(), [name](const Checker& lane) { return lane.key().lane == name; });
  return found != lanes_.end() ? *found : lanes_.front();
}

void Device::on_publish(const Message& message) {
  const std::string_view payload(message.payload, message.size);
  if (!scenario_.device.is_plain()) return hardware_.witness.on_sent(payload);
  if (const auto plain = PlainConsumer::read(message.topic, payload))
    lane_named(plain->key.lane).on_plain_sent(plain->reading.seq);
}

void Device::start_faults() {
  const auto add = [this](const SpellOptions& options, testing::Spells::Start start) {
    spells_.emplace_back(world_.timeline, options, seeds_.next(), std::move(start));
  };
  add(scenario_.link.stalls, [this](int64_t ms) { link_.stall(ms); });
  add(scenario_.link.outages, [this](int64_t ms) { link_.go_down(ms); });
  add(scenario_.link.resets, [this](int64_t /*ms*/) { link_.reset(); });
  add(scenario_.device.power_cuts, [this](int64_t ms) { power_off(ms); });
  add(scenario_.device.flash_cuts, [this](int64_t ms) { cut_inside_flash(ms); });
  add(scenario_.device.brown_outs, [this](int64_t ms) {
    browns_out_until_ms_ = world_.timeline.now_ms() + ms;
    cut_inside_flash(brown_out_ms);
  });
  add(scenario_.device.updates, [this](int64_t ms) {
    hardware_.is_reordered = !hardware_.is_reordered;
    power_off(ms);
  });
  add(scenario_.device.rollbacks, [this](int64_t ms) {
    roll_back(true);
    world_.timeline.after(ms, [this] { roll_back(false); });
  });
  add({scenario_.clock.wander_ppm == 0 ? 0 : wander_every_ms}, [this](int64_t /*ms*/) { wander(); });
  add({scenario_.clock.own_source_every_ms}, [this](int64_t /*ms*/) { read_own_time_source(); });
  add(scenario_.clock.own_source_wrong.spells,
      [this](int64_t ms) { source_wrong_until_ms_ = world_.timeline.now_ms() + ms; });
  add(scenario_.clock.tick_stops, [this](int64_t ms) { stop_tick(ms); });
  add(scenario_.link.noise.spells, [this](int64_t ms) { link_.be_noisy(ms, scenario_.link.noise.share); });
  cuts_next_boot_ = scenario_.device.flash_cuts.every_ms != 0 && luck_.chance(0.25);
}

void Device::roll_back(bool is_rolled_back) {
  if (lanes_.size() == 1 || hardware_.is_rolled_back == is_rolled_back) return;
  world_.note(hardware_.name, "gets firmware {} its last lane", is_rolled_back ? "without" : "with");
  hardware_.is_rolled_back = is_rolled_back;
  power_off(0);
}

void Device::heal() {
  roll_back(false);
  is_healed_ = true;
  cuts_next_boot_ = false;
  for (testing::Spells& spells : spells_) spells.stop();
  link_.heal();
  hardware_.flash().cut_power_after(UINT32_MAX);
  catch_up();
  restart_tick();
  if (hardware_.awake_ms != 0) hardware_.awake_ms = std::max(hardware_.awake_ms, least_awake_ms(scenario_));
  if (power_return_.is_set()) {
    power_return_.set_after(0);
  } else if (!firmware_) {
    boot(true);
  }
  if (firmware_) poll_.set_after(0);
  if (hardware_.awake_ms != 0) keep_waking();
}

void Device::keep_waking() {
  world_.timeline.after(hardware_.awake_ms + 60'000, [this] {
    catch_up();
    if (!firmware_) boot(true);
    if (!scenario_.device.carry) take_readings_for_lacks();
    keep_waking();
  });
}

// Firmware without a Wake connects only to send. So it hears with its next reading that a database lacks older ones.
void Device::take_readings_for_lacks() {
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    const std::optional<LaneView> view = firmware_ ? firmware_->view(lane) : std::nullopt;
    if (view && view->delivered == view->head && lanes_[lane].open() != 0) append_next(lane);
  }
}

void Device::catch_up() { hardware_.board.advance(world_.timeline.unix_ms() - hardware_.board.unix_ms()); }

void Device::restart_tick() {
  hardware_.board.stop_tick(0);
  hardware_.witness.on_tick_stop(0);
  halted_until_ms_ = 0;
}

void Device::power_on() {
  catch_up();
  hardware_.flash().restore_power();
  hardware_.board.set_tick_ms(scenario_.clock.first_tick_ms);
  restart_tick();
  if (std::exchange(cuts_next_boot_, false)) cut_inside_flash(cut_length_ms_);
  boot(false);
}

void Device::power_off(int64_t ms) {
  world_.note(hardware_.name, "loses power for {} ms", ms);
  stop_firmware();
  hardware_.flash().cut_power();
  off_until_ms_ = std::max(off_until_ms_, world_.timeline.now_ms() + ms);
  power_return_.set_after(off_until_ms_ - world_.timeline.now_ms());
}

void Device::stop_firmware() {
  firmware_.reset();
  hardware_.client.cut_power();
}

void Device::cut_inside_flash(int64_t off_ms) {
  cut_length_ms_ = off_ms;
  hardware_.flash().cut_power_after(luck_.below(8));
}

void Device::boot(bool tick_ran_on) {
  firmware_ = world_.design == Design::no_queue
                  ? no_queue_firmware(scenario_, hardware_)
                  : node_firmware(scenario_, hardware_, world_.design == Design::puback_queue);
  const Status status = firmware_->begin(tick_ran_on);
  world_.note(hardware_.name, "{}: {}", tick_ran_on ? "wakes" : "starts", status.c_str());
  if (status == Status::bad_geometry || status == Status::buffer_too_small || status == Status::max_message_too_small ||
      status == Status::lanes_share_name) {
    throw cli::Failure(EX_DATAERR, fmt::format("the scenario's device cannot begin: {}", status.c_str()));
  }
  if (!status && hardware_.flash().has_power()) {
    world_.result.breaches.add(
        fmt::format("at {} s, {} cannot begin: {}", world_.timeline.now_ms() / 1000, hardware_.name, status.c_str()));
    firmware_.reset();
  } else if (has_survived()) {
    woke_ms_ = world_.timeline.now_ms();
    poll_.set_after(0);
  }
}

// After each call into the firmware.
bool Device::has_survived() {
  hardware_.witness.on_stamp(firmware_->now());
  report_erases();
  if (hardware_.flash().has_power()) {
    for (size_t lane = 0; lane < lanes_.size(); ++lane) {
      if (const auto view = firmware_->view(lane)) observe(lanes_[lane], *view);
    }
    return true;
  }
  world_.note(hardware_.name, "was cut inside a flash operation");
  for (Checker& lane : lanes_) lane.on_flash_cut();
  // A weak supply fails again while the journal recovers.
  cuts_next_boot_ = luck_.chance(0.25) || world_.timeline.now_ms() < browns_out_until_ms_;
  power_off(cut_length_ms_);
  return false;
}

void Device::observe(Checker& lane, const LaneView& view) const {
  if (view.sector != lane.view().sector || view.place != lane.view().place) {
    world_.note(hardware_.name, "has sector {} as number {} of {}: head {}, delivered {}, room {}", view.place,
                view.sector, lane.key().lane, view.head, view.delivered, view.room);
  }
  lane.observe(view);
}

void Device::report_erases() {
  const testing::StrictFlash& flash = hardware_.flash();
  if (flash.erases_per_sector() == erases_reported_) return;
  for (uint32_t place = 0; place < erases_reported_.size(); ++place) {
    if (flash.erases_per_sector()[place] == erases_reported_[place]) continue;
    world_.note(hardware_.name, "erases sector {}", place);
    for (size_t lane = 0; lane < lanes_.size(); ++lane)
      lanes_[lane].on_erase({place, flash.counters().erases, !flash.has_power()}, !firmware_->has_lane(lane));
  }
  erases_reported_ = flash.erases_per_sector();
}

void Device::take_reading(size_t lane) {
  if (is_healed_) return;
  world_.timeline.after(scenario_.device.lanes[lane].every_ms, [this, lane] { take_reading(lane); });
  append_next(lane);
}

void Device::append_next(size_t lane) {
  const Sample sample = draw_sample(scenario_.device.lanes[lane], lane == 0, scenario_.device.children, sensor_);
  catch_up();
  if (!firmware_ && !power_return_.is_set() && !is_halted()) boot(true);
  if (!firmware_ || is_halted() || !firmware_->has_lane(lane)) {
    ++world_.result.counts.not_taken;
    return;
  }
  lanes_[lane].before_append();
  const Status status = firmware_->append(lane, sample);
  const uint32_t head = firmware_->view(lane).value_or(LaneView()).head;
  world_.note(hardware_.name, "appends {} to {}: {}, head {}", sample.json, scenario_.device.lanes[lane].name,
              status.c_str(), head);
  Truth truth = {world_.timeline.unix_ms(), sample.json, sample.child};
  if (!has_survived()) return lanes_[lane].on_interrupted(std::move(truth));
  if (status) {
    lanes_[lane].on_accepted(head, std::move(truth));
  } else {
    lanes_[lane].on_refused(status, sample.json.size());
  }
  poll_.set_after(0);
}

void Device::poll() {
  if (!firmware_) return;
  if (is_halted()) return poll_.set_after(halted_until_ms_ - world_.timeline.now_ms());
  catch_up();
  const int64_t now_ms = world_.timeline.now_ms();
  const int64_t quiet_ticks = firmware_->poll();
  if (!connected_ms_ && hardware_.client.state() == LinkState::up) {
    connected_ms_ = now_ms;
    lanes_[0].mark_newest();
  }
  int64_t wait_ms = std::max(quiet_ticks * 1'000'000 / (1'000'000 + drift_ppm_) + 1, main_loop_ms);
  bool sleeps = false;
  if (hardware_.awake_ms != 0) {
    const int64_t left_ms = woke_ms_ + hardware_.awake_ms - now_ms;
    wait_ms = std::min(wait_ms, left_ms);
    sleeps = left_ms <= 0 || firmware_->may_sleep();
  }
  if (sleeps) firmware_->sleep();
  if (!has_survived()) return;
  if (!sleeps) return poll_.set_after(wait_ms);
  world_.note(hardware_.name, "sleeps");
  stop_firmware();
}

// As often at one end of the range as anywhere within it: the ends are what test an error bound.
void Device::wander() {
  catch_up();
  const uint32_t range_ppm = scenario_.clock.wander_ppm;
  const uint32_t above_lowest_ppm = luck_.chance(0.5) ? luck_.below(2) * range_ppm : luck_.below(range_ppm);
  drift_ppm_ = scenario_.clock.drift_ppm - static_cast<int32_t>(range_ppm / 2) + static_cast<int32_t>(above_lowest_ppm);
  hardware_.board.set_drift_ppm(drift_ppm_);
}

// A light sleep that the node is not told of: nothing runs, and the tick does not count it.
void Device::stop_tick(int64_t ms) {
  if (power_return_.is_set()) return;
  catch_up();
  world_.note(hardware_.name, "halts, with its tick, for {} ms", ms);
  hardware_.board.stop_tick(ms);
  hardware_.witness.on_tick_stop(ms);
  halted_until_ms_ = world_.timeline.now_ms() + ms;
}

// Like GPS, it needs no link. When it is right, it is out by less than the half second that set_time() assumes.
void Device::read_own_time_source() {
  if (!firmware_ || is_halted()) return;
  catch_up();
  const int64_t offset_ms =
      world_.timeline.now_ms() < source_wrong_until_ms_ ? scenario_.clock.own_source_wrong.offset_ms : 0;
  world_.note(hardware_.name, "reads its own time source, which is {} ms ahead", offset_ms);
  hardware_.witness.on_own_source(offset_ms);
  firmware_->set_time(world_.timeline.unix_ms() + offset_ms - 400 + luck_.below(800));
  if (has_survived()) poll_.set_after(0);
}

}  // namespace larder::sim
