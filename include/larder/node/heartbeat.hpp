// A node's counters, and when they are worth a message.
#pragma once

#include "../pacing/timer.hpp"
#include "config.hpp"
#include "lane_parts.hpp"

namespace larder {
namespace detail {

class Heartbeat {
 public:
  // What is kept through deep sleep.
  struct Memory {
    Timer period;   // since the last heartbeat
    Timer silence;  // since that, or since readings were last receipted
    uint32_t refused;
    uint32_t lost;
    uint32_t counted;  // both of those, as the last heartbeat had them
    bool was_calm;     // it had nothing else to report
    uint8_t repeats;   // that its news is still owed, since nothing says whether a heartbeat arrived
  };

  // How the node is doing just now.
  struct State {
    bool is_calm;        // it has no backlog, no lane is stuck, and its clocks agree
    bool is_delivering;  // readings are about to go, or on their way, and will show that it is alive
  };

  // Leaves out the losses that the next begin() will find on flash again.
  Memory remember(Lanes lanes) const {
    Memory memory = earlier_;
    for (const LaneParts& lane : lanes) {
      memory.refused += lane.refused;
      memory.lost += lane.lost;
    }
    return memory;
  }

  void recall(const Memory& memory) { earlier_ = memory; }

  // The refusals that were found on flash may be from before a power cut.
  void start(Lanes lanes) {
    uint32_t noted = 0;
    for (const LaneParts& lane : lanes) noted += lane.refusals.count() - smaller(lane.refusals.count(), lane.refused);
    earlier_.refused = larger(earlier_.refused, noted);
  }

  // Over all lanes, since power came on.
  LaneStats totals(Lanes lanes) const {
    LaneStats sum = {0, 0, earlier_.refused, earlier_.lost, 0};
    for (const LaneParts& lane : lanes) {
      const LaneStats stats = lane.stats();
      sum.pending += stats.pending;
      sum.free_bytes += stats.free_bytes;
      sum.refused += stats.refused;
      sum.lost += stats.lost;
      sum.wear = larger(sum.wear, stats.wear);
    }
    return sum;
  }

  // How long until the next is due. While readings get through and there is nothing to report, that is a day.
  uint32_t wait_ms(Lanes lanes, State state, uint32_t now_ms) const {
    const Memory& last = earlier_;
    const bool is_as_reported = state.is_calm && last.was_calm && count(lanes) == last.counted && last.repeats == 0;
    if (!is_as_reported || last.period.elapsed_ms(now_ms) >= day_ms) return last.period.remaining_ms(now_ms);
    return state.is_delivering ? never_ms : last.silence.remaining_ms(now_ms);
  }

  // A sixteenth longer, so that readings with the heartbeat's own period always come first.
  void on_readings_receipted(const Config& config, uint32_t now_ms) {
    earlier_.silence.start(now_ms, smaller<uint32_t>(config.heartbeat_s * 1062, 0x7FFFFFFF));
  }

  void start_waiting(const Config& config, Lanes lanes, State state, uint32_t now_ms) {
    const uint32_t counted = count(lanes);
    if (earlier_.repeats != 0) --earlier_.repeats;
    if (counted != earlier_.counted || !state.is_calm) earlier_.repeats = 3;
    earlier_.period.start(now_ms, config.heartbeat_s * 1000);
    earlier_.silence = earlier_.period;
    earlier_.counted = counted;
    earlier_.was_calm = state.is_calm;
  }

  void write(JsonWriter& json, const Config& config, Lanes lanes, const Clock& clock) const {
    const LaneStats sum = totals(lanes);
    json.member("{\"every_s\":", config.heartbeat_s)
        .member(",\"pending\":", sum.pending)
        .member(",\"free_bytes\":", sum.free_bytes)
        .member(",\"refused\":", sum.refused)
        .member(",\"lost\":", sum.lost)
        .member(",\"wear\":", sum.wear);
    if (const LaneParts* stuck = lanes.first_stuck())
      json.raw(",\"stuck\":\"").raw(stuck->store.options().name).put('"');
    if (clock.disagreement_ms() != 0) json.raw(",\"clocks_disagree\":true");
    json.put('}');
  }

 private:
  static constexpr uint32_t day_ms = 86400000;

  uint32_t count(Lanes lanes) const {
    uint32_t sum = earlier_.refused + earlier_.lost;
    for (const LaneParts& lane : lanes) sum += lane.refused + lane.lost;
    return sum;
  }

  Memory earlier_ = Memory();  // the counts are those from before the last deep sleep
};

}  // namespace detail
}  // namespace larder
