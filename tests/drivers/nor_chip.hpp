// A double of a serial NOR chip: pages that wrap, a write latch, time spent busy, locks, and a four-byte mode.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <vector>

namespace larder::test {

class NorChip {
 public:
  NorChip(uint32_t size, uint8_t size_code) : id{0xEF, 0x40, size_code}, size_(size) {}

  static bool transfer(void* context, const uint8_t* out, size_t out_size, uint8_t* in, size_t in_size) {
    NorChip& chip = *static_cast<NorChip*>(context);
    ++chip.transfers;
    std::fill_n(in, in_size, chip.idle_level);
    if (chip.is_connected) chip.obey({out, out + out_size}, in, in_size);
    chip.after_command(out[0]);
    return out_size <= 69 && in_size <= 64;
  }

  // Gives it a table of parameters with these first two words. Revision 0 is the first edition of JESD216.
  void describe(uint32_t features, uint32_t density, uint8_t revision = 6) {
    table_ = {'S', 'F', 'D', 'P', revision, 1, 0, 0xFF, 0, revision, 1, 16, 0x80, 0, 0, 0xFF};
    table_.resize(0x80, 0xFF);
    for (const uint32_t word : {features, density}) {
      for (uint32_t shift = 0; shift < 32; shift += 8) table_.push_back(static_cast<uint8_t>(word >> shift));
    }
  }

  // What an SST26 or an AT25DF does at power-up, and a W25Q whose WPS bit is set.
  enum class Lock { none, sst26, at25df, w25q };

  void power_up() {
    is_locked = lock != Lock::none;
    is_enabled_ = is_in_four_byte_mode = false;
    top_address_byte = 0;
  }

  Lock lock = Lock::none;
  bool is_locked = false;
  bool is_lock_held = false;       // by the WP pin, with the status register's top bit
  std::vector<uint8_t> lock_bits;  // of an SST26 that is not wholly locked, the highest byte first
  uint8_t protection = 0;          // bits of the status register
  uint8_t second_status = 0;
  uint32_t protected_begin = 0;  // what those bits mean
  uint32_t protected_end = 0;

  bool has_wide_opcodes = true;
  bool is_in_four_byte_mode = false;
  uint8_t top_address_byte = 0;
  std::function<void(uint8_t opcode)> after_command = [](uint8_t /*opcode*/) {};

  std::array<uint8_t, 3> id;                              // maker, family and size
  std::map<uint32_t, std::array<uint8_t, 4096>> sectors;  // those that are not blank
  uint32_t busy_polls = 0;
  uint32_t transfers = 0;
  uint8_t idle_level = 0xFF;  // of the data line while the chip does not drive it
  bool is_connected = true;
  bool is_asleep = false;
  bool erases_4_kib = true;

 private:
  void obey(const std::vector<uint8_t>& out, uint8_t* in, size_t in_size) {
    if (is_asleep || waking_ > 0) {
      waking_ = is_asleep ? 20 : waking_ - 1;
      is_asleep = is_asleep && out[0] != 0xAB;
    } else if (out[0] == 0x05) {
      in[0] = static_cast<uint8_t>(lock_status() | (busy_polls > 0 ? 3 : is_enabled_ ? 2 : 0));
      if (busy_polls > 0) --busy_polls;
    } else if (busy_polls == 0) {
      obey_when_idle(out, in, in_size);
    }
  }

  void obey_when_idle(const std::vector<uint8_t>& out, uint8_t* in, size_t in_size) {
    const uint8_t opcode = out[0];
    const bool is_wide = has_wide_opcodes && size_ > 1U << 24 && (opcode == 0x12 || opcode == 0x13 || opcode == 0x21);
    const size_t head = is_wide || (is_in_four_byte_mode && opcode != 0x5A) ? 5 : 4;
    const uint32_t address = take_address(out, head);

    switch (is_wide ? (opcode == 0x21 ? 0x20 : opcode - 0x10) : opcode) {
      case 0x06:
        is_enabled_ = true;
        break;
      case 0x9F:
        std::copy_n(id.begin(), 3, in);
        break;
      case 0x5A:
        if (out.size() == 5 && address + in_size <= table_.size()) std::copy_n(&table_[address], in_size, in);
        break;
      case 0x03:
        for (uint32_t i = 0; i < in_size; ++i) in[i] = peek(address + i);
        break;
      case 0x02:
        if (!start_work(address, 3)) break;
        for (uint32_t i = 0; head + i < out.size(); ++i)
          cell((address & ~255U) | ((address + i) & 255)) &= out[head + i];
        break;
      case 0x20:
        if (erases_4_kib && out.size() == head && start_work(address, 30)) sectors.erase(address / 4096);
        break;
      default:
        obey_for_registers(out, in, in_size);
    }
  }

  uint32_t take_address(const std::vector<uint8_t>& out, size_t head) {
    uint32_t address = head == 4 && out[0] != 0x5A ? top_address_byte : 0;
    for (size_t i = 1; i < std::min(head, out.size()); ++i) address = (address << 8 | out[i]) % size_;
    if (is_in_four_byte_mode && out.size() >= 5) top_address_byte = static_cast<uint8_t>(address >> 24);
    return address;
  }

  void obey_for_registers(const std::vector<uint8_t>& out, uint8_t* in, size_t in_size) {
    const bool may_unlock = is_enabled_ && !is_lock_held;
    switch (out[0]) {
      case 0x01:
        if (may_unlock && lock == Lock::at25df && (out.at(1) & 0x3C) == 0) is_locked = false;
        if (may_unlock && lock == Lock::none) protected_end = protection = out.at(1);
        is_enabled_ = false;
        break;
      case 0x98:
        if (may_unlock && lock != Lock::at25df) is_locked = false;
        break;
      case 0x04:
        is_enabled_ = false;
        break;
      case 0x35:
        in[0] = second_status;
        break;
      case 0x72:
        for (size_t i = 0; lock == Lock::sst26 && i < in_size; ++i) in[i] = lock_byte(i);
        break;
      case 0xB7:
      case 0xE9:
        is_in_four_byte_mode = out[0] == 0xB7;
        break;
      case 0xC5:
        if (is_enabled_) top_address_byte = out.at(1);
        break;
      default:
        break;
    }
  }

  [[nodiscard]] uint8_t lock_byte(size_t index) const {
    if (is_locked) return index < 2 ? 0x55 : 0xFF;
    return index < lock_bits.size() ? lock_bits[index] : uint8_t{0};
  }

  [[nodiscard]] int lock_status() const {
    if (lock != Lock::at25df) return protection;
    return (is_lock_held ? 0x80 : 0x10) | (is_locked ? 0x0C : 0);
  }

  bool start_work(uint32_t address, uint32_t polls) {
    const bool is_protected = is_locked || (address >= protected_begin && address < protected_end);
    busy_polls = is_enabled_ && !is_protected ? polls : 0;
    is_enabled_ = false;
    return busy_polls != 0;
  }

  [[nodiscard]] uint8_t peek(uint32_t address) const {
    const auto sector = sectors.find(address / 4096);
    return sector == sectors.end() ? 0xFF : sector->second[address % 4096];
  }

  uint8_t& cell(uint32_t address) {
    const auto [sector, is_new] = sectors.try_emplace(address / 4096);
    if (is_new) sector->second.fill(0xFF);
    return sector->second[address % 4096];
  }

  uint32_t size_;
  std::vector<uint8_t> table_;
  uint32_t waking_ = 0;
  bool is_enabled_ = false;
};

}  // namespace larder::test
