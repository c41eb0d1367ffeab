// An emulated board that runs one of the test programs, and the lines on its UART.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "emulated/chip.hpp"
#include "rig/child.hpp"

namespace larder::test {

// The first word, and the rest.
inline std::pair<std::string, std::string> split_word(const std::string& text) {
  const size_t space = text.find(' ');
  return {text.substr(0, space), space == std::string::npos ? "" : text.substr(space + 1)};
}

class Emulator {
 public:
  // `machine` is QEMU's name for the board. `seed` decides the chip's random numbers.
  Emulator(const std::filesystem::path& directory, const std::string& machine, const std::string& firmware,
           uint32_t seed)
      : qemu_(directory, "qemu",
              {rig::find_program("qemu-system-arm"), "-M", machine, "-nodefaults", "-display", "none", "-serial",
               "stdio", "-seed", std::to_string(seed), "-kernel", LARDER_FIRMWARE_DIR "/" + firmware + ".elf"}) {}

  void tell(const std::string& line) { qemu_.write(chip::line_start + line + '\n'); }

  // The whole lines that it has sent since the last call.
  std::vector<std::string> hear() {
    qemu_.require_running();
    const std::string output = qemu_.output();
    std::vector<std::string> lines;
    for (size_t end = 0; (end = output.find('\n', heard_)) != std::string::npos; heard_ = end + 1) {
      const size_t start = output.rfind(chip::line_start, end) + 1;
      lines.push_back(output.substr(start, end - start));
    }
    return lines;
  }

 private:
  rig::Child qemu_;
  size_t heard_ = 0;
};

}  // namespace larder::test
