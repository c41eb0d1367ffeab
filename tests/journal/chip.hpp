// The kinds of flash that the journal is tested on, and one of them behind the driver that suits it.
#pragma once

#include <array>
#include <larder/flash/region.hpp>
#include <larder/testing/encrypted_flash.hpp>

namespace larder::test {

struct Part {
  const char* name;
  FlashGeometry geometry;
  bool encrypted;
};

// Small rings, so that a test can wrap them at every step.
inline constexpr std::array<Part, 10> small_parts = {{
    {"unit-1", {512, 4, 1, 0xFF}, false},
    {"unit-1-two-sectors", {512, 2, 1, 0xFF}, false},
    {"unit-4", {1024, 3, 4, 0xFF}, false},
    {"unit-4-erased-to-zero", {512, 4, 4, 0x00}, false},
    {"unit-8", {512, 3, 8, 0xFF}, false},
    {"unit-16", {512, 4, 16, 0xFF}, false},
    {"unit-16-encrypted", {512, 4, 16, 0xFF}, true},
    {"unit-32", {1024, 3, 32, 0xFF}, false},
    {"unit-256", {4096, 3, 256, 0xFF}, false},
    {"unit-256-small-sectors", {512, 12, 256, 0xFF}, false},
}};

inline constexpr Part byte_part = small_parts[0];
inline constexpr Part huge_sector_part = {"unit-256-huge-sectors", {128 * 1024, 2, 256, 0xFF}, false};

// Only an encrypted chip shows the journal an is_blank().
class Chip {
 public:
  explicit Chip(const Part& part, uint64_t seed = 1) : flash_(part.geometry, seed), encrypted_(part.encrypted) {}

  testing::StrictFlash& flash() { return flash_; }
  FlashRegion region() { return encrypted_ ? FlashRegion(flash_) : FlashRegion(flash()); }

 private:
  testing::EncryptedFlash flash_;
  bool encrypted_;
};

}  // namespace larder::test
