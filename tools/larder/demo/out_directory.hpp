// The folder that --out names, held by one demo at a time and cleared of the one before.
#pragma once

#include <filesystem>
#include <string>

#include "rig/descriptor.hpp"

namespace larder::demo {

constexpr const char* demo_device = "larder-demo";

class OutDirectory {
 public:
  // Throws Failure, and changes nothing, if its larder.db holds anything but an earlier demo's readings, or if
  // it has a report.html and no demo has run there.
  explicit OutDirectory(const std::string& path);

  [[nodiscard]] std::filesystem::path database() const { return path_ / "larder.db"; }
  [[nodiscard]] std::filesystem::path report() const { return path_ / "report.html"; }
  // The journal, the broker's configuration and the logs.
  [[nodiscard]] std::filesystem::path work() const { return path_ / "larder-demo-files"; }

 private:
  std::filesystem::path path_;
  rig::Descriptor lock_;
};

}  // namespace larder::demo
