// A flash driver for desktop tests that refuses misuse, counts its work, and fails in the ways that real chips do. Copy
// it to try many faults from one state. docs/firmware/testing-kit.md shows how to use it.
#pragma once

#include <cstring>
#include <set>
#include <string>

#include "../flash/contract.hpp"
#include "flash_cells.hpp"

namespace larder::testing {

// The faults of a StrictFlash. To tear is to stop part-way. All are off by default, and may be changed at any time.
struct FlashFaults {
  double failed_reads = 0;      // the share of reads that fail; the next may work
  double failed_programs = 0;   // the share of programs that tear and return false
  double silent_programs = 0;   // the share of programs that tear and report success
  double failed_erases = 0;     // the share of erases that tear and return false
  uint32_t endurance = 0;       // a sector erased more often than this tears every operation, silently; 0 for no limit
  bool unstable_cells = false;  // what a power cut tore may read differently after each restore_power()
  bool vanishing_writes = false;  // with unstable_cells: a torn write may change between whole and blank
  bool torn_reads_fail = false;   // what a power cut left half programmed cannot be read, as with an ECC fault
};

struct FlashCounters {
  uint64_t reads = 0;
  uint64_t bytes_read = 0;
  uint64_t bytes_programmed = 0;
  uint64_t programs = 0;
  uint64_t erases = 0;

  [[nodiscard]] uint64_t operations() const { return programs + erases; }
};

class StrictFlash {
 public:
  // Starts blank, with power on.
  explicit StrictFlash(const FlashGeometry& geometry, uint64_t seed = 1)
      : geometry_(geometry),
        cells_(size_t{geometry.sector_size} * geometry.sector_count, geometry.erased_value),
        erases_(geometry.sector_count),
        dice_(seed) {}

  [[nodiscard]] FlashGeometry geometry() const { return geometry_; }

  bool read(uint32_t offset, void* out, size_t size) {
    if (!can_read(offset, size) || is_unreadable(offset, size)) return false;
    std::copy_n(bytes().data() + offset, size, static_cast<uint8_t*>(out));
    return true;
  }

  bool program(uint32_t offset, const void* data, size_t size) {
    if (!powered_ || !may_program(offset, data, size)) return false;
    ++counters_.programs;
    counters_.bytes_programmed += size;
    const auto* from = static_cast<const uint8_t*>(data);
    const bool fails = is_cut_now() || dice_.chance(faults_.failed_programs);
    if (!fails && !is_worn(offset / geometry_.sector_size) && !dice_.chance(faults_.silent_programs)) {
      cells_.program(offset, from, size);
      return true;
    }
    cells_.tear_program(offset, from, size, wobble(), dice_);
    if (!powered_ && faults_.torn_reads_fail) fault_torn_units(offset, from, size);
    return !fails;
  }

  bool erase(uint32_t sector) {
    if (!powered_) return false;
    if (sector >= geometry_.sector_count) return refuse("erase outside the region", sector, 1);
    ++counters_.erases;
    ++erases_[sector];
    const size_t start = size_t{sector} * geometry_.sector_size;
    const bool fails = is_cut_now() || dice_.chance(faults_.failed_erases);
    if (fails || is_worn(sector)) {
      cells_.tear_erase(start, geometry_.sector_size, wobble(), dice_);
      return !fails;
    }
    cells_.erase(start, geometry_.sector_size);
    unreadable_.erase(unreadable_.lower_bound(start), unreadable_.lower_bound(start + geometry_.sector_size));
    return true;
  }

  // Lets `operations` more programs and erases finish, and tears the next. Then every call fails until restore_power().
  void cut_power_after(uint64_t operations) { cut_at_ = counters_.operations() + operations + 1; }
  void cut_power() { powered_ = false; }  // between operations
  [[nodiscard]] bool has_power() const { return powered_; }

  // Turns power on again, and cancels a cut that has not come yet.
  void restore_power() {
    powered_ = true;
    cut_at_ = 0;
    cells_.drift(dice_);
  }

  FlashFaults& faults() { return faults_; }
  void reseed(uint64_t seed) { dice_ = Dice(seed); }

  // Lets `after` more reads work, and fails the `count` that follow.
  void fail_reads(uint64_t count, uint64_t after = 0) {
    failing_from_ = reads_ + after;
    failing_count_ = count;
  }

