// What a running process has used so far.
#pragma once

#include <unistd.h>

#include <fstream>
#include <string>

namespace larder::test {

inline double peak_memory_mib(pid_t pid) {
  std::ifstream status("/proc/" + std::to_string(pid) + "/status");
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> word) return std::stod(word) / 1024;
  }
  throw std::runtime_error("the process has ended");
}

// In user and system mode: the 14th and 15th fields of its `stat`.
inline double processor_seconds(pid_t pid) {
  std::ifstream stat("/proc/" + std::to_string(pid) + "/stat");
  double ticks = 0;
  std::string word;
  for (int field = 1; field <= 15 && stat >> word; ++field) ticks += field >= 14 ? std::stod(word) : 0;
  return ticks / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

}  // namespace larder::test
