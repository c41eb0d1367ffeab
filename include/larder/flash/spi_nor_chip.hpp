// The commands of a serial NOR flash chip, such as a W25Q, over one SPI call. spi_nor_flash.hpp makes a driver of them.
#pragma once

#include <string.h>

#include "../detail/bytes.hpp"

namespace larder {

// Your function selects the chip, sends `out_size` bytes, receives `in_size` bytes, and deselects it. It returns false
// if the bus failed. It gets at most 69 bytes to send and 0 to 64 to receive, at any alignment.
using SpiTransfer = bool (*)(void* context, const uint8_t* out, size_t out_size, uint8_t* in, size_t in_size);

namespace detail {

class SpiNorChip {
 public:
  static constexpr uint32_t sector_size = 4096;
  static constexpr uint32_t chunk_size = 64;  // divides a page, so an aligned chunk never wraps inside one

  SpiNorChip(SpiTransfer transfer, void* context) : transfer_(transfer), context_(context) {}

  // Wakes the chip, and lets it finish what it began before a reset. Returns its size, or 0 if it is not usable.
  uint32_t identify() {
    const uint32_t id = wake();
    if (id != id_ || size_ == 0) size_ = id == 0 ? refuse(no_chip()) : read_size(id);
    id_ = id;
    return size_;
  }

  // Returns why identify() returned 0, or null if it found a usable chip.
  const char* refusal() const { return size_ == 0 ? refusal_ : nullptr; }

  // At most chunk_size bytes.
  bool read(uint32_t address, uint8_t* out, size_t size) {
    if (!is_ready_ && !recover()) return false;
    uint8_t command[5];
    if (!exchange(command, put_command(command, read_data, read_data_wide, address), out, size)) return false;
    // A chip that is absent, asleep or busy reads as all ones or all zeros, which must not pass for its contents.
    const bool is_flat = (out[0] == 0xFF || out[0] == 0) && memcmp(out, out + 1, size - 1) == 0;
    is_ready_ = !is_flat || read_id() == id_;
    return is_ready_;
  }

  // Within one aligned chunk.
  bool program(uint32_t address, const uint8_t* data, size_t size) {
    uint8_t command[5 + chunk_size];
    const size_t head = put_command(command, page_program, page_program_wide, address);
    memcpy(command + head, data, size);
    return change(command, head + size);
  }

  bool erase(uint32_t address) {
    uint8_t command[5];
    return change(command, put_command(command, sector_erase, sector_erase_wide, address));
  }

 private:
  enum Opcode : uint8_t {
    page_program = 0x02,
    read_data = 0x03,
    read_status = 0x05,
    write_enable = 0x06,
    page_program_wide = 0x12,
    read_data_wide = 0x13,
    sector_erase = 0x20,
    sector_erase_wide = 0x21,
    read_sfdp = 0x5A,
    read_jedec_id = 0x9F,
    release_power_down = 0xAB,
  };

  static constexpr uint8_t busy_bit = 1;
  static constexpr uint8_t write_enabled_bit = 2;
  static constexpr uint8_t no_answer = 0xFF;

  // The driver has no clock, so it counts transfers. At 133 MHz these last 0.5 s and 60 us: longer than a W25Q's
  // slowest erase, and than a chip takes to wake.
  static constexpr uint32_t most_busy_polls = uint32_t{1} << 22;
  static constexpr uint32_t most_wake_polls = 500;

  static const char* no_chip() { return "no chip answers on the SPI bus"; }

  uint32_t refuse(const char* why) {
    refusal_ = why;
    return 0;
  }

  bool exchange(const uint8_t* out, size_t out_size, uint8_t* in, size_t in_size) {
    const bool is_done = transfer_(context_, out, out_size, in, in_size);
    if (!is_done) is_ready_ = false;
    return is_done;
  }

  bool ask(uint8_t opcode, uint8_t* in = nullptr, size_t in_size = 0) { return exchange(&opcode, 1, in, in_size); }

  uint8_t status() {
    uint8_t bits = 0;
    return ask(read_status, &bits, 1) ? bits : uint8_t{no_answer};
  }

  // 0 if no chip answers.
  uint32_t read_id() {
    uint8_t id[4] = {};
    return ask(read_jedec_id, id, 3) && id[0] != 0 && id[0] != 0xFF ? load32(id) : 0;
  }

