// A temporary folder for one test. If the test fails, the end of each log in it is printed before it is removed.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "rig/descriptor.hpp"
#include "rig/files.hpp"

namespace larder::test {

class Scratch {
 public:
  Scratch() {
    // With a space, as users' folders have.
    std::string name = std::filesystem::temp_directory_path() / "larder test-XXXXXX";
    rig::checked(::mkdtemp(name.data()) != nullptr ? 0 : -1, name);
    path_ = std::filesystem::canonical(name);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    try {
      if (std::uncaught_exceptions() > 0) print_logs();
      std::filesystem::remove_all(path_);
    } catch (const std::exception& error) {
      std::cerr << error.what() << '\n';
    }
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  void print_logs() const {
    constexpr size_t shown_bytes = 3000;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path_)) {
      if (entry.path().extension() != ".log") continue;
      const std::string text = rig::read_file(entry.path());
      std::cerr << "--- " << entry.path().filename().string() << '\n'
                << text.substr(text.size() - std::min(text.size(), shown_bytes));
    }
  }

  std::filesystem::path path_;
};

}  // namespace larder::test
