// Knows the truth about one device's clocks, and which sync points its messages brought to each database. From that
// alone it says whether the promise covers a reading's time, and how good that time has to be. The promise is in
// docs/firmware/time.md.
#pragma once

#include <larder/server/clock_fields.hpp>
#include <map>
#include <string_view>

#include "simulate/scenario.hpp"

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
  void on_stamp(Stamp now);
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

}  // namespace larder::sim
