// Knows the truth about one device's clocks, and which sync points its messages brought to each database. From that
// alone it says whether the promise covers a reading's time, and how good that time has to be. The promise is in
// docs/firmware/time.md.
#pragma once

#include <map>
#include <string_view>
#include "../../forward/compact.hpp"
#include "../../server/clock_fields.hpp"
#include "../../server/compact_batch.hpp"

#include "scenario.hpp"

namespace larder::sim {

// All times are true Unix times.
class TimeWitness {
 public:
  struct Duty {
    bool is_covered = true;
    bool is_provable = false;       // the device heard the right time so near to it that it should be `synced`
    int64_t widest_ms = INT64_MAX;  // that its bound may be
  };

  TimeWitness(const Scenario& scenario, const testing::Timeline& timeline);

  // The device's side. Call on_stamp() after each thing that it does.
  void on_stamp(Stamp now) { on_stamp(now, timeline_.unix_ms()); }
  void on_stamp(Stamp stamp, int64_t at_ms);
  void forget_from(Stamp stamp) { true_ms_.erase(true_ms_.lower_bound(stamp), true_ms_.end()); }
  void on_tick_stop(int64_t ms);  // 0 ends one early
  void on_own_source(int64_t offset_ms);

  // A request or a batch, and a message from a receiver. An answer counts only on the connection that asked.
  void on_sent(std::string_view payload);
  void on_heard(std::string_view payload);
  void on_new_connection() { asked_ms_.clear(); }

  // A database's side. `arrived_ms` is by its receiver's clock.
  void on_commit(size_t database, const server::BatchClock& clock, int64_t arrived_ms);
  void on_restore(size_t database, int64_t backed_up_ms);

  [[nodiscard]] bool may_have_faults() const { return may_have_faults_; }

  // At the end.
  [[nodiscard]] Duty duty(size_t database, const server::Reading& row, int64_t taken_ms) const;

 private:
  // A point that a database has been told of.
  struct Told {
    Stamp stamp;
    server::Source source;
    int64_t at_ms;
    int64_t wrong_by_ms;  // or 0
    int64_t error_ms;
    int64_t told_ms;
  };

  struct Stop {
    uint32_t epoch;
    int64_t at_ms;
    int64_t size_ms;
  };

  struct Database {
    std::map<std::pair<Stamp, server::Source>, Told> told;
    // Worked out from those, once.
    mutable std::vector<Told> points;
    mutable bool has_wrong_point = false;
    mutable std::optional<bool> are_wrong_sources_seen;
  };

  using Points = std::vector<Told>::const_iterator;

  [[nodiscard]] int64_t true_ms(Stamp stamp) const;
  [[nodiscard]] bool passes_for_drift(int64_t size_ms, const Told& a, const Told& b) const;
  [[nodiscard]] int64_t stopped_ms(uint32_t epoch, int64_t from_ms, int64_t to_ms) const;
  [[nodiscard]] bool are_wrong_sources_seen(const std::vector<Told>& points) const;
  [[nodiscard]] bool is_seen(const std::vector<Told>& points, Points first, Points& last) const;
  [[nodiscard]] bool is_seen(const std::vector<Told>& points, const Stop& stop) const;
  [[nodiscard]] bool is_provable(uint32_t epoch, int64_t taken_ms, int64_t stored_ms) const;