  // A chip that has timed out is asked only once, so that each later call fails quickly.
  bool wait_until_idle() {
    for (uint32_t polls = is_stuck_ ? 1 : most_busy_polls; polls > 0; --polls) {
      const uint8_t bits = status();
      if (bits == no_answer) return false;
      is_stuck_ = (bits & busy_bit) != 0;
      if (!is_stuck_) return true;
    }
    return false;
  }

  // Returns the chip's id, or 0.
  uint32_t wake() {
    uint32_t id = 0;
    const bool has_bus = ask(release_power_down);
    for (uint32_t polls = 0; has_bus && id == 0 && polls < most_wake_polls; ++polls) {
      if (wait_until_idle()) id = read_id();
    }
    is_ready_ = id != 0;
    return id;
  }

  bool recover() {
    is_ready_ = wake() == id_ && id_ != 0;
    return is_ready_;
  }

  bool enable_writing() {
    return ask(write_enable) && (status() & (busy_bit | write_enabled_bit)) == write_enabled_bit;
  }

  bool change(const uint8_t* command, size_t size) {
    const bool is_enabled = (is_ready_ && enable_writing()) || (recover() && enable_writing());
    is_ready_ = is_enabled && exchange(command, size, nullptr, 0) && wait_until_idle();
    return is_ready_;
  }

  // Above 16 MiB an address has four bytes. The opcodes that always take four are used, rather than the chip's
  // four-byte mode: a chip that lost power by itself would leave that mode, and then write in the wrong place.
  size_t put_command(uint8_t* command, Opcode narrow, Opcode wide, uint32_t address) const {
    const size_t width = size_ > uint32_t{1} << 24 ? 4 : 3;
    command[0] = width == 4 ? wide : narrow;
    for (size_t i = width; i > 0; --i, address >>= 8) command[i] = static_cast<uint8_t>(address);
    return 1 + width;
  }

  bool read_table(uint32_t address, uint8_t* out, size_t size) {
    const uint8_t command[] = {read_sfdp, static_cast<uint8_t>(address >> 16), static_cast<uint8_t>(address >> 8),
                               static_cast<uint8_t>(address), 0};
    return exchange(command, sizeof command, out, size);
  }

  // From the chip's table of parameters (SFDP, JESD216), or from its id if it has none.
  uint32_t read_size(uint32_t id) {
    uint8_t bytes[16];
    if (!read_table(0, bytes, 16)) return refuse(no_chip());
    if (memcmp(bytes, "SFDP", 4) != 0) {
      const uint32_t size = is_known_to_erase_4_kib(id) ? size_by_code(id >> 16) : 0;
      return size != 0 ? size : refuse("the chip has no SFDP table, and is not one that is known to erase 4 KiB");
    }
    if (!read_table(load32(bytes + 12), bytes, 8)) return refuse(no_chip());
    const bool erases_4_kib = (bytes[0] & 3) == 1 && bytes[1] == sector_erase;
    if (!erases_4_kib) return refuse("the chip cannot erase 4 KiB at a time");
    const uint32_t size = size_by_density(load32(bytes + 4));
    return size != 0 ? size : refuse("the chip's SFDP table gives no usable size");
  }

  // A chip such as the M25P80 ignores the 4 KiB erase. On blank flash that looks like success, so the fault would show
  // only when the journal reuses a sector. A trial erase could destroy data, so the id has to tell.
  static bool is_known_to_erase_4_kib(uint32_t id) {
    const uint32_t maker = id & 0xFF;
    const uint32_t family = id >> 8 & 0xFF;
    const bool is_w25x_or_w25q = maker == 0xEF && family >= 0x30 && family <= 0x80;
    const bool is_gd25q = maker == 0xC8 && family == 0x40;
    const bool is_is25lp_or_is25wp = maker == 0x9D && (family == 0x60 || family == 0x70);
    const bool is_n25q_or_mt25q_from_32_mib = maker == 0x20 && (family == 0xBA || family == 0xBB) && id >> 16 >= 0x19;
    return is_w25x_or_w25q || is_gd25q || is_is25lp_or_is25wp || is_n25q_or_mt25q_from_32_mib;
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

  SpiTransfer transfer_;
  void* context_;
  const char* refusal_ = nullptr;
  uint32_t id_ = 0;
  uint32_t size_ = 0;
  bool is_ready_ = false;  // the last call left it awake and idle
  bool is_stuck_ = false;
};

}  // namespace detail
}  // namespace larder
