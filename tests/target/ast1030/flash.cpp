// The AST1030's journal: four sectors of its SPI NOR chip, two on each side of the first 16 MiB's end.
#include <larder/flash/spi_nor_flash.hpp>

#include "../emulated/fuse.hpp"
#include "spi.hpp"

namespace {

// The emulator cannot tear a byte, so a program is cut short and its last byte gets only some of its bits.
bool fused_transfer(void* fuse, const uint8_t* out, size_t out_size, uint8_t* in, size_t in_size) {
  constexpr uint8_t page_program = 0x12;
  for (size_t word = 5; out[0] == page_program && word < out_size; word += 4) {
    if (!static_cast<Fuse*>(fuse)->ends_at(Fuse::flash_word)) continue;
    const size_t last = larder::detail::smaller<size_t>(word + chip::noise() % 4, out_size - 1);
    uint8_t torn[69];
    memcpy(torn, out, out_size);
    torn[last] |= static_cast<uint8_t>(chip::noise());
    spi_transfer(nullptr, torn, last + 1, nullptr, 0);
    chip::reset();
  }
  return spi_transfer(nullptr, out, out_size, in, in_size);
}

}  // namespace

larder::FlashPort fused_flash(Fuse& fuse) {
  static larder::SpiNorFlash flash(fused_transfer, &fuse, (16 << 20) - 2 * 4096, 4 * 4096);
  return larder::flash_port(flash);
}
