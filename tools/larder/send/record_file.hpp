// One record beside a journal, which is replaced whole or not at all. The file has two halves, written in turn, so that
// a save takes one sync and works on a full disk.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <larder/flash/file_flash.hpp>

namespace larder::cli {

// Each call may throw Failure.
class RecordFile {
 public:
  static constexpr uint32_t half_size = 32 * FileFlash::sector_size;

  // The file is made by open(), or by the first save.
  RecordFile(std::string journal, const char* suffix);

  // Call it first.
  std::optional<std::string> load();
  void open();
  void save(std::string_view record);

  [[noreturn]] void fail_as_damaged() const;

 private:
  void check(bool succeeded) const;

  std::string journal_;
  std::filesystem::path path_;
  FileFlash file_;
  bool is_open_ = false;
  uint64_t saves_ = 0;
};

}  // namespace larder::cli
