// The workloads on which flash queues are compared: 64 sectors of 4 KiB, byte-programmable, random payloads stamped
// five minutes apart. They count and do not time, so the figures are the same on every machine.
#pragma once

#include <larder/testing/strict_flash.hpp>

#include "promises.hpp"

namespace larder::test {

class Workload {
 public:
  struct Wear {
    double bytes_per_reading;
    double erases_per_1000;
  };

  explicit Workload(size_t payload_size, uint64_t seed = 1)
      : flash_({4096, 64, 1, 0xFF}, seed), dice_(seed), payload_(payload_size) {
    mount();
  }

  // Each reading is durable on return, then read and released. The next append records the release, unless `flushes`.
  Wear online(uint32_t readings, bool flushes) {
    for (uint32_t i = 0; i < readings; ++i) {
      insist(append(), "an online append failed");
      deliver_one();
      if (flushes) flush();
    }
    return wear(readings);
  }

  // Mount, append, receipt, flush, and power off.
  Wear wakes(uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
      mount();
      insist(append(), "an append after a wake failed");
      deliver_one();
      flush();
    }
    return wear(count);
  }

  uint32_t capacity() {
    while (append()) {
    }
    return journal_.head();
  }

  // The worst of empty, every `stride`th fill level, full, and all delivered.
  uint64_t mount_read_bytes(uint32_t stride) {
    uint64_t worst = 0;
    do {
      if (journal_.head() % stride == 0) worst = std::max(worst, bytes_to_mount());
    } while (append());
    worst = std::max(worst, bytes_to_mount());
    journal_.release(journal_.head());
    flush();
    return std::max(worst, bytes_to_mount());
  }

  // With a backlog of 50 on a ring that wraps, one cut at a random operation; then the journal must go on.
  uint32_t failed_cuts(uint32_t trials) {
    return count_failures(trials, [this] {
      flash_.cut_power_after(dice_.below(400));
      while (append() && flash_.has_power()) {
        while (journal_.pending() > 50) deliver_one();
      }
      insist(!flash_.has_power(), "an append failed with power on");
      flash_.restore_power();
      mount();
      insist(append(), "an append failed after a cut");
      require_pending();
    });
  }

  // One payload bit of the newest reading flips. A trial fails if what is then read is not what was written.
  uint32_t missed_flips(uint32_t trials) {
    return count_failures(trials, [this] {
      insist(append(), "an append failed");
      std::vector<uint8_t>& bytes = flash_.bytes();
      const auto payload = std::search(bytes.begin(), bytes.end(), payload_.begin(), payload_.end());
      payload[dice_.below(static_cast<uint32_t>(payload_.size()))] ^= static_cast<uint8_t>(1 << dice_.below(8));
      mount();
      for_each_item(journal_, journal_.delivered() + 1, [this](const JournalItem& item) {
        if (item.gap == Gap::none) promises_.compare(item);
      });
      journal_.release(journal_.head());
    });
  }

 private:
  template <class Run>
  static uint32_t count_failures(uint32_t trials, Run run) {
    uint32_t failures = 0;
    for (uint32_t i = 0; i < trials; ++i) {
      try {
        run();
      } catch (const std::runtime_error&) {
        ++failures;
      }
    }
    return failures;
  }

  void mount() { insist(journal_.begin(flash_, 1) == Status::ok, "a mount failed"); }
  void flush() { insist(journal_.flush() == Status::ok, "a flush failed"); }

  uint64_t bytes_to_mount() {
    const uint64_t before = flash_.counters().bytes_read;
    insist(Journal().open(flash_) == Status::ok, "a mount failed");
    return flash_.counters().bytes_read - before;
  }

  bool append() {
    std::generate(payload_.begin(), payload_.end(), [this] { return dice_.byte(); });
    const Reading reading = {now_ms_ += 300000, 1000, payload_.data(), payload_.size()};
    if (!journal_.append(&reading)) {
      promises_.offered(journal_.head() + 1, reading);
      return false;
    }
    promises_.accepted(journal_.head(), reading);
    return true;
  }

  void deliver_one() {
    std::vector<uint8_t> buffer(payload_.size());
    JournalItem item;
    JournalReader reader(journal_, journal_.delivered() + 1);
    insist(reader.next(item, buffer.data(), buffer.size()) == Status::ok, "a read failed");
    require_sound(item);
    journal_.release(item.last);
  }

  void require_sound(const JournalItem& item) const {
    if (item.gap == Gap::none) return promises_.compare(item);
    for (uint32_t seq = item.first; seq <= item.last; ++seq)
      insist(!promises_.was_accepted(seq), "a reading is lost", seq);
  }

  void require_pending() {
    for_each_item(journal_, journal_.delivered() + 1, [this](const JournalItem& item) { require_sound(item); });
  }

  [[nodiscard]] Wear wear(uint32_t readings) const {
    return {static_cast<double>(flash_.counters().bytes_programmed) / readings,
            1000.0 * static_cast<double>(flash_.counters().erases) / readings};
  }

  testing::StrictFlash flash_;
  testing::Dice dice_;
  Journal journal_;
  Promises promises_;
  std::vector<uint8_t> payload_;
  uint64_t now_ms_ = 1767225600000;
};

}  // namespace larder::test
