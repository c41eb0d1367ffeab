// Firmware that checks the nRF flash driver against the contract, and says how that went.
#include <larder/flash/nrf_flash.hpp>
#include <larder/testing/flash_conformance.hpp>

#include "../emulated/chip.hpp"

namespace {

const char* check_bounds(const larder::NrfFlash& flash) {
  const larder::NrfFlash misplaced[] = {
      {0, 4096}, {0x20200, 4096}, {0x20000, 4100}, {0x3F000, 8192}, {0xFFFFFC00, 2048}};
  alignas(8) uint8_t bytes[8] = {};
  for (const larder::NrfFlash& region : misplaced) {
    if (region.geometry().sector_count != 0 || region.erase(0) || region.program(0, bytes, 4)) return "a bad region";
  }
  const bool strays = flash.erase(8) || flash.program(8188, bytes, 8) || flash.read(8190, bytes, 4);
  return strays || flash.program(2, bytes, 4) ? "a call outside the region's words" : nullptr;
}

}  // namespace

void chip::on_timer() {}

void chip::run() {
  larder::NrfFlash flash(0x3E000, 8192);  // the chip's last pages
  const char* fault = larder::testing::check_flash_driver(flash);
  if (fault == nullptr) fault = check_bounds(flash);
  say("result", fault != nullptr ? fault : "conforms");
}
