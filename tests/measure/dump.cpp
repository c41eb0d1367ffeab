// Usage: dump READINGS >FILE
// A full journal of a gateway, with JSON readings of about 70 bytes, for `tools/measure transfer` to import.
#include <cstdio>
#include <larder/flash/ram_flash.hpp>
#include <larder/larder.hpp>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 2) return 64;
  const auto count = static_cast<uint32_t>(std::stoul(argv[1]));
  constexpr uint32_t sector_size = 16384;
  const uint32_t sectors = count / (sector_size / 100) + 4;
  std::vector<uint8_t> bytes(size_t{sectors} * sector_size, 0xFF);
  larder::RamFlash flash(bytes.data(), bytes.size(), sector_size);
  larder::Journal journal;
  if (!journal.begin(flash, 1, larder::detail::crc32(0, "main", 4))) return 1;

  for (uint32_t n = 1; n <= count; ++n) {
    const std::string values = R"({"temp_c":)" + std::to_string(n % 30) + R"(.5,"moisture":)" + std::to_string(n % 90) +
                               R"(,"ec_us_cm":2783,"battery_mv":3312,"n":1})";
    const larder::Reading reading{larder::at_unix_ms(1'700'000'000'000 + int64_t{n} * 1000), larder::json_kind,
                                  values.data(), values.size()};
    if (!journal.append(&reading)) return 1;
  }
  return std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() ? 0 : 1;
}