  const testing::Timeline& timeline_;
  int64_t prompt_ms_;
  TickQuality tick_;
  bool may_have_faults_;
  Stamp now_ = 0;
  std::map<Stamp, int64_t> true_ms_;  // if it may have faults
  std::vector<Stop> stops_;
  std::vector<std::pair<uint32_t, int64_t>> heard_;  // the epoch and the time of each prompt answer or fix
  std::map<uint32_t, int64_t> asked_ms_;             // by token
  std::vector<Database> databases_;
};

using larder::detail::epoch_of;
using server::Source;

inline std::optional<uint32_t> token_sent_in(std::string_view payload) {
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

inline bool has_clock_faults(const Scenario& scenario) {
  return scenario.clock.tick_stops.every_ms != 0 || scenario.clock.own_source_wrong.offset_ms != 0 ||
         std::any_of(scenario.receivers.begin(), scenario.receivers.end(),
                     [](const ReceiverPlan& receiver) { return receiver.wrong_clock.offset_ms != 0; });
}

// The shortest time-out is measured by a tick that may be an eighth fast.
inline TimeWitness::TimeWitness(const Scenario& scenario, const testing::Timeline& timeline)
    : timeline_(timeline),
      prompt_ms_(int64_t{scenario.pace.min_timeout_ms} * 7 / 8),
      tick_(scenario.clock.declared),
      may_have_faults_(has_clock_faults(scenario)),
      databases_(scenario.receivers.size()) {}

inline void TimeWitness::on_stamp(Stamp stamp, int64_t at_ms) {
  now_ = stamp;
  if (may_have_faults_) true_ms_.emplace(stamp, at_ms);
}

inline void TimeWitness::on_tick_stop(int64_t ms) {
  if (!stops_.empty())
    stops_.back().size_ms = std::min(stops_.back().size_ms, timeline_.unix_ms() - stops_.back().at_ms);
  if (ms != 0) stops_.push_back({epoch_of(now_), timeline_.unix_ms(), ms});
}

inline void TimeWitness::on_own_source(int64_t offset_ms) {
  if (offset_ms == 0) heard_.emplace_back(epoch_of(now_), timeline_.unix_ms());
}

inline void TimeWitness::on_sent(std::string_view payload) {
  if (const auto token = token_sent_in(payload)) asked_ms_.emplace(*token, timeline_.unix_ms());
}

// Only the first answer to a question counts.
inline void TimeWitness::on_heard(std::string_view payload) {
  detail::Reply reply;
  const Encoder wire = server::is_compact(payload) ? compact_encoder() : larder_encoder();
  if (!wire.replies.read(payload.data(), payload.size(), reply) || reply.now < 0) return;
  const auto question = asked_ms_.find(static_cast<uint32_t>(reply.token));
  if (question == asked_ms_.end()) return;
  if (timeline_.unix_ms() - question->second < prompt_ms_) heard_.emplace_back(epoch_of(now_), timeline_.unix_ms());
  asked_ms_.erase(question);
}

// The firmware ran within half a round trip after any stamp that it tells of.
inline int64_t TimeWitness::true_ms(Stamp stamp) const {
  const auto after = true_ms_.lower_bound(stamp);
  const auto& [near, its_ms] =
      after != true_ms_.end() && epoch_of(after->first) == epoch_of(stamp) ? *after : *std::prev(after);
  return its_ms + static_cast<int64_t>(stamp - near);
}

inline void TimeWitness::on_commit(size_t database, const server::BatchClock& clock, int64_t arrived_ms) {
  const auto tell = [&](const server::Point& point) {
    const int64_t at_ms = may_have_faults_ ? true_ms(point.stamp) : point.unix_ms;
    const int64_t miss_ms = point.unix_ms - at_ms;
    const bool is_wrong =
        (point.source == Source::arrival ? -miss_ms : std::abs(miss_ms)) > point.error_ms * 9 / 8 + 500;
    // An arrival that is right is only a bound, and the promise does not rest on it.
    if (point.source == Source::arrival && !is_wrong) return;
    const Told told{point.stamp, point.source, at_ms, is_wrong ? miss_ms : 0, point.error_ms, timeline_.unix_ms()};
    databases_[database].told.try_emplace({point.stamp, point.source}, told);
  };
  std::for_each(clock.points.begin(), clock.points.end(), tell);
  tell({clock.sent, arrived_ms, 0, Source::arrival});
}

inline void TimeWitness::on_restore(size_t database, int64_t backed_up_ms) {
  auto& told = databases_[database].told;
  for (auto at = told.begin(); at != told.end();)
    at = at->second.told_ms >= backed_up_ms ? told.erase(at) : std::next(at);
}

// The tick may be at one end of its declared range, and seem to be at the other.
inline bool TimeWitness::passes_for_drift(int64_t size_ms, const Told& a, const Told& b) const {
  const int64_t drift_ms = static_cast<int64_t>(b.stamp - a.stamp) * tick_.tolerance_ppm / 450'000;
  return epoch_of(a.stamp) != epoch_of(b.stamp) ||
         std::abs(size_ms) <= synced_within_ms + 2 * (a.error_ms + b.error_ms) + drift_ms;
}

inline int64_t TimeWitness::stopped_ms(uint32_t epoch, int64_t from_ms, int64_t to_ms) const {
  int64_t total_ms = 0;
  for (const Stop& stop : stops_)
    total_ms += stop.epoch == epoch && stop.at_ms + stop.size_ms > from_ms && stop.at_ms < to_ms ? stop.size_ms : 0;
  return total_ms;
}

// A spell of a wrong source starts at `first`. It is seen if the points go on for longer than it lasted, with no other
// fault and no gap that could hide it. `last` becomes its last point.
inline bool TimeWitness::is_seen(const std::vector<Told>& points, Points first, Points& last) const {
  const uint32_t epoch = epoch_of(first->stamp);
  const bool is_own = first->source == Source::own;
  const auto is_its_source = [is_own](const Told& point) { return (point.source == Source::own) == is_own; };
  const auto before = first != points.begin() && epoch_of(first[-1].stamp) == epoch ? first - 1 : first;
  if (before != first && passes_for_drift(first->wrong_by_ms, *before, *first)) return false;
  std::optional<int64_t> right_since_ms;
  last = first;
  for (auto point = first + 1, own_last = first; point != points.end(); ++point) {
    if (passes_for_drift(first->wrong_by_ms, point[-1], *point) || stopped_ms(epoch, before->at_ms, point->at_ms) != 0)
      return false;
    if (point->wrong_by_ms != 0 && (right_since_ms || !is_its_source(*point))) return false;
    if (!is_its_source(*point) && !is_own) continue;
    if (!is_own && passes_for_drift(first->wrong_by_ms, *std::exchange(own_last, point), *point)) return false;
    if (point->wrong_by_ms != 0) {
      last = point;
      continue;
    }
    if (!right_since_ms) right_since_ms = point->at_ms;
    if (point->at_ms - *right_since_ms > (last->at_ms - before->at_ms) * 9 / 8) return true;
  }
  return false;
}

// A stop shows only between two points, and only if it is too long to be drift.
inline bool TimeWitness::is_seen(const std::vector<Told>& points, const Stop& stop) const {
  const auto after =
      std::find_if(points.begin(), points.end(), [&stop](const Told& point) { return point.at_ms > stop.at_ms; });
  return after != points.begin() && after != points.end() && epoch_of(after->stamp) == stop.epoch &&
         !passes_for_drift(stopped_ms(stop.epoch, after[-1].at_ms, after->at_ms), after[-1], *after);
}

inline bool TimeWitness::are_wrong_sources_seen(const std::vector<Told>& points) const {
  for (auto point = points.begin(); point != points.end(); ++point) {
    if (point->wrong_by_ms != 0 && !is_seen(points, point, point)) return false;
  }
  return true;
}

// By the nearest answer alone, with a third of the limit left for the round trip. A power cut or a sleep forgets the
// newest points, so the epoch must hear a later one too. A long wait for the database thins those that are stored.
inline bool TimeWitness::is_provable(uint32_t epoch, int64_t taken_ms, int64_t stored_ms) const {
  constexpr int64_t settling_ms = 1'200'000;
  if (stored_ms > taken_ms + settling_ms) return false;
  const int64_t reach_ms = int64_t{synced_within_ms} * 600'000 / tick_.tolerance_ppm;
  const auto near = std::lower_bound(heard_.begin(), heard_.end(), std::pair(epoch, taken_ms - reach_ms));
  if (near == heard_.end() || *near > std::pair(epoch, taken_ms + reach_ms)) return false;
  const auto later = std::lower_bound(near, heard_.end(), std::pair(epoch, near->second + settling_ms));
  return later != heard_.end() && later->first == epoch;
}

inline TimeWitness::Duty TimeWitness::duty(size_t database, const server::Reading& row, int64_t taken_ms) const {
  const Stamp stamp = row.stamp;
  const Database& known = databases_[database];
  if (!known.are_wrong_sources_seen) {
    // An arrival counts until the receiver's next answer.
    for (const auto& [key, point] : known.told) {
      const auto is_replaced = [&point = point](const Told& last) {
        return point.source == Source::receiver && last.source == Source::arrival &&
               epoch_of(last.stamp) == epoch_of(point.stamp);
      };
      while (!known.points.empty() && is_replaced(known.points.back())) known.points.pop_back();
      known.points.push_back(point);
      known.has_wrong_point = known.has_wrong_point || point.wrong_by_ms != 0;
    }
    known.are_wrong_sources_seen = are_wrong_sources_seen(known.points);
  }
  if (!*known.are_wrong_sources_seen) return {false};

  const std::vector<Told>& points = known.points;
  const uint32_t epoch = epoch_of(stamp);
  const auto after =
      std::partition_point(points.begin(), points.end(), [stamp](const Told& point) { return point.stamp < stamp; });
  const Told* const a = after != points.begin() ? &after[-1] : nullptr;
  const Told* const b = after != points.end() ? &*after : nullptr;
  const bool follows_a = a != nullptr && epoch_of(a->stamp) == epoch;
  const bool leads_to_b = b != nullptr && epoch_of(b->stamp) == epoch;
  const auto is_unseen = [&](const Stop& stop) { return stop.epoch == epoch && !is_seen(points, stop); };
  if (std::any_of(stops_.begin(), stops_.end(), is_unseen)) return {false};

  if (!stops_.empty() || known.has_wrong_point) return {};
  Duty duty{true, is_provable(epoch, taken_ms, row.received_at)};
  if (a == nullptr || b == nullptr) return duty;
  const int64_t nearest_ms = std::min(std::abs(taken_ms - a->at_ms), std::abs(b->at_ms - taken_ms));
  const int64_t proven_ms = follows_a && leads_to_b ? nearest_ms * tick_.stability_ppm / 800'000 : b->at_ms - a->at_ms;
  // A row is not written again until its bound would halve.
  duty.widest_ms = synced_within_ms + 2 * (a->error_ms + b->error_ms + proven_ms);
  return duty;
}

}  // namespace larder::sim
