// The program behind tools/soak flash. Its arguments are the number of random cuts and the first seed.
#include <iostream>

#include "journal/cuts.hpp"

namespace {

using namespace larder::test;

constexpr uint64_t cuts_per_life = 50;

template <class Run>
uint64_t run_named(const Part& part, const char* method, uint64_t seed, Run run) try {
  return run();
} catch (const std::exception& error) {
  throw std::runtime_error(std::string(method) + " on " + part.name + ", seed " + std::to_string(seed) + ": " +
                           error.what());
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: flash CUTS FIRST_SEED");
  const uint64_t wanted = std::stoull(argv[1]);
  uint64_t seed = std::stoull(argv[2]);

  uint64_t cuts = 0;
  for (const Part& part : small_parts) {
    for (const auto& faults : ways_to_tear()) {
      cuts += run_named(part, "every operation", seed, [&] { return cut_everywhere(part, seed, faults); });
    }
  }
  const auto on_huge_sectors = [&] { return cut_everywhere(huge_sector_part, seed, ways_to_tear()[1]); };
  cuts += run_named(huge_sector_part, "every operation", seed, on_huge_sectors);
  std::cout << cuts << " cuts at every operation: all promises held" << std::endl;

  for (cuts = 0; cuts < wanted; ++seed) {
    const Part& part = small_parts[seed % small_parts.size()];
    cuts += run_named(part, "random cuts", seed, [&] { return cut_at_random(part, seed, cuts_per_life); });
  }
  std::cout << cuts << " random cuts: all promises held" << std::endl;
  return 0;
} catch (const std::exception& error) {
  std::cerr << "FAILED: " << error.what() << '\n';
  return 1;
}
