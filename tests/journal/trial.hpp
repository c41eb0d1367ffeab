// A journal on a strict flash, used as firmware would use it and held to its promises.
#pragma once

#include <larder/journal/packing.hpp>

#include "chip.hpp"
#include "promises.hpp"
#include "texts.hpp"

namespace larder::test {

// The journal points at the chip, so a copy is only a snapshot: assign it back to the original to go on from it.
class Trial {
 public:
  static constexpr uint64_t stream = 0x5C1E9A40D2B37F08;
  static constexpr uint32_t step_kinds = 32;

  Trial(const Part& part, uint64_t seed) : chip_(part, seed), dice_(seed), seed_(seed) {}

  [[nodiscard]] uint64_t seed() const { return seed_; }
  testing::StrictFlash& flash() { return chip_.flash(); }
  testing::Dice& dice() { return dice_; }
  Journal& journal() { return journal_; }
  Promises& promises() { return promises_; }

  // From now on the readings are JSON, and are packed.
  void pack() { packs_ = true; }

  // Power must be on. A cut may be waiting.
  void boot() {
    // Once a reading is accepted the stream is fixed, so a journal that formats itself again is caught.
    const Status status = journal_.begin(chip_.region(), has_accepted_ ? 0 : stream);
    insist(status || (status == Status::flash_error && is_failing()), status.c_str());
    insist(!status || journal_.stream() == stream, "the stream changed");
  }

  void reboot() {
    flash().restore_power();
    boot();
  }

  Status append(size_t size, size_t count = 1) {
    std::vector<std::vector<uint8_t>> payloads(count);
    std::vector<Reading> readings;
    readings.reserve(count);
    for (std::vector<uint8_t>& payload : payloads) readings.push_back(make_reading(payload, size));
    const detail::LanePacking packing(&detail::Decoders<>::decode);
    const Status status = journal_.append(readings.data(), count, packs_ ? &packing : nullptr);
    uint32_t seq = journal_.head() - (status ? static_cast<uint32_t>(count) : 0);
    for (const Reading& reading : readings) {
      status ? accept(++seq, reading) : promises_.offered(++seq, reading);
    }
    insist(status || status == Status::full || status == Status::too_large || is_failing(), status.c_str());
    return status;
  }

  // As a node does: seal the mount if there is room, and otherwise send only what is firm.
  void send() {
    if (!journal_.is_sealed()) journal_.flush();
    if (!flash().has_power() || !journal_.is_open()) return;
    for_each_item(journal_, journal_.delivered() + 1, [this](const JournalItem& item) {
      if (item.gap == Gap::none) promises_.compare(item);
      if (item.last <= journal_.firm_head()) promises_.sent(item);
    });
  }

  void deliver(uint32_t count) {
    send();
    if (!flash().has_power()) return;
    const uint32_t seq = std::min(journal_.delivered() + std::min(count, journal_.pending()), journal_.firm_head());
    journal_.release(seq);
    promises_.released(seq);
  }

  void evict() {
    if (!journal_.can_evict()) return;
    promises_.evicted(journal_.blocking_seq());
    journal_.evict();
  }

  // One thing that firmware might do; `kind` is below step_kinds.
  void step(uint32_t kind) {
    if (kind < 18) return append_or_make_room(kind < 15 ? 1 : 2 + dice_.below(3));
    if (kind < 20) return deliver(1 + dice_.below(4));
    if (kind < 22) return deliver(journal_.pending());
    if (kind < 23) return send();
    if (kind < 25) return static_cast<void>(journal_.flush());
    if (kind < 29) return journal_.erase_ahead();
    if (flash().has_power()) boot();
  }

  void step() { step(dice_.below(step_kinds)); }

  std::vector<uint32_t> lost() {
    insist(flash().misuse().empty(), flash().misuse().c_str());
    return promises_.compare(journal_);
  }

  void audit() {
    const std::vector<uint32_t> seqs = lost();
    insist(seqs.empty(), "an accepted reading is lost", seqs.empty() ? 0 : seqs[0]);
    insist(journal_.top_stamp() >= top_stamp_, "the top stamp went back");
  }

  // Whatever has happened, a journal that is drained takes readings again, and keeps them.
  void prove_alive() {
    for (int round = 0; !append(16); ++round) {
      insist(round < 2, "a drained journal refuses a reading");
      deliver(journal_.pending());
    }
    reboot();
    const std::vector<uint32_t> seqs = lost();
    insist(seqs.empty(), "a reading is lost after recovery", seqs.empty() ? 0 : seqs[0]);
  }

 private:
  bool is_failing() {
    const testing::FlashFaults& faults = flash().faults();
    return !flash().has_power() || faults.endurance != 0 ||
           faults.failed_reads + faults.failed_programs + faults.silent_programs + faults.failed_erases > 0;
  }

  void accept(uint32_t seq, const Reading& reading) {
    promises_.accepted(seq, reading);
    has_accepted_ = true;
    top_stamp_ = std::max(top_stamp_, reading.stamp);
  }

  void append_or_make_room(size_t count) {
    const uint32_t sector_size = flash().geometry().sector_size;
    const uint32_t limit = dice_.chance(0.1) ? sector_size / 2 : std::max(sector_size / 16, 48U);
    if (append(dice_.below(std::min(limit, detail::max_payload_size)), count) != Status::full) return;
    if (dice_.chance(0.2)) return evict();
    if (dice_.chance(0.5)) deliver(1 + dice_.below(24));
  }

  // Some payloads look like blank flash, some stamps leap, and some kinds are not the sector's.
  Reading make_reading(std::vector<uint8_t>& payload, size_t size) {
    payload.assign(size, flash().geometry().erased_value);
    if (dice_.chance(0.8)) std::generate(payload.begin(), payload.end(), [this] { return dice_.byte(); });
    if (packs_) {
      const std::string text = TextMaker({reinterpret_cast<const char*>(payload.data()), size}).object();
      payload.assign(text.begin(), text.end());
      return Reading{now_ += 300000, json_kind, payload.data(), payload.size()};
    }
    now_ += dice_.chance(0.05) ? uint64_t{1} << 42 : 300000;
    return Reading{dice_.chance(0.05) ? now_ - 900000 : now_, dice_.chance(0.1) ? dice_.below(~0U) : 7, payload.data(),
                   size};
  }

  Chip chip_;
  testing::Dice dice_;
  uint64_t seed_;
  Journal journal_;
  Promises promises_;
  uint64_t now_ = 1767225600000;
  uint64_t top_stamp_ = 0;
  bool has_accepted_ = false;
  bool packs_ = false;
};

}  // namespace larder::test
