// A StrictFlash behind a block cipher, as on an ESP32: blank flash reads as garbage, and one bad bit garbles 16 bytes.
#pragma once

#include <array>

#include "strict_flash.hpp"

namespace larder::testing {

// The program unit must be 16 bytes or more. bytes(), damage() and the rest act on the ciphertext.
class EncryptedFlash : public StrictFlash {
 public:
  using StrictFlash::StrictFlash;

  bool read(uint32_t offset, void* out, size_t size) {
    const size_t skip = offset % block_size;
    const auto first = static_cast<uint32_t>(offset - skip);
    std::vector<uint8_t> blocks((skip + size + block_size - 1) / block_size * block_size);
    if (!StrictFlash::read(first, blocks.data(), blocks.size())) return false;
    scramble(first, blocks.data(), blocks.size());
    std::copy_n(blocks.data() + skip, size, static_cast<uint8_t*>(out));
    return true;
  }

  bool program(uint32_t offset, const void* data, size_t size) {
    if (!has_power() || !may_program(offset, data, size)) return false;
    alignas(8) std::array<uint8_t, max_program_size> blocks{};
    std::memcpy(blocks.data(), data, size);
    scramble(offset, blocks.data(), size);
    return StrictFlash::program(offset, blocks.data(), size);
  }

  // Encrypts the contents, as an ESP32's bootloader does at the first boot. Blank bytes then read as erased, but
  // is_blank() is false for them.
  void encrypt_in_place() { scramble(0, bytes().data(), bytes().size()); }

  bool is_blank(uint32_t offset, size_t size) {
    return can_read(offset, size) && is_whole_units(offset, size) && cells_are_blank(offset, size);
  }

 private:
  static constexpr size_t block_size = 16;

  // Three Feistel rounds, keyed by the address alone and so their own inverse. It hides nothing.
  static void scramble(uint32_t offset, uint8_t* bytes, size_t size) {
    for (size_t at = 0; at + block_size <= size; at += block_size) {
      std::array<uint64_t, 2> halves{};
      std::memcpy(halves.data(), bytes + at, block_size);
      for (size_t round = 0; round < 3; ++round) halves[round % 2] ^= Dice(halves[1 - round % 2] + offset + at).next();
      std::memcpy(bytes + at, halves.data(), block_size);
    }
  }
};

}  // namespace larder::testing
