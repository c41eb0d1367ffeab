// The program behind tools/measure flash.
#include <iomanip>
#include <iostream>

#include "journal/workloads.hpp"

namespace {

using larder::test::Workload;

void print_figures(size_t size) {
  const Workload::Wear online = Workload(size).online(100000, false);
  const Workload::Wear flushed = Workload(size).online(100000, true);
  std::cout << '"' << size << R"(":{"bytes_per_reading":)" << online.bytes_per_reading;
  const auto print = [](const char* key, auto value) { std::cout << ",\"" << key << "\":" << value; };
  print("erases_per_1000", online.erases_per_1000);
  print("capacity", Workload(size).capacity());
  print("mount_read_bytes", Workload(size).mount_read_bytes(1));
  print("bytes_per_wake", Workload(size).wakes(20000).bytes_per_reading);
  print("flushed_bytes_per_reading", flushed.bytes_per_reading);
  print("flushed_erases_per_1000", flushed.erases_per_1000);
  print("cuts_failed_of_2000", Workload(size).failed_cuts(2000));
  print("flips_missed_of_200", Workload(size).missed_flips(200));
  std::cout << '}';
}

}  // namespace

int main() try {
  std::cout << std::fixed << std::setprecision(2) << '{';
  print_figures(16);
  std::cout << ',';
  print_figures(96);
  std::cout << "}\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << "FAILED: " << error.what() << '\n';
  return 1;
}
