#include "simulate/sensor.hpp"

#include <larder/testing/sim/plain_consumer.hpp>

#include "common/failure.hpp"

namespace larder::sim {
namespace {

constexpr int64_t main_loop_ms = 10;  // between polls while there is work to do

// JSON of this size fits in the buffer beside its stored copy, in a message of the stated limit, and in a sector.
size_t bytes_sure_to_fit(const DevicePlan& plan) {
  const uint32_t envelope_bytes = 300 + (plan.children == 0 ? 0 : sizeof R"(,"child_key":"model,id")" - 1);
  const uint32_t message_bytes = plan.max_message == 0 ? UINT32_MAX : std::max(plan.max_message, envelope_bytes);
  // Two headers, the tally, the footer and the lane's name take a unit each at least.
  const uint32_t sector_bytes = std::max(plan.flash.sector_size, 8U * plan.flash.program_size);
  return std::min({(plan.buffer_bytes - envelope_bytes) / 2, message_bytes - envelope_bytes, plan.flash.sector_size / 2,
                   sector_bytes - 5U * plan.flash.program_size - 24});
}

int64_t between_readings_ms(const DevicePlan& plan) {
  double per_ms = 0;
  for (const LanePlan& lane : plan.lanes) per_ms += 1 / static_cast<double>(lane.every_ms);
  return std::llround(1 / per_ms);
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

Sensor::Sensor(World& world, const std::string& its_name, uint64_t seed, Design design)
    : Device(world, its_name, seed),
      design_(design),
      build_{scenario_,
             hardware_,
             scenario_.device.awake_ms,
             between_readings_ms(scenario_.device),
             [this](const Message& message) { on_publish(message); },
             std::vector<uint32_t>(scenario_.device.lanes.size())},
      poll_(world.timeline, [this] { poll(); }) {
  hardware_.client.on_news([this] { poll_.set_after(0); });
  const bool is_plain = scenario_.device.is_plain();
  if (is_plain) world.read_plain = PlainConsumer::read;
  for (const LanePlan& plan : scenario_.device.lanes) {
    const auto phase_ms = static_cast<int64_t>(seeds_.next() % static_cast<uint64_t>(plan.every_ms));
    world.timeline.after(1 + phase_ms, [this, lane = lanes_.size()] { take_reading(lane); });
    lanes_.emplace_back(
        its_name, plan,
        Setting{world.timeline, hardware_.witness, scenario_.receivers.size(), bytes_sure_to_fit(scenario_.device),
                !is_plain && !scenario_.receivers[0].options.four_key_receipts, is_plain, scenario_.device.has_history},
        world.result);
  }
  start_faults();
}

void Sensor::on_publish(const Message& message) {
  const std::string_view payload(message.payload, message.size);
  if (!scenario_.device.is_plain()) return hardware_.witness.on_sent(payload);
  if (const auto plain = PlainConsumer::read(message.topic, payload))
    lane_named(plain->key.lane).on_plain_sent(plain->reading.seq, plain->is_history);
}

void Sensor::on_healed() {
  is_healed_ = true;
  if (build_.awake_ms != 0) build_.awake_ms = std::max(build_.awake_ms, least_awake_ms(scenario_));
  build_.between_wakes_ms = build_.awake_ms + 60'000;
  if (!is_off() && !firmware_) wake();
  if (firmware_) poll_.set_after(0);
  if (build_.awake_ms != 0) keep_waking();
}

void Sensor::keep_waking() {
  world_.timeline.after(build_.between_wakes_ms, [this] {
    catch_up();
    if (!firmware_) wake();
    if (!scenario_.device.carry) take_readings_for_lacks();
    keep_waking();
  });
}

// Firmware without a Wake connects only to send. So it hears with its next reading that a database lacks older ones.
void Sensor::take_readings_for_lacks() {
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    const std::optional<LaneView> view = firmware_ ? firmware_->view(lane) : std::nullopt;
    if (view && view->delivered == view->head && lanes_[lane].open() != 0) append_next(lane);
  }
}

void Sensor::lose_ram() {
  firmware_.reset();
  hardware_.client.cut_power();
}

void Sensor::wake() {
  if (scenario_.device.tick_restarts) hardware_.board.set_tick_ms(scenario_.clock.first_tick_ms);
  boot(!scenario_.device.tick_restarts);
}

void Sensor::boot(bool tick_ran_on) {
  firmware_ =
      design_ == Design::no_queue ? no_queue_firmware(build_) : node_firmware(build_, design_ == Design::puback_queue);
  const Status status = firmware_->begin(tick_ran_on);
  world_.note(hardware_.name, "{}: {}", tick_ran_on ? "wakes" : "starts", status.c_str());
  if (status == Status::bad_geometry || status == Status::buffer_too_small || status == Status::max_message_too_small ||
      status == Status::lanes_share_name) {
    throw cli::Failure(EX_DATAERR, words("the scenario's device cannot begin: {}", status.c_str()));
  }
  if (!status && hardware_.flash().has_power()) {
    world_.add_breach(hardware_.name, words("cannot begin: {}", status.c_str()));
    firmware_.reset();
  } else if (has_survived()) {
    woke_ms_ = world_.timeline.now_ms();
    poll_.set_after(0);
  }
}

// After each call into the firmware.
bool Sensor::has_survived() {
  hardware_.witness.on_stamp(firmware_->now());
  if (!has_kept_power()) return false;
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    if (const auto view = firmware_->view(lane)) observe(lanes_[lane], *view);
  }
  return true;
}

void Sensor::take_reading(size_t lane) {
  if (is_healed_) return;
  world_.timeline.after(scenario_.device.lanes[lane].every_ms, [this, lane] { take_reading(lane); });
  append_next(lane);
}

void Sensor::append_next(size_t lane) {
  const Sample sample = draw_sample(scenario_.device.lanes[lane], lane == 0, scenario_.device.children, sensor_);
  catch_up();
  if (!firmware_ && !is_off() && halted_for_ms() == 0) wake();
  if (!firmware_ || halted_for_ms() != 0 || !firmware_->has_lane(lane)) {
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

void Sensor::poll() {
  if (!firmware_) return;
  if (halted_for_ms() != 0) return poll_.set_after(halted_for_ms());
  catch_up();
  const int64_t now_ms = world_.timeline.now_ms();
  const int64_t quiet_ticks = firmware_->poll();
  if (!connected_ms_ && hardware_.client.state() == LinkState::up) {
    connected_ms_ = now_ms;
    lanes_[0].mark_newest();
  }
  int64_t wait_ms = std::max(true_ms_of(quiet_ticks) + 1, main_loop_ms);
  bool sleeps = false;
  if (build_.awake_ms != 0) {
    const int64_t left_ms = woke_ms_ + build_.awake_ms - now_ms;
    wait_ms = std::min(wait_ms, left_ms);
    sleeps = left_ms <= 0 || firmware_->may_sleep();
  }
  if (sleeps) firmware_->sleep();
  if (!has_survived()) return;
  if (!sleeps) return poll_.set_after(wait_ms);
  world_.note(hardware_.name, "sleeps");
  lose_ram();
}

void Sensor::offer_own_time() {
  if (!firmware_ || halted_for_ms() != 0) return;
  firmware_->set_time(read_own_time_source());
  if (has_survived()) poll_.set_after(0);
}

}  // namespace larder::sim
