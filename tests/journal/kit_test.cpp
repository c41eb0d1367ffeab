// The flash half of the testing kit: a fake that cannot misbehave proves nothing.
#include <larder/flash/ram_flash.hpp>
#include <larder/testing/flash_conformance.hpp>
#include <set>

#include "helpers.hpp"

namespace larder::test {
namespace {

using testing::StrictFlash;
constexpr FlashGeometry kit_geometry = {512, 4, 4, 0xFF};
alignas(8) constexpr std::array<uint8_t, 512> kit_zeros{};

template <class Flash>
std::string verdict_on(Flash flash) {
  const char* fault = testing::check_flash_driver(flash);
  return fault == nullptr ? "conforms" + flash.misuse() : fault;
}

struct AlignedReads : StrictFlash {
  using StrictFlash::StrictFlash;
  bool read(uint32_t offset, void* out, size_t size) { return StrictFlash::read(offset & ~3U, out, size); }
};

struct WrapsAtPages : StrictFlash {
  using StrictFlash::StrictFlash;
  bool program(uint32_t offset, const void* data, size_t size) {
    return StrictFlash::program(offset, data, std::min<size_t>(size, 256 - offset % 256));
  }
};

struct ErasesPairs : StrictFlash {
  using StrictFlash::StrictFlash;
  bool erase(uint32_t sector) { return StrictFlash::erase(sector) && StrictFlash::erase(sector ^ 1); }
};

struct HalfTheSize : StrictFlash {
  using StrictFlash::StrictFlash;
  bool read(uint32_t offset, void* out, size_t size) { return StrictFlash::read(offset % 1024, out, size); }
  bool program(uint32_t offset, const void* data, size_t size) {
    return StrictFlash::program(offset % 1024, data, size);
  }
};

struct AlwaysBlank : StrictFlash {
  using StrictFlash::StrictFlash;
  static bool is_blank(uint32_t /*offset*/, size_t /*size*/) { return true; }
};

}  // namespace

TEST_CASE("the strict flash refuses and records each kind of misuse") {
  StrictFlash flash(kit_geometry);
  REQUIRE(flash.program(0, kit_zeros.data(), 4));
  const std::vector<uint8_t> before = flash.bytes();
  std::array<uint8_t, 8> out{};
  SECTION("twice") { CHECK_FALSE(flash.program(0, kit_zeros.data(), 4)); }
  SECTION("offset") { CHECK_FALSE(flash.program(6, kit_zeros.data(), 4)); }
  SECTION("size") { CHECK_FALSE(flash.program(8, kit_zeros.data(), 3)); }
  SECTION("too much") { CHECK_FALSE(flash.program(8, kit_zeros.data(), 260)); }
  SECTION("buffer") { CHECK_FALSE(flash.program(8, kit_zeros.data() + 1, 4)); }
  SECTION("program outside") { CHECK_FALSE(flash.program(2044, kit_zeros.data(), 8)); }
  SECTION("read outside") { CHECK_FALSE(flash.read(2044, out.data(), 8)); }
  SECTION("erase outside") { CHECK_FALSE(flash.erase(4)); }
  CHECK_FALSE(flash.misuse().empty());
  CHECK((flash.bytes() == before));
}

TEST_CASE("a cut tears one operation to any degree, and fails all calls until power is back") {
  std::set<ptrdiff_t> degrees;
  bool has_drifted = false;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    StrictFlash flash(kit_geometry, seed);
    flash.faults().unstable_cells = seed % 2 == 1;
    flash.cut_power_after(1);
    REQUIRE(flash.erase(0));
    REQUIRE_FALSE(flash.program(0, kit_zeros.data(), 32));
    uint8_t byte = 0;
    REQUIRE_FALSE((flash.read(0, &byte, 1) || flash.erase(1) || flash.has_power()));
    const std::vector<uint8_t> torn = flash.bytes();
    degrees.insert(std::count(torn.begin(), torn.end(), 0));
    flash.restore_power();
    REQUIRE(flash.read(0, &byte, 1));
    if (flash.bytes() != torn) has_drifted = true;
    if (seed % 2 == 0) REQUIRE((flash.bytes() == torn));
  }
  CHECK((degrees.count(0) == 1 && degrees.count(32) == 1 && degrees.size() > 10));
  CHECK(has_drifted);
}

TEST_CASE("blank encrypted flash reads as garbage") {
  testing::EncryptedFlash flash({512, 2, 16, 0xFF});
  std::array<uint8_t, 64> out{};
  REQUIRE(flash.read(3, out.data(), out.size()));
  CHECK(std::count(out.begin(), out.end(), 0xFF) < 4);
  CHECK(flash.is_blank(0, 512));
}

TEST_CASE("the conformance check passes sound drivers") {
  const Part part = any_small_part();
  CAPTURE(part.name);
  CHECK((part.encrypted ? verdict_on(testing::EncryptedFlash(part.geometry))
                        : verdict_on(StrictFlash(part.geometry))) == "conforms");
  std::vector<uint8_t> memory(8192, 0x42);
  RamFlash ram(memory.data(), memory.size());
  CHECK(testing::check_flash_driver(ram) == nullptr);
}

TEST_CASE("the conformance check names the usual mistakes") {
  const auto names = [](const std::string& verdict, const char* words) {
    return verdict.find(words) != std::string::npos;
  };
  CHECK(names(verdict_on(StrictFlash({512, 1, 4, 0xFF})), "geometry()"));
  CHECK(names(verdict_on(AlignedReads(kit_geometry)), "unaligned read()"));
  CHECK(names(verdict_on(WrapsAtPages(kit_geometry)), "page boundaries"));
  CHECK(names(verdict_on(ErasesPairs(kit_geometry)), "another sector"));
  CHECK(names(verdict_on(HalfTheSize(kit_geometry)), "sector_count"));
  CHECK(names(verdict_on(AlwaysBlank(kit_geometry)), "is_blank()"));
}

}  // namespace larder::test
