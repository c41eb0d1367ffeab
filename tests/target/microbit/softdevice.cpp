// Firmware with a double of a SoftDevice: its information block, and its answer to whether it is enabled.
// The emulator does not fault as the real one does, so the test looks at what was written.
#include <larder/flash/nrf_flash.hpp>
#include <larder/larder.hpp>

#include "../emulated/chip.hpp"

namespace {

// It starts after the 4 KiB of the boot record.
struct alignas(0x1000) SoftDevice {
  uint8_t code[0x2000];
  uint32_t info_size;
  uint32_t magic;
  uint32_t end;
};
[[gnu::section(".softdevice"), gnu::used]] const SoftDevice softdevice = {{}, 0x10, 0x51B1E5DB, 0x4000};

volatile uint8_t is_enabled = 0;

struct Ports {
  static larder::LinkState poll(larder::Inbox& /*inbox*/) { return larder::LinkState::down; }
  static bool subscribe(const char* /*filter*/) { return false; }
  static bool publish(const larder::Message& /*message*/) { return false; }
  static uint32_t tick_ms() { return chip::micros() / 1000; }
  static uint32_t entropy() { return chip::noise(); }
};

constexpr uint32_t region_size = 8192;
larder::NrfFlash flash(0x3E000, region_size);
Ports ports;
char buffer[512];
larder::Node<> node(flash, ports, ports, buffer);

uint32_t region_checksum() {
  uint32_t crc = 0;
  for (uint32_t at = 0, word = 0; at < region_size && flash.read(at, &word, sizeof word); at += 4)
    crc = larder::detail::crc32(crc, &word, sizeof word);
  return crc;
}

const char* first_fault() {
  const larder::Config config("probe");
  for (uint32_t sector = 0; sector < flash.geometry().sector_count; ++sector) {
    if (!flash.erase(sector)) return "no erase while it is disabled";
  }
  const uint32_t blank = region_checksum();
  is_enabled = 1;
  if (node.begin(config) != larder::Status::flash_error || region_checksum() != blank) return "begin was not refused";

  is_enabled = 0;
  if (!node.begin(config) || !node.append_json("{}")) return "no journal while it is disabled";
  const uint32_t written = region_checksum();
  is_enabled = 1;
  for (int i = 0; i < 20; ++i) {
    if (node.append_json("{}") != larder::Status::flash_error) return "append was not refused";
    node.poll();
  }
  if (flash.erase(0) || region_checksum() != written) return "a write while it is enabled";

  is_enabled = 0;
  __asm__ volatile("cpsid i");
  const bool erased = flash.erase(0);
  __asm__ volatile("cpsie i");
  if (erased) return "a write without asking";
  return node.append_json("{}") && node.pending() >= 2 ? nullptr : "no append once it is disabled again";
}

}  // namespace

// `frame` is what the core has pushed: r0 comes first, and the return address seventh.
extern "C" [[gnu::used]] void answer_supervisor_call(uint8_t** frame) {
  if (frame[6][-2] != 0x12) chip::on_fault();
  *frame[0] = is_enabled;
  frame[0] = nullptr;  // NRF_SUCCESS
}

extern "C" [[gnu::naked]] void on_supervisor_call() {
  __asm__ volatile("mov r0, sp\n\tpush {r4, lr}\n\tbl answer_supervisor_call\n\tpop {r4, pc}");
}

void chip::on_timer() {}

void chip::run() {
  const char* const fault = first_fault();
  say("result", fault != nullptr ? fault : "refused");
}
