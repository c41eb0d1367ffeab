// The micro:bit's journal: 16 KiB of its own flash.
#include <larder/flash/nrf_flash.hpp>

#include "../emulated/fuse.hpp"

namespace {

// The real driver, a word at a time. The emulator cannot tear a word, so the last one gets only some of its bits.
class FusedFlash : public larder::NrfFlash {
 public:
  explicit FusedFlash(Fuse& fuse) : NrfFlash(0x20000, 16 * 1024), fuse_(fuse) {}

  bool program(uint32_t offset, const void* data, size_t size) {
    for (uint32_t done = 0; done < size; done += 4) {
      if (!fuse_.ends_at(Fuse::flash_word)) continue;
      uint32_t torn = 0;
      memcpy(&torn, static_cast<const uint8_t*>(data) + done, sizeof torn);
      torn |= chip::noise();
      NrfFlash::program(offset, data, done);
      NrfFlash::program(offset + done, &torn, sizeof torn);
      chip::reset();
    }
    return NrfFlash::program(offset, data, size);
  }

 private:
  Fuse& fuse_;
};

}  // namespace

larder::FlashPort fused_flash(Fuse& fuse) {
  static FusedFlash flash(fuse);
  return larder::flash_port(flash);
}
