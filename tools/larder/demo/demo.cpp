#include "demo/demo.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <thread>

#include "common/failure.hpp"
#include "demo/faults.hpp"
#include "demo/out_directory.hpp"
#include "demo/plain.hpp"
#include "demo/readings.hpp"
#include "report/report.hpp"
#include "rig/rig.hpp"

namespace larder::demo {
namespace {

// Feeds the same readings to Larder and to plain publishing while the faults happen, and shows how each fares.
class Run {
 public:
  Run(rig::Rig& rig, const std::vector<std::string>& readings, std::string wire)
      : rig_(rig), readings_(readings), wire_(std::move(wire)), plain_(rig) {}

  void play() {
    fmt::print("{:>7}  {:<36}{:>8}{:>8}{:>8}\n", "time", "", "taken", "Larder", "plain");
    start_sender();
    const auto* event = events.begin();
    for (int step = 1; step <= step_count; ++step) {
      const auto step_end = Clock::now() + std::chrono::milliseconds(step_ms);
      take_readings(readings_.size() * static_cast<size_t>(step) / step_count);
      do {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
        plain_.poll();
      } while (Clock::now() < step_end);
      for (; event != events.end() && event->step == step; ++event) {
        show(event->description);
        apply(event->fault);
      }
    }
    show("input ends");
    plain_.drain();
    if (rig_.sender().finish() != EX_OK) rig_.sender().fail("did not drain");
    show("journal is empty");
  }

  PlainPublishing& plain() { return plain_; }

 private:
  using Clock = std::chrono::steady_clock;

  void start_sender() {
    // Room for the whole input: a full journal would wait for a link that waits for the next step.
    constexpr size_t mebibyte = size_t{1} << 20;
    size_t bytes = 0;
    for (const std::string& reading : readings_) bytes += 2 * reading.size() + 64;
    rig_.start_sender({"--journal-size", std::to_string((bytes / mebibyte + 1) * mebibyte), "--wire", wire_});
  }

  // Waits until they are accepted, so that a kill finds no line in doubt.
  void take_readings(size_t until) {
    for (; taken_ < until; ++taken_) {
      rig_.sender().give(readings_[taken_]);
      plain_.publish(readings_[taken_]);
    }
    rig_.sender().await_accepted();
    rig_.receiver().require_running();
  }

  void apply(Fault fault) {
    switch (fault) {
      case Fault::stall:
        return rig_.link().stall();
      case Fault::stall_replies:
        return rig_.link().stall_replies();
      case Fault::reset:
        return rig_.link().reset();
      case Fault::link_down:
        return rig_.link().go_down();
      case Fault::link_up:
        return rig_.link().come_up();
      case Fault::kill_sender:
        start_sender();
        return plain_.restart_publisher();
      case Fault::kill_broker:
        return rig_.broker().kill();
      case Fault::start_broker:
        rig_.broker().start();
        return plain_.await_subscriber();
    }
  }

  void show(const char* description) {
    const std::chrono::duration<double> elapsed = Clock::now() - started_;
    fmt::print("{:>5.1f} s  {:<36}{:>8}{:>8}{:>8}\n", elapsed.count(), description, taken_, rig_.stored(),
               plain_.arrived());
    static_cast<void>(std::fflush(stdout));
  }

  rig::Rig& rig_;
  const std::vector<std::string>& readings_;
  std::string wire_;
  PlainPublishing plain_;
  size_t taken_ = 0;
  Clock::time_point started_ = Clock::now();
};

void print_ledger(size_t taken, const rig::Audit& audit, PlainPublishing& plain) {
  const auto row = [](const char* label, const auto& larder, const auto& other) {
    fmt::print("{:<53}{:>8}{:>8}\n", label, larder, other);
  };
  const size_t arrived = plain.arrived();
  fmt::print("\n");
  row("Ledger", "Larder", "plain");
  row("  taken", taken, taken);
  row("  stored once, with the input's time and values", audit.intact, arrived);
  row("  stored twice or changed", audit.surplus + audit.conflicts + audit.altered, "-");
  row("  pending", audit.missing, "-");
  row("  lost", audit.lost, taken - arrived);
  row("    of those, reported as sent", "-", plain.reported_sent() - arrived);
  fmt::print("\n");
}

}  // namespace
}  // namespace larder::demo

namespace larder::cli {

int run_demo(const DemoOptions& options) {
  const auto readings = options.readings.empty() ? demo::generate_readings() : demo::load_readings(options.readings);
  const demo::OutDirectory out(options.out);
  rig::Rig rig({std::filesystem::read_symlink("/proc/self/exe"), out.work(), out.database(), demo::demo_device});
  rig.start_backend();

  fmt::print("{} readings go through one failing link to a private mosquitto, in two ways:\n", readings.size());
  fmt::print("by `larder send` to `larder receive`, and by plain publishing (QoS 0, no journal).\n\n");
  demo::Run run(rig, readings, options.wire);
  run.play();
  if (rig.receiver().terminate() != EX_OK) rig.receiver().fail("did not stop cleanly");

  rig::Database database(out.database());
  const rig::Audit audit = rig::audit(database, rig.accepted());
  demo::print_ledger(readings.size(), audit, run.plain());
  if (!audit.exact())
    throw Failure(EX_SOFTWARE, "the database differs from the input. The logs are in " + out.work().string());
  fmt::print("Every reading is in {} exactly once.\n", (std::filesystem::path(options.out) / "larder.db").string());
  run_report({out.database(), out.report()});
  fmt::print("Open {} to see them.\n", (std::filesystem::path(options.out) / "report.html").string());
  return EX_OK;
}

}  // namespace larder::cli
