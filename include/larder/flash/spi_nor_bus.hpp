// The commands that every serial NOR chip has, over the firmware's one SPI call: its id, its status, and waiting.
#pragma once

#include "../detail/bytes.hpp"
#include "yield.hpp"

namespace larder {

// Your function selects the chip, sends `out_size` bytes, receives `in_size` bytes, and deselects it. It returns false
// if the bus failed. It gets at most 69 bytes to send and 0 to 64 to receive, at any alignment.
using SpiTransfer = bool (*)(void* context, const uint8_t* out, size_t out_size, uint8_t* in, size_t in_size);

namespace detail {

// A chip's JEDEC id. All zeros if no chip answers.
struct SpiNorId {
  enum Maker : uint8_t {
    atmel = 0x1F,
    micron = 0x20,
    issi = 0x9D,
    sst = 0xBF,
    macronix = 0xC2,
    gigadevice = 0xC8,
    winbond = 0xEF
  };

  uint8_t maker;
  uint8_t family;
  uint8_t code;

  bool is_known() const { return maker != 0; }
  bool operator==(const SpiNorId& other) const {
    return maker == other.maker && family == other.family && code == other.code;
  }

  bool is_at25df() const { return maker == atmel && family >= 0x43 && family <= 0x48; }
  bool is_sst26() const { return maker == sst && family == 0x26; }
  bool is_w25q() const { return maker == winbond && family >= 0x40 && family <= 0x80; }
  bool is_gd25q() const { return maker == gigadevice && family == 0x40; }
  bool is_n25q() const { return maker == micron && (family == 0xBA || family == 0xBB); }  // or an MT25Q
};

class SpiNorBus {
 public:
  static constexpr uint8_t no_answer = 0xFF;

  SpiNorBus(SpiTransfer transfer, void* context) : transfer_(transfer), context_(context) {}

  bool exchange(const uint8_t* out, size_t out_size, uint8_t* in = nullptr, size_t in_size = 0) const {
    yield_if_due();
    return transfer_(context_, out, out_size, in, in_size);
  }

  bool ask(uint8_t opcode, uint8_t* in = nullptr, size_t in_size = 0) const {
    return exchange(&opcode, 1, in, in_size);
  }

  uint8_t read_register(uint8_t opcode) const {
    uint8_t bits = 0;
    return ask(opcode, &bits, 1) ? bits : uint8_t{no_answer};
  }

  uint8_t status() const { return read_register(read_status); }

  SpiNorId read_id() const {
    uint8_t id[3] = {};
    return ask(read_jedec_id, id, 3) && id[0] != 0 && id[0] != 0xFF ? SpiNorId{id[0], id[1], id[2]} : SpiNorId();
  }

  bool enable_writing() const { return ask(write_enable); }
  bool disable_writing() const { return ask(write_disable); }
  bool is_writing_enabled() const { return (status() & (busy_bit | write_enabled_bit)) == write_enabled_bit; }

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

  // Wakes the chip, and lets it finish what it began before a reset.
  SpiNorId wake() {
    SpiNorId id = SpiNorId();
    const bool has_bus = ask(release_power_down);
    for (uint32_t polls = 0; has_bus && !id.is_known() && polls < most_wake_polls; ++polls) {
      if (wait_until_idle()) id = read_id();
    }
    return id;
  }

 private:
  enum Opcode : uint8_t {
    write_disable = 0x04,
    read_status = 0x05,
    write_enable = 0x06,
    read_jedec_id = 0x9F,
    release_power_down = 0xAB,
  };

  static constexpr uint8_t busy_bit = 1;
  static constexpr uint8_t write_enabled_bit = 2;

  // The driver has no clock, so it counts transfers. At 133 MHz these last 0.5 s and 60 us: longer than a W25Q's
  // slowest erase, and than a chip takes to wake.
  static constexpr uint32_t most_busy_polls = uint32_t{1} << 22;
  static constexpr uint32_t most_wake_polls = 500;

  SpiTransfer transfer_;
  void* context_;
  bool is_stuck_ = false;
};

}  // namespace detail
}  // namespace larder
