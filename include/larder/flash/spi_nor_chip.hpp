// Identifies, reads, programs and erases a serial NOR chip, such as a W25Q. spi_nor_flash.hpp makes a driver of it.
#pragma once

#include <string.h>

#include "spi_nor_locks.hpp"

namespace larder {
namespace detail {

class SpiNorChip {
 public:
  static constexpr uint32_t sector_size = 4096;
  static constexpr uint32_t chunk_size = 64;  // divides a page, so an aligned chunk never wraps inside one

  SpiNorChip(SpiTransfer transfer, void* context) : bus_(transfer, context) {}

  // Wakes the chip, and lets it finish what it began before a reset. Returns its size, or 0 if it is not usable.
  uint32_t identify() {
    const SpiNorId id = bus_.wake();
    const bool is_same = id == id_ && size_ != 0;
    id_ = id;
    is_ready_ = id.is_known();
    if (!is_same) size_ = is_ready_ ? read_size() : refuse(no_chip());
    return size_;
  }

  // Returns why identify() returned 0, or null if it found a usable chip.
  const char* refusal() const { return size_ == 0 ? refusal_ : nullptr; }

  // Opens the locks that came with power-up, if they cover these addresses. False if some stay protected.
  bool unlock(uint32_t begin, uint32_t end) {
    if (!locks().cover(begin, end)) return true;
    locks().open();
    return !locks().cover(begin, end);
  }

  // Whether the chip took the last program or erase, and then did not do it.
  bool has_ignored_write() const { return has_ignored_write_; }

  // At most chunk_size bytes.
  bool read(uint32_t address, uint8_t* out, size_t size) {
    if (!is_ready_ && !recover()) return false;
    uint8_t command[5];
    is_ready_ = enter_wide_mode() &&
                bus_.exchange(command, put_command(command, read_data, read_data_wide, address), out, size) &&
                leave_wide_mode(address);
    // A chip that is absent, asleep or busy reads as all ones or all zeros, which must not pass for its contents.
    if (is_ready_ && (is_all(0xFF, out, size) || is_all(0, out, size))) is_ready_ = bus_.read_id() == id_;
    return is_ready_;
  }

  // Within one aligned chunk.
  bool program(uint32_t address, const uint8_t* data, size_t size) {
    return change_unlocked([&] {
      uint8_t bytes[5 + chunk_size];
      const size_t head = put_command(bytes, page_program, page_program_wide, address);
      memcpy(bytes + head, data, size);
      if (!change(address, bytes, head + size) || !read(address, bytes, size)) return failed;
      return is_all(0xFF, bytes, size) && !is_all(0xFF, data, size) ? ignored : done;
    });
  }

  bool erase(uint32_t address) {
    // A half-erased sector may read blank, and then would not show that its erase was ignored.
    if (locks().come_with_power()) unlock(address, address + sector_size);
    return change_unlocked([&] {
      uint8_t bytes[chunk_size];
      if (!change(address, bytes, put_command(bytes, sector_erase, sector_erase_wide, address))) return failed;
      for (uint32_t at = 0; at < sector_size; at += chunk_size) {
        if (!read(address + at, bytes, chunk_size)) return failed;
        if (!is_all(0xFF, bytes, chunk_size)) return ignored;
      }
      return done;
    });
  }

 private:
  enum Opcode : uint8_t {
    page_program = 0x02,
    read_data = 0x03,
    page_program_wide = 0x12,
    read_data_wide = 0x13,
    sector_erase = 0x20,
    sector_erase_wide = 0x21,
    read_sfdp = 0x5A,
    enter_four_byte_mode = 0xB7,
    write_top_address_byte = 0xC5,
    leave_four_byte_mode = 0xE9,
  };

  enum Outcome : uint8_t { failed, ignored, done };

  static constexpr uint32_t most_narrow_size = uint32_t{1} << 24;

  static const char* no_chip() { return "no chip answers on the SPI bus"; }

  static bool is_all(uint8_t value, const uint8_t* bytes, size_t size) {
    return bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0;
  }

  uint32_t refuse(const char* why) {
    refusal_ = why;
    return 0;
  }

  SpiNorLocks locks() { return SpiNorLocks(bus_, id_, size_); }

  bool recover() {
    is_ready_ = bus_.wake() == id_ && id_.is_known();
    return is_ready_;
  }

  // Firmware may switch the chip off between calls, and it then locks itself again.
  template <class Attempt>
  bool change_unlocked(Attempt attempt) {
    Outcome outcome = failed;
    for (bool may_retry = locks().come_with_power(); (outcome = attempt()) == ignored && may_retry; may_retry = false)
      locks().open();
    has_ignored_write_ = outcome == ignored;
    return outcome == done;
  }

  // In this order, a chip that loses power and so leaves its four-byte mode is no longer enabled, and writes nothing.
  bool enable_writing() { return bus_.enable_writing() && enter_wide_mode() && bus_.is_writing_enabled(); }

