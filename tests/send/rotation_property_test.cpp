// Each line of a followed log is taken once, through random rotations, copies, false times, kills and restarts.
#include <fmt/core.h>

#include <algorithm>
#include <larder/testing/dice.hpp>

#include "export/times.hpp"
#include "send/followed_input.hpp"
#include "send/log_folder.hpp"
#include "support/catch.hpp"
#include "support/log_files.hpp"

namespace larder::test {
namespace {

enum class Counting { shifted, rising, circle, year_first, day_first };

class RandomLog : public LogFiles {
 public:
  explicit RandomLog(uint64_t seed) : dice_(seed) {
    options_.follow = at("app.log");
    // Rotations from before the first run are not sent, whatever times they have.
    for (uint32_t old = dice_.below(3); old > 0; --old) {
      add(fmt::format("{{\"old\":{}}}\n", old));
      rotate();
    }
    if (dice_.chance(0.5)) falsify_times();
    add("");
    catch_up();
  }

  void step() {
    const uint32_t draw = dice_.below(100);
    if (draw < 35) return write(1 + dice_.below(4));
    if (draw < 60) return rotate();
    if (draw < 66) return back_up();
    if (draw < 71) return falsify_times();
    if (draw < 75) return copy_folder();
    if (draw < 85) return stop();
    if (draw < 95) return read_and_be_killed();
    catch_up();
  }

  void require_each_line_once() {
    catch_up();
    stop();
    std::sort(taken_.begin(), taken_.end());
    std::vector<std::string> lost_or_repeated;
    std::set_symmetric_difference(taken_.begin(), taken_.end(), written_.begin(), written_.end(),
                                  std::back_inserter(lost_or_repeated));
    CAPTURE(taken_.size(), written_.size(), lost_or_repeated);
    REQUIRE(lost_or_repeated.empty());
    REQUIRE(refused_ == 0);
  }

  std::string story;

 private:
  static constexpr int kept = 4;

  [[nodiscard]] std::string name_of(int turn) const {
    const int day = 1 + (turn + 25) % 28;
    const int month = 1 + (turn + 25) / 28;
    std::string number = std::to_string(counting_ == Counting::circle ? 1 + turn % kept : turn);
    if (counting_ == Counting::year_first) number = fmt::format("2026{:02}{:02}", month, day);
    if (counting_ == Counting::day_first) number = fmt::format("{:02}-{:02}-2026", day, month);
    return has_suffix_ ? "app.log." + number : "app-" + number + ".log";
  }

  void tell(const std::string& what) { story += what + "; "; }

  void write(uint32_t count) {
    tell(fmt::format("write {}", count));
    while (count-- > 0) add(written_.emplace_back(fmt::format(R"({{"n":{}}})", 1000 + written_.size())) + '\n');
  }

  void rotate() {
    // A file that is removed before it is read is really lost.
    if (++rotations_unread_ > kept && !place_.empty()) {
      catch_up();
      rotations_unread_ = 1;
    }
    const bool shifts = counting_ == Counting::shifted;
    const std::string name = name_of(shifts ? 1 : ++turn_);
    for (const std::string ending : {"", ".gz"}) {
      std::filesystem::remove(at(name_of(shifts ? kept : turn_) + ending));
      for (int age = kept - 1; age > 0 && shifts; --age) {
        if (std::filesystem::exists(at(name_of(age) + ending))) move(name_of(age) + ending, name_of(age + 1) + ending);
      }
    }
    tell(fmt::format("{} to {}", truncates_ ? "copy and truncate" : "rename", name));
    if (truncates_) {
      std::filesystem::copy_file(at("app.log"), at(name));
      if (!place_.empty() && dice_.chance(0.3)) read_and_be_killed();
      std::filesystem::resize_file(at("app.log"), 0);
    } else {
      move("app.log", name);
      add("");
    }
    const std::string ripe = delays_ ? name_of(shifts ? 2 : turn_ - 1) : name;
    if (!compresses_ || !std::filesystem::exists(at(ripe))) return;
    tell("compress " + ripe);
    compress(ripe, dice_.chance(0.5));
  }

  void back_up() {
    const std::string name = fmt::format("app.log-2027{:04}", 101 + backups_++);
    tell("back up to " + name);
    std::filesystem::copy_file(at("app.log"), at(name));
    if (dice_.chance(0.3)) compress(name, false);
    write(1);
  }

  // Into the past or the future. A log that is only touched would be a refusal.
  void falsify_times() {
    tell("falsify times");
    for (const cli::FolderFile& file : cli::list_log_folder(at("app.log"))) {
      const std::chrono::hours shift(static_cast<int>(dice_.below(2000)) - 1000);
      if (!file.is_log)
        std::filesystem::last_write_time(file.path, std::filesystem::last_write_time(file.path) + shift);
    }
  }

  void copy_folder() {
    stop();
    tell("copy the folder");
    for (const cli::FolderFile& file : cli::list_log_folder(at("app.log"))) make_anew(file.path.filename());
    falsify_times();
  }

  void stop() {
    if (input_) tell("stop");
    if (input_) refused_ += input_->bad_lines();
    input_.reset();
  }

  // The journal takes at most so many readings. Places are kept as `send` keeps them.
  void read(size_t most) {
    if (!input_) input_.emplace(options_).start_from(place_);
    while (input_->is_ready()) {
      place_ = input_->place();
      input_->read({{}, cli::wall_clock_ms()});
      for (const cli::InputReading& reading : std::exchange(input_->waiting(), {})) {
        if (most-- == 0) return;
        taken_.push_back(reading.values);
        place_ = cli::moved_place(place_, reading.source_place);
      }
    }
    place_ = input_->place();
  }

  void read_and_be_killed() {
    const size_t count = dice_.below(6);
    tell(fmt::format("read {}", count));
    read(count);
    stop();
  }

  void catch_up() {
    tell("catch up");
    read(SIZE_MAX);
    rotations_unread_ = 0;
  }

  testing::Dice dice_;
  Counting counting_ = static_cast<Counting>(dice_.below(5));
  bool has_suffix_ = dice_.chance(0.6);
  bool truncates_ = dice_.chance(0.4);
  bool compresses_ = dice_.chance(0.6);
  bool delays_ = dice_.chance(0.5);
  int turn_ = 0;
  int backups_ = 0;
  int rotations_unread_ = 0;
  cli::SendOptions options_;
  std::optional<cli::FollowedInput> input_;
  std::string place_;
  uint64_t refused_ = 0;
  std::vector<std::string> written_;
  std::vector<std::string> taken_;
};

}  // namespace

TEST_CASE("each line of a log is taken once, whatever the names and times of its files say") {
  const uint64_t seed = GENERATE(range(uint64_t{1}, uint64_t{121}));
  RandomLog log(seed);
  for (int step = 0; step < 40; ++step) log.step();
  CAPTURE(seed, log.story);
  log.require_each_line_once();
}

}  // namespace larder::test
