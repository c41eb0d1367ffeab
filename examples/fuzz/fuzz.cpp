// Runs the rain gauge through outages, stalls, broker restarts and power cuts in virtual time, against the real
// receiver. The rule: each tip is in the database once, unless it was still only in RAM when the power failed.
//
//   rain-fuzz [FIRST_SEED [RUNS]]
#include <iostream>
#include <larder/testing/spells.hpp>
#include <larder/testing/strict_flash.hpp>
#include <larder/testing/virtual_board.hpp>
#include <larder/testing/virtual_receiver.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <stdexcept>

#include "rain_gauge.hpp"

namespace {

namespace kit = larder::testing;

constexpr int64_t step_ms = 1000;
constexpr int64_t minute_ms = 60000;
constexpr int64_t hour_ms = 60 * minute_ms;

// All that a power cut destroys.
struct Ram {
  Ram(kit::StrictFlash& flash, kit::VirtualClient& client, kit::VirtualBoard& board)
      : node(flash, client, board, buffer), gauge(node) {}

  char buffer[2048] = {};
  larder::Node<Rain> node;
  RainGauge gauge;
};

class Site {
 public:
  explicit Site(uint64_t seed) : dice_(seed) {}

  void run() {
    kit::Spells outages(timeline_, {3 * hour_ms, minute_ms, 5 * hour_ms}, dice_.next(),
                        [this](int64_t ms) { link_.go_down(ms); });
    kit::Spells stalls(timeline_, {hour_ms, 1000, 2 * minute_ms}, dice_.next(),
                       [this](int64_t ms) { link_.stall(ms); });
    kit::Spells restarts(timeline_, {4 * hour_ms, 1000, minute_ms}, dice_.next(),
                         [this](int64_t ms) { broker_.restart(ms); });
    // In the middle of one of the next few writes.
    kit::Spells cuts(timeline_, {2 * hour_ms, 0, 0}, dice_.next(),
                     [this](int64_t /*ms*/) { flash_.cut_power_after(dice_.below(4)); });
    live(12 * hour_ms, 0.02);

    for (kit::Spells* spells : {&outages, &stalls, &restarts, &cuts}) spells->stop();
    link_.heal();
    live(hour_ms, 0);
    check();
  }

 private:
  void live(int64_t duration_ms, double tips_a_step) {
    for (int64_t ms = 0; ms < duration_ms; ms += step_ms) {
      timeline_.run_for(step_ms);
      board_.advance(step_ms);
      if (!flash_.has_power() || !ram_) boot();
      step(dice_.chance(tips_a_step));
    }
  }

  void boot() {
    excused_ += std::exchange(in_ram_, 0);
    client_.cut_power();
    flash_.restore_power();
    board_.set_tick_ms(0);
    larder::Config config("gauge-1");
    config.run_connection = true;
    const larder::Status status = ram_.emplace(flash_, client_, board_).node.begin(config);
    if (!status) throw std::runtime_error(status.c_str());
  }

  void step(bool tips) {
    if (tips) {
      ram_->gauge.on_tip();
      ++fallen_;
      ++in_ram_;
    }
    const uint32_t head = ram_->node.journal().head();
    ram_->gauge.loop(board_.tick_ms());
    if (!flash_.has_power()) return;
    if (ram_->node.journal().head() != head) in_ram_ = 0;
    ram_->node.poll();
  }

  void check() const {
    int64_t stored = 0;
    for (const auto& [key, rows] : receiver_.store().streams()) {
      for (const auto& [seq, reading] : rows.readings) {
        stored += nlohmann::json::parse(reading.payload).at("tips").get<int64_t>();
      }
    }
    if (stored <= fallen_ && stored >= fallen_ - excused_) return;
    throw std::runtime_error(std::to_string(fallen_) + " tips fell and power cuts may have cost " +
                             std::to_string(excused_) + ", but the database has " + std::to_string(stored));
  }

  kit::Dice dice_;
  kit::Timeline timeline_;
  kit::VirtualBroker broker_{timeline_};
  kit::VirtualReceiver receiver_{timeline_, broker_};
  kit::FaultyLink link_{timeline_, kit::LinkOptions(), dice_.next()};
  kit::VirtualClient client_{link_, broker_};
  kit::VirtualBoard board_{dice_.next()};
  kit::StrictFlash flash_{{512, 8, 4, 0xFF}, dice_.next()};  // far smaller than the real one, so that outages fill it
  std::optional<Ram> ram_;
  int64_t fallen_ = 0;
  int64_t in_ram_ = 0;   // fallen since the last reading was written
  int64_t excused_ = 0;  // in RAM at a power cut
};

}  // namespace

int main(int argc, char** argv) try {
  const uint64_t first = argc > 1 ? std::stoull(argv[1]) : 1;
  const uint64_t runs = argc > 2 ? std::stoull(argv[2]) : 20;
  for (uint64_t seed = first; seed < first + runs; ++seed) {
    std::cout << "seed " << seed << ": " << std::flush;
    Site(seed).run();
    std::cout << "ok\n";
  }
  return 0;
} catch (const std::exception& error) {
  std::cout << "FAILED: " << error.what() << '\n';
  return 1;
}