  bool change(uint32_t address, const uint8_t* command, size_t size) {
    const bool is_enabled = (is_ready_ && enable_writing()) || (recover() && enable_writing());
    is_ready_ = is_enabled && bus_.exchange(command, size) && bus_.wait_until_idle() && leave_wide_mode(address);
    return is_ready_;
  }

  // Above 16 MiB an address has four bytes. Most chips have opcodes for that. The early ones have only a mode, which is
  // entered for each command: the chip may have lost power since the last, and a bootloader expects three bytes.
  size_t put_command(uint8_t* command, Opcode narrow, Opcode wide, uint32_t address) const {
    const size_t width = size_ > most_narrow_size ? 4 : 3;
    command[0] = width == 4 && !needs_mode_ ? wide : narrow;
    for (size_t i = width; i > 0; --i, address >>= 8) command[i] = static_cast<uint8_t>(address);
    return 1 + width;
  }

  bool enter_wide_mode() { return !needs_mode_ || bus_.ask(enter_four_byte_mode); }

  // A W25Q256FV keeps the last address's top byte, and would put it before each address of three bytes.
  bool leave_wide_mode(uint32_t address) {
    if (!needs_mode_) return true;
    const uint8_t clear[] = {write_top_address_byte, 0};
    return bus_.ask(leave_four_byte_mode) &&
           (address < most_narrow_size || !id_.is_w25q() ||
            (bus_.enable_writing() && bus_.exchange(clear, sizeof clear) && bus_.disable_writing()));
  }

  bool read_table(uint32_t address, uint8_t* out, size_t size) {
    const uint8_t command[] = {read_sfdp, static_cast<uint8_t>(address >> 16), static_cast<uint8_t>(address >> 8),
                               static_cast<uint8_t>(address), 0};
    return bus_.exchange(command, sizeof command, out, size);
  }

  // From the chip's table of parameters (SFDP, JESD216), or from its id if it has none.
  uint32_t read_size() {
    uint8_t bytes[16];
    if (!read_table(0, bytes, 16)) return refuse(no_chip());
    const bool has_table = memcmp(bytes, "SFDP", 4) == 0;
    // The W25Q256FV and MX25L25635E share their ids with later chips, which have the mode too. Their tables are older.
    const bool is_early = !has_table || bytes[9] < 5;
    needs_mode_ = is_early && id_.code == 0x19 && (id_.is_w25q() || id_.maker == SpiNorId::macronix);
    if (!has_table) {
      const uint32_t size = size_by_id();
      return size != 0 ? size : refuse("the chip has no SFDP table, and is not one that is known to erase 4 KiB");
    }
    if (!read_table(load32(bytes + 12), bytes, 8)) return refuse(no_chip());
    const bool erases_4_kib = (bytes[0] & 3) == 1 && bytes[1] == sector_erase;
    if (!erases_4_kib) return refuse("the chip cannot erase 4 KiB at a time");
    const uint32_t size = size_by_density(load32(bytes + 4));
    return size != 0 ? size : refuse("the chip's SFDP table gives no usable size");
  }

  // 0 unless the chip is known to erase 4 KiB. One such as the M25P80 ignores that erase. On blank flash that looks
  // like success, so the fault would show only when the journal reuses a sector. A trial erase could destroy data.
  uint32_t size_by_id() const {
    if (id_.is_at25df()) return uint32_t{0x8000} << (id_.family & 15);
    if (id_.is_sst26() && id_.code >= 0x41 && id_.code <= 0x43) return uint32_t{1} << (20 + (id_.code & 15));
    const bool is_w25x = id_.maker == SpiNorId::winbond && id_.family == 0x30;
    const bool is_is25lp_or_is25wp = id_.maker == SpiNorId::issi && (id_.family == 0x60 || id_.family == 0x70);
    const bool is_known =
        is_w25x || id_.is_w25q() || id_.is_gd25q() || is_is25lp_or_is25wp || (id_.is_n25q() && id_.code >= 0x19);
    return is_known ? size_by_code(id_.code) : 0;
  }

  // The density is the highest bit's number, or with its top bit set, the number of bits as a power of two.
  static uint32_t size_by_density(uint32_t density) {
    if (density >> 31 == 0) return (density + 1) / 8;
    const uint32_t power = (density & 0x7FFFFFFF) - 3;
    return power < 32 ? uint32_t{1} << power : 0;
  }

  // The id's last byte is a power of two. Winbond and Micron go on from 0x19 to 0x20, as if it were decimal.
  static uint32_t size_by_code(uint32_t code) {
    if (code >= 0x10 && code <= 0x1C) return uint32_t{1} << code;
    return code >= 0x20 && code <= 0x22 ? uint32_t{1} << (code - 6) : 0;
  }

  SpiNorBus bus_;
  const char* refusal_ = nullptr;
  uint32_t size_ = 0;
  SpiNorId id_ = SpiNorId();
  bool is_ready_ = false;  // the last call left it awake and idle
  bool needs_mode_ = false;
  bool has_ignored_write_ = false;
};

}  // namespace detail
}  // namespace larder
