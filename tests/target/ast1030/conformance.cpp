// Firmware that checks the SPI NOR driver on the chip's last sectors, and says how large it found the chip to be.
#include <larder/flash/spi_nor_flash.hpp>
#include <larder/testing/flash_conformance.hpp>

#include "spi.hpp"

namespace {

constexpr uint32_t checked_size = 3 * 4096;

// An address that lost a high bit would land on one of these.
bool is_alone(larder::SpiNorFlash& whole, uint32_t address) {
  alignas(8) uint8_t byte = 0x5A;
  if (!whole.program(address, &byte, 1)) return false;
  for (uint32_t bit = 4096; bit < address; bit *= 2) {
    if (!whole.read(address ^ bit, &byte, 1) || byte != 0xFF) return false;
  }
  return whole.read(address, &byte, 1) && byte == 0x5A;
}

}  // namespace

void chip::on_timer() {}

void chip::run() {
  larder::SpiNorFlash whole(spi_transfer);
  const uint32_t size = whole.geometry().sector_count * 4096;
  larder::SpiNorFlash last(spi_transfer, nullptr, size - checked_size, checked_size);
  const char* fault = larder::testing::check_flash_driver(last);
  if (fault == nullptr && !is_alone(whole, size - 1)) fault = "two addresses name one byte";

  char text[] = "MiB=000";
  for (uint32_t left = size >> 20, digit = 6; digit > 3; left /= 10) text[digit--] = static_cast<char>('0' + left % 10);
  say(fault == nullptr ? "conforms" : "fault", fault == nullptr ? text : fault);
}
