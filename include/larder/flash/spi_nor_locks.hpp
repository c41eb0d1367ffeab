// A serial NOR chip's write protection: whether it covers a region, and undoing the kind that comes with each power-up.
//
// A protected chip ignores a write without a word. Protection that someone has set, perhaps for a bootloader, stays.
#pragma once

#include "spi_nor_bus.hpp"

namespace larder {
namespace detail {

class SpiNorLocks {
 public:
  SpiNorLocks(SpiNorBus& bus, SpiNorId id, uint32_t chip_size) : bus_(bus), id_(id), size_(chip_size) {}

  // True only if the chip's registers leave no doubt that some byte from `begin` up to `end` is protected.
  bool cover(uint32_t begin, uint32_t end) const {
    if (has_lock_bits()) return lock_bits_cover(begin, end);
    const uint8_t status = bus_.status();
    if (status == SpiNorBus::no_answer) return false;
    if (id_.is_at25df()) return (status & 0x0C) == 0x0C || ((status & 0x0C) != 0 && end - begin == size_);
    if (id_.is_w25q() || id_.is_gd25q()) return winbond_covers(status, begin, end);
    const uint32_t bits = status >> 2 & 7;
    if (id_.is_n25q()) return reaches(span(bits | (status >> 3 & 8)), (status & 0x20) != 0, begin, end);
    // Other makers keep elsewhere which end is protected.
    const bool has_four_bits = id_.maker == SpiNorId::macronix || id_.maker == SpiNorId::issi;
    const uint32_t length = span(has_four_bits ? status >> 2 & 15 : bits);
    return reaches(length, true, begin, end) && reaches(length, false, begin, end);
  }

  // Whether this kind of chip can lock itself at power-up. A W25Q does if its WPS bit is set.
  bool come_with_power() const { return id_.is_at25df() || id_.is_sst26() || id_.is_w25q(); }

  // Undoes that, for the whole chip.
  void open() {
    if (id_.is_at25df() || (id_.is_sst26() && !has_lock_bits())) {
      const uint8_t clear[] = {write_status, 0};
      const bool is_meant = (bus_.status() & 0x80) != 0;  // the locks are locked, which no power-up does
      if (!is_meant) send(clear, sizeof clear);
    } else if (come_with_power()) {
      const uint8_t opcode = unlock_all_blocks;
      send(&opcode, 1);
    }
  }

 private:
  enum Opcode : uint8_t { write_status = 0x01, read_status_2 = 0x35, read_lock_bits = 0x72, unlock_all_blocks = 0x98 };

  static constexpr uint32_t block_size = 0x10000;

  void send(const uint8_t* command, size_t size) {
    if (bus_.enable_writing() && bus_.exchange(command, size) && bus_.wait_until_idle()) bus_.disable_writing();
  }

  // The bytes that the status register's BP bits protect. Each step doubles them.
  uint32_t span(uint32_t bits, uint32_t least = block_size) const {
    return bits == 0 ? 0 : smaller(least << (bits - 1), size_);
  }

  bool reaches(uint32_t length, bool from_bottom, uint32_t begin, uint32_t end) const {
    return from_bottom ? begin < length : end > size_ - length;
  }

  // Up to 16 MiB the status has SEC, TB and three BP bits, and above that TB and four. CMP swaps the two parts.
  bool winbond_covers(uint8_t status, uint32_t begin, uint32_t end) const {
    const bool is_large = size_ > uint32_t{1} << 24;
    const uint32_t bits = status >> 2 & (is_large ? 15 : 7);
    const bool from_bottom = (status & (is_large ? 0x40 : 0x20)) != 0;
    uint32_t length = span(bits, is_large ? uint32_t{block_size} : larger(size_ / 64, uint32_t{block_size}));
    if (!is_large && (status & 0x40) != 0 && bits != 7) length = smaller<uint32_t>(span(bits, 4096), 0x8000);
    const uint8_t second = bus_.read_register(read_status_2);
    const bool is_swapped = second != SpiNorBus::no_answer && (second & 0x40) != 0;
    return reaches(is_swapped ? size_ - length : length, from_bottom != is_swapped, begin, end);
  }

  // An SST26 of the B series has a bit for each block. The A series has BP bits.
  bool has_lock_bits() const { return id_.is_sst26() && id_.code >= 0x40; }

  // From the lowest bit: the blocks of 64 KiB, a block of 32 KiB at each end, and a pair for each of the eight blocks
  // of 8 KiB outside those. The highest byte comes first.
  bool lock_bits_cover(uint32_t begin, uint32_t end) const {
    uint8_t bytes[18] = {};
    const uint32_t blocks = size_ / block_size;
    const size_t count = static_cast<size_t>(blocks) / 8 + 2;
    if (count > sizeof bytes || !bus_.ask(read_lock_bits, bytes, count) || bytes[0] == SpiNorBus::no_answer)
      return false;
    for (uint32_t at = begin; at < end; at += 4096) {
      const bool is_top = at >= size_ / 2;
      const uint32_t from_end = is_top ? size_ - 1 - at : at;
      uint32_t bit = at / block_size - 1;
      if (from_end < block_size) bit = blocks - (is_top ? 1 : 2);
      if (from_end < block_size / 2) bit = blocks + at % block_size / 0x2000 * 2;
      if ((bytes[count - 1 - bit / 8] >> bit % 8 & 1) != 0) return true;
    }
    return false;
  }

  SpiNorBus& bus_;
  SpiNorId id_;
  uint32_t size_;
};

}  // namespace detail
}  // namespace larder
