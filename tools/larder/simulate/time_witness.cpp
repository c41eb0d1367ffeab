#include "simulate/time_witness.hpp"

#include <larder/forward/compact.hpp>
#include <larder/server/compact_batch.hpp>

namespace larder::sim {
namespace {

constexpr int64_t long_ago_ms = 0;
constexpr int64_t believed_after_ms = 86'400'000;

std::optional<uint32_t> token_sent_in(std::string_view payload) {
  if (server::is_compact(payload)) {
    payload.remove_prefix(payload.size() == 1 + detail::compact::token_size + detail::compact_checksum_size ? 1 : 3);
    return static_cast<uint32_t>(
        detail::MemorySource(payload.data(), payload.size()).fixed(detail::compact::token_size));
  }
  constexpr std::string_view key = R"("token":")";
  const size_t at = payload.rfind(key);
  if (at == std::string_view::npos) return std::nullopt;
  return static_cast<uint32_t>(std::stoull(std::string(payload.substr(at + key.size(), 8)), nullptr, 16));
}

bool has_clock_faults(const Scenario& scenario) {
  return scenario.clock.tick_stops.every_ms != 0 || scenario.clock.own_source_wrong.offset_ms != 0 ||
         std::any_of(scenario.receivers.begin(), scenario.receivers.end(),
                     [](const ReceiverPlan& receiver) { return receiver.wrong_clock.offset_ms != 0; });
}

}  // namespace

// The shortest time-out is measured by a tick that may be an eighth fast.
TimeWitness::TimeWitness(const Scenario& scenario, const testing::Timeline& timeline)
    : timeline_(timeline),
      prompt_ms_(int64_t{scenario.pace.min_timeout_ms} * 7 / 8),
      tolerance_ppm_(scenario.clock.declared.tolerance_ppm),
      has_faults_(has_clock_faults(scenario)),
      boots_{{long_ago_ms, Boot()}} {}

void TimeWitness::on_power() { boots_[timeline_.unix_ms()] = Boot(); }

// What it has just heard could not be written down.
void TimeWitness::on_flash_cut() {
  std::vector<RightTime>& times = boot().right_times;
  while (!times.empty() && times.back().at_ms == timeline_.unix_ms()) times.pop_back();
}

void TimeWitness::on_tick_stop(int64_t ms) {
  boot().stops.push_back({timeline_.unix_ms(), ms});
  was_misled_ = true;
}

void TimeWitness::on_own_source(int64_t offset_ms) {
  if (offset_ms != 0) return on_wrong_time(offset_ms);
  on_right_time(true);
}

void TimeWitness::on_sent(std::string_view payload) {
  if (!has_faults_) return;
  if (const auto token = token_sent_in(payload)) asked_ms_.emplace(*token, timeline_.unix_ms());
}

// A clock that is right was read between the question and the answer. Only the first answer to a question counts.
void TimeWitness::on_heard(std::string_view payload) {
  detail::Reply reply;
  const Encoder wire = server::is_compact(payload) ? compact_encoder() : larder_encoder();
  if (!wire.replies.read(payload.data(), payload.size(), reply) || reply.lacks_shape) return;
  const auto question = asked_ms_.find(static_cast<uint32_t>(reply.token));
  if (question == asked_ms_.end()) return;
  const int64_t asked_ms = question->second;
  asked_ms_.erase(question);
  const int64_t said_ms = reply.now;
  if (said_ms < 0) return;
  const int64_t offset_ms = said_ms - std::clamp(said_ms, asked_ms, timeline_.unix_ms());
  if (offset_ms != 0) return on_wrong_time(offset_ms);
  if (timeline_.unix_ms() - asked_ms < prompt_ms_) on_right_time(false);
}

void TimeWitness::on_wrong_time(int64_t offset_ms) {
  boot().wrong_times.push_back({timeline_.unix_ms(), std::abs(offset_ms)});
  was_misled_ = true;
}

void TimeWitness::on_right_time(bool is_own) { boot().right_times.push_back({timeline_.unix_ms(), is_own}); }

int64_t TimeWitness::Boot::last_right_before(int64_t ms) const {
  const auto last =
      std::find_if(right_times.rbegin(), right_times.rend(), [ms](auto& time) { return time.at_ms < ms; });
  return last == right_times.rend() ? long_ago_ms : last->at_ms;
}

// One word from the device's own source may be a bad fix. It takes a second, or the receiver's. Null if none came.
const TimeWitness::RightTime* TimeWitness::Boot::first_proof_after(int64_t ms) const {
  auto next = std::find_if(right_times.begin(), right_times.end(), [ms](auto& time) { return time.at_ms > ms; });
  if (next != right_times.end() && next->is_own) ++next;
  return next == right_times.end() ? nullptr : &*next;
}

bool TimeWitness::excuses(int64_t taken_ms) const {
  const Boot& its_boot = std::prev(boots_.upper_bound(taken_ms))->second;
  return std::any_of(its_boot.wrong_times.begin(), its_boot.wrong_times.end(),
                     [&](const Fault& wrong_time) { return excuses_wrong_time(its_boot, wrong_time, taken_ms); }) ||
         std::any_of(its_boot.stops.begin(), its_boot.stops.end(),
                     [&](const Fault& stop) { return excuses_stop(its_boot, stop, taken_ms); });
}

// The tick may be at one end of its declared range, and seem to be at the other.
bool TimeWitness::could_be_drift(int64_t size_ms, int64_t span_ms) const {
  return size_ms <= synced_within_ms + span_ms / 1000 * 2 * tolerance_ppm_ / 1000;
}

// Nothing recent contradicted it, so it is as good as a right time, and those that follow it are the suspects.
bool TimeWitness::excuses_wrong_time(const Boot& boot, const Fault& wrong_time, int64_t taken_ms) const {
  const int64_t right_ms = boot.last_right_before(wrong_time.at_ms);
  const int64_t span_ms = wrong_time.at_ms - right_ms;
  return taken_ms >= right_ms && (span_ms >= believed_after_ms || could_be_drift(wrong_time.size_ms, span_ms));
}

// A stop shows only between two right times, and only if it is too long to be drift.
bool TimeWitness::excuses_stop(const Boot& boot, const Fault& stop, int64_t taken_ms) const {
  const int64_t before_ms = boot.last_right_before(stop.at_ms);
  const RightTime* proof = boot.first_proof_after(stop.at_ms);
  if (taken_ms < before_ms) return false;
  if (proof == nullptr) return true;
  if (taken_ms > proof->at_ms) return false;
  return before_ms == long_ago_ms || could_be_drift(stop.size_ms, proof->at_ms - before_ms);
}

}  // namespace larder::sim
