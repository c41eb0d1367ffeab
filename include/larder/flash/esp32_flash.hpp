// A flash driver over one partition of an ESP32, plain or encrypted, under ESP-IDF 4.4 to 6 or Arduino.
#pragma once

#include <esp_partition.h>

#include "../detail/bytes.hpp"
#include "contract.hpp"

namespace larder {

class Esp32Flash {
 public:
  // `label` is the name in the partition table, and is not copied. Nothing is looked up until begin(), so this can be a
  // global. If there is no such partition, begin() returns bad_geometry.
  explicit Esp32Flash(const char* label = "larder") : label_(label) {}

  FlashGeometry geometry() {
    if (!find()) return FlashGeometry{sector_size, 0, 1, 0xFF};
    // IDF takes 16 encrypted bytes, but on the first ESP32 it then programs the other half of their 32-byte row again.
    const uint16_t unit = partition_->encrypted ? 32 : 1;
    return FlashGeometry{sector_size, partition_->size / sector_size, unit, 0xFF};
  }

  bool read(uint32_t offset, void* out, size_t size) {
    return find() && esp_partition_read(partition_, offset, out, size) == ESP_OK;
  }

  bool program(uint32_t offset, const void* data, size_t size) {
    return find() && esp_partition_write(partition_, offset, data, size) == ESP_OK;
  }

  bool erase(uint32_t sector) {
    return find() && sector < partition_->size / sector_size &&
           esp_partition_erase_range(partition_, size_t{sector} * sector_size, sector_size) == ESP_OK;
  }

  // Returns true if the raw cells are erased. read() cannot tell, because erased flash decrypts to garbage.
  bool is_blank(uint32_t offset, size_t size) {
    uint8_t chunk[64];
    for (size_t done = 0; done < size; done += sizeof chunk) {
      const size_t count = detail::smaller(size - done, sizeof chunk);
      if (!find() || esp_partition_read_raw(partition_, offset + done, chunk, count) != ESP_OK) return false;
      for (size_t i = 0; i < count; ++i) {
        if (chunk[i] != 0xFF) return false;
      }
    }
    return true;
  }

 private:
  static constexpr uint32_t sector_size = 4096;  // IDF 4.4 has no erase_size to ask

  // To IDF a null label means "any", and an application slot is blank until an update overwrites it.
  bool find() {
    if (partition_ == nullptr && label_ != nullptr) {
      const esp_partition_t* found =
          esp_partition_find_first(ESP_PARTITION_TYPE_ANY, ESP_PARTITION_SUBTYPE_ANY, label_);
      if (found != nullptr && found->type != ESP_PARTITION_TYPE_APP) partition_ = found;
    }
    return partition_ != nullptr;
  }

  const char* label_;
  const esp_partition_t* partition_ = nullptr;
};

}  // namespace larder