  // Makes reads of these bytes fail until their sector is erased.
  void make_unreadable(uint32_t offset, uint32_t size) {
    for (size_t at = offset; at < size_t{offset} + size; ++at) unreadable_.insert(at);
  }

  // Inverts the `bits` of one byte.
  void damage(uint32_t offset, uint8_t bits) { bytes().at(offset) ^= bits; }

  // Fills a sector with random bytes.
  void destroy(uint32_t sector) {
    for (uint32_t i = 0; i < geometry_.sector_size; ++i) damage(sector * geometry_.sector_size + i, dice_.byte());
  }

  // Returns the raw contents, which you may save, load or corrupt. Do not resize them.
  std::vector<uint8_t>& bytes() { return cells_.bytes(); }
  [[nodiscard]] const std::vector<uint8_t>& bytes() const { return cells_.bytes(); }

  [[nodiscard]] const FlashCounters& counters() const { return counters_; }
  [[nodiscard]] const std::vector<uint32_t>& erases_per_sector() const { return erases_; }

  // Describes the first call that broke the flash contract, or is empty. Such a call fails and changes nothing.
  [[nodiscard]] const std::string& misuse() const { return misuse_; }

 protected:
  bool can_read(uint32_t offset, size_t size) {
    if (!powered_) return false;
    if (!holds(offset, size)) return refuse("read outside the region", offset, size);
    ++counters_.reads;
    counters_.bytes_read += size;
    return reads_++ - failing_from_ >= failing_count_ && !dice_.chance(faults_.failed_reads);
  }

  [[nodiscard]] bool cells_are_blank(uint32_t offset, size_t size) const {
    return !is_unreadable(offset, size) && cells_.is_blank(offset, size);
  }

  bool is_whole_units(uint32_t offset, size_t size) {
    return (offset % geometry_.program_size == 0 && size % geometry_.program_size == 0) ||
           refuse("not whole program units", offset, size);
  }

  bool may_program(uint32_t offset, const void* data, size_t size) {
    if (!holds(offset, size)) return refuse("program outside the region", offset, size);
    if (size == 0 || size > max_program_size) return refuse("program of no bytes, or too many", offset, size);
    if (reinterpret_cast<uintptr_t>(data) % 8 != 0) return refuse("program from an unaligned buffer", offset, size);
    if (!is_whole_units(offset, size)) return false;
    return cells_are_blank(offset, size) || refuse("program of units that are not blank", offset, size);
  }

 private:
  [[nodiscard]] bool holds(size_t offset, size_t size) const {
    return offset <= bytes().size() && size <= bytes().size() - offset;
  }

  [[nodiscard]] bool is_unreadable(size_t offset, size_t size) const {
    if (unreadable_.empty()) return false;
    const auto first = unreadable_.lower_bound(offset);
    return first != unreadable_.end() && *first < offset + size;
  }

  [[nodiscard]] bool is_worn(uint32_t sector) const {
    return faults_.endurance != 0 && erases_[sector] > faults_.endurance;
  }

  [[nodiscard]] Wobble wobble() const {
    if (powered_ || !faults_.unstable_cells) return Wobble::none;
    return faults_.vanishing_writes ? Wobble::all : Wobble::some;
  }

  bool is_cut_now() {
    powered_ = counters_.operations() != cut_at_;
    return !powered_;
  }

  void fault_torn_units(uint32_t offset, const uint8_t* data, size_t size) {
    const uint32_t unit = geometry_.program_size;
    for (uint32_t done = 0; done < size; done += unit) {
      const bool is_whole = std::memcmp(bytes().data() + offset + done, data + done, unit) == 0;
      if (!is_whole && !cells_.is_blank(offset + done, unit)) make_unreadable(offset + done, unit);
    }
  }

  bool refuse(const char* what, size_t at, size_t size) {
    if (misuse_.empty()) misuse_ = std::string(what) + ": " + std::to_string(size) + " at " + std::to_string(at);
    return false;
  }

  FlashGeometry geometry_;
  FlashCells cells_;
  std::vector<uint32_t> erases_;
  std::set<size_t> unreadable_;
  Dice dice_;
  FlashFaults faults_;
  FlashCounters counters_;
  std::string misuse_;
  uint64_t cut_at_ = 0;
  uint64_t reads_ = 0;
  uint64_t failing_from_ = 0;
  uint64_t failing_count_ = 0;
  bool powered_ = true;
};

}  // namespace larder::testing
