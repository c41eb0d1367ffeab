// The ESP32's driver and boards, over ESP-IDF's calls as its source defines them.
#include <larder/board/arduino.hpp>
#include <larder/board/esp32.hpp>
#include <larder/flash/esp32_flash.hpp>
#include <larder/testing/encrypted_flash.hpp>
#include <optional>

#include "driver_checks.hpp"

namespace {

constexpr uint32_t esp32_sector = 4096;

// One partition. Encrypted, it takes rows of 32 bytes: a write of 16 would program its neighbour a second time.
struct Esp32Chip {
  explicit Esp32Chip(bool encrypted) : cells({esp32_sector, 4, encrypted ? uint16_t{32} : uint16_t{1}, 0xFF}) {
    entry.encrypted = encrypted;
  }

  larder::testing::StrictFlash& raw() { return cells; }

  larder::testing::EncryptedFlash cells;
  esp_partition_t entry{
      ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_DATA_UNDEFINED, 0x290000, 4 * esp32_sector, "larder", false};
  uint64_t rtc_us = 0;
  uint32_t random = 0;
  uint8_t mac_end = 0;
  esp_reset_reason_t reset_reason = ESP_RST_POWERON;
};

std::optional<Esp32Chip> esp32;

esp_err_t esp_result(bool succeeded) { return succeeded ? ESP_OK : ESP_FAIL; }

}  // namespace

const esp_partition_t* esp_partition_find_first(esp_partition_type_t type, esp_partition_subtype_t subtype,
                                                const char* label) {
  const esp_partition_t& entry = esp32.value().entry;
  const bool matches = (type == ESP_PARTITION_TYPE_ANY || type == entry.type) &&
                       (subtype == ESP_PARTITION_SUBTYPE_ANY || subtype == entry.subtype) &&
                       (label == nullptr || std::string(label) == entry.label);
  return matches ? &entry : nullptr;
}

esp_err_t esp_partition_read_raw(const esp_partition_t* /*partition*/, size_t offset, void* out, size_t size) {
  return esp_result(esp32->raw().read(static_cast<uint32_t>(offset), out, size));
}

esp_err_t esp_partition_read(const esp_partition_t* partition, size_t offset, void* out, size_t size) {
  if (!partition->encrypted) return esp_partition_read_raw(partition, offset, out, size);
  return esp_result(esp32->cells.read(static_cast<uint32_t>(offset), out, size));
}

esp_err_t esp_partition_write(const esp_partition_t* partition, size_t offset, const void* data, size_t size) {
  const auto at = static_cast<uint32_t>(offset);
  return esp_result(partition->encrypted ? esp32->cells.program(at, data, size) : esp32->raw().program(at, data, size));
}

esp_err_t esp_partition_erase_range(const esp_partition_t* /*partition*/, size_t offset, size_t size) {
  if ((offset | size) % esp32_sector != 0) return ESP_ERR_INVALID_ARG;
  for (size_t at = offset; at < offset + size; at += esp32_sector) {
    if (!esp32->cells.erase(static_cast<uint32_t>(at / esp32_sector))) return ESP_FAIL;
  }
  return ESP_OK;
}

// As a chip with 802.15.4 does.
esp_err_t esp_efuse_mac_get_default(uint8_t* mac) {
  std::fill_n(mac, 8, esp32->mac_end);
  return ESP_OK;
}

uint64_t esp_rtc_get_time_us() { return esp32->rtc_us; }
uint32_t esp_random() { return esp32->random; }
esp_reset_reason_t esp_reset_reason() { return esp32->reset_reason; }

namespace larder::test {

TEST_CASE("the ESP32 driver conforms on a plain and on an encrypted partition") {
  esp32.reset();
  Esp32Flash flash;  // as a global is made: before there is a partition table to ask
  esp32.emplace(GENERATE(false, true));
  CHECK(conformance_of(flash) == "conforms");
  CHECK(esp32->cells.misuse().empty());
}

TEST_CASE("the ESP32 driver passes on the chip's failures") {
  esp32.emplace(GENERATE(false, true));
  Esp32Flash flash;
  alignas(8) uint8_t bytes[32] = {};
  esp32->cells.cut_power();
  CHECK_FALSE(flash.read(0, bytes, sizeof bytes));
  CHECK_FALSE(flash.program(0, bytes, sizeof bytes));
  CHECK_FALSE(flash.is_blank(0, sizeof bytes));
  CHECK_FALSE(flash.erase(0));
}

TEST_CASE("the ESP32 driver takes no partition but the one named, and never an application slot") {
  esp32.emplace(false);
  const char* label = "larder";
  SECTION("another name") { label = "journal"; }
  SECTION("no name") { label = nullptr; }
  SECTION("an application slot") { esp32->entry.type = ESP_PARTITION_TYPE_APP; }
  Esp32Flash flash(label);
  CHECK(Journal().begin(flash, 1) == Status::bad_geometry);
  CHECK_FALSE(flash.erase(0));
  CHECK(esp32->cells.counters().operations() == 0);
}

TEST_CASE("the ESP32's tick wraps as a 32-bit count of milliseconds, and ran on only through deep sleep") {
  esp32.emplace(false);
  const Esp32Board board;
  esp32->rtc_us = ((uint64_t{1} << 32) + 7) * 1000 + 999;
  CHECK(board.tick_ms() == 7);
  for (const auto reason : {ESP_RST_POWERON, ESP_RST_BROWNOUT, ESP_RST_WDT, ESP_RST_SW, ESP_RST_DEEPSLEEP}) {
    esp32->reset_reason = reason;
    CHECK(board.woke_from_deep_sleep() == (reason == ESP_RST_DEEPSLEEP));
  }
}

TEST_CASE("the ESP32's entropy differs between chips and between boots even if its generator does not") {
  esp32.emplace(false);
  const ArduinoBoard board;
  std::set<uint32_t> drawn = {board.entropy()};
  ++esp32->mac_end;
  drawn.insert(board.entropy());
  ++esp32->rtc_us;
  drawn.insert(board.entropy());
  ++esp32->random;
  drawn.insert(board.entropy());
  CHECK(drawn.size() == 4);
}

}  // namespace larder::test
