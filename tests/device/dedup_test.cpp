// DedupWindow, by example and against std::set.
#include <larder/dedup/window.hpp>
#include <larder/testing/dice.hpp>
#include <set>
#include <utility>

#include "support/catch.hpp"

namespace larder::test {
namespace {

class DedupModel {
 public:
  void add(uint64_t stream, uint64_t first, uint64_t last) {
    for (uint64_t seq = first; seq <= last; ++seq) seen_.emplace(stream, seq);
    std::set<uint64_t> streams;
    size_t runs = 0;
    for (const auto& [id, seq] : seen_) {
      streams.insert(id);
      if (id == stream && seen_.count({id, seq - 1}) == 0) ++runs;
    }
    most_runs_ = std::max(most_runs_, runs);
    streams_ = streams.size();
  }

  [[nodiscard]] Novelty check(uint64_t stream, uint64_t seq) const {
    return seen_.count({stream, seq}) != 0 ? Novelty::seen : Novelty::is_new;
  }

  [[nodiscard]] bool has_always_fitted(size_t ranges, size_t streams) const {
    return most_runs_ <= ranges && streams_ <= streams;
  }

 private:
  std::set<std::pair<uint64_t, uint64_t>> seen_;
  size_t most_runs_ = 0;
  size_t streams_ = 0;
};

// Returns how many answers were cannot_tell.
template <size_t Ranges, size_t Streams>
size_t compare_dedup_with_model(uint32_t seed) {
  CAPTURE(seed, Ranges, Streams);
  testing::Dice dice(seed);
  const uint32_t streams = 1 + dice.below(4);
  constexpr uint32_t top_seq = 60;
  DedupWindow<Ranges, Streams> window;
  DedupModel model;
  size_t doubts = 0;
  for (int step = 0; step < 40; ++step) {
    const uint64_t added_to = dice.below(streams);
    const uint64_t first = 1 + dice.below(top_seq);
    const uint64_t last = first + (dice.chance(0.5) ? dice.below(12) : 0);
    window.add(added_to, first, last);
    model.add(added_to, first, last);
    for (uint64_t stream = 0; stream <= streams; ++stream) {
      for (uint64_t seq = 1; seq <= top_seq + 12; ++seq) {
        const Novelty answer = window.check(stream, seq);
        if (answer == Novelty::cannot_tell && !model.has_always_fitted(Ranges, Streams)) {
          ++doubts;
        } else if (answer != model.check(stream, seq)) {
          FAIL("step " << step << ", stream " << stream << ", seq " << seq);
        }
      }
    }
  }
  return doubts;
}

}  // namespace

TEST_CASE("a dedup window is never wrong, and is in doubt only once it has run out of room") {
  size_t doubts = 0;
  for (uint32_t seed = 1; seed <= 25; ++seed) {
    doubts += compare_dedup_with_model<1, 1>(seed) + compare_dedup_with_model<3, 2>(seed) +
              compare_dedup_with_model<8, 3>(seed);
    REQUIRE(compare_dedup_with_model<36, 4>(seed) == 0);
  }
  REQUIRE(doubts > 0);
}

TEST_CASE("a backlog far behind the newest seq is new, and then seen") {
  DedupWindow<2> window;
  window.add(7, 1, 100);
  window.add(7, 3'000'000'000);
  for (uint64_t seq = 101; seq <= 1000; ++seq) {
    REQUIRE(window.check(7, seq) == Novelty::is_new);
    window.add(7, seq);
    window.add(7, 3'000'000'000 + seq - 100);
    REQUIRE(window.check(7, seq) == Novelty::seen);
  }
  REQUIRE(window.check(7, 1) == Novelty::seen);
  REQUIRE(window.check(7, 3'000'000'000) == Novelty::seen);
}

TEST_CASE("scattered live seqs cost a dedup window neither its prefix nor the backlog's gap") {
  DedupWindow<3> window;
  window.add(7, 1, 5000);
  for (uint64_t seq = 10'000; seq < 10'200; seq += 2) window.add(7, seq);
  REQUIRE(window.check(7, 2500) == Novelty::seen);
  REQUIRE(window.check(7, 5001) == Novelty::is_new);
  REQUIRE(window.check(7, 10'051) == Novelty::cannot_tell);
  REQUIRE(window.check(7, 10'200) == Novelty::is_new);

  window.add(7, 5001, 10'199);
  REQUIRE(window.check(7, 10'051) == Novelty::seen);
}

TEST_CASE("a new stream's seqs are not repeats, and a forgotten stream's are not new") {
  DedupWindow<4, 2> window;
  window.add(0xA1, 1, 50);
  window.add(0xB2, 1, 20);
  window.add(0xA1, 51);
  window.add(0xC3, 1);

  REQUIRE(window.check(0xA1, 10) == Novelty::seen);
  REQUIRE(window.check(0xC3, 10) == Novelty::is_new);
  REQUIRE(window.check(0xD4, 10) == Novelty::is_new);
  REQUIRE(window.check(0xB2, 10) == Novelty::cannot_tell);
  REQUIRE(window.check(0xB2, 21) == Novelty::is_new);
}

TEST_CASE("a dedup window takes an empty range and the extreme seqs") {
  DedupWindow<2> window;
  window.add(7, 5, 4);
  window.add(7, UINT64_MAX);
  window.add(7, 0);
  REQUIRE(window.check(7, UINT64_MAX) == Novelty::seen);
  REQUIRE(window.check(7, 0) == Novelty::seen);
  REQUIRE(window.check(7, 4) == Novelty::is_new);
  REQUIRE(window.check(7, 5) == Novelty::is_new);
}

}  // namespace larder::test
