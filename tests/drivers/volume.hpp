// A file system in memory, behind the double of Arduino's FS, with power cuts.
//
// As FAT on a card, it writes in place, and a cut destroys every block that the write touches. As LittleFS, it changes
// a file all at once when that is flushed, and shows each open file as it was when it was opened.
#pragma once

#include <FS.h>

#include <larder/testing/dice.hpp>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace larder::test {

class Volume final : public fs::FSImpl {
 public:
  enum class Kind { fat, littlefs, spiffs };
  using Bytes = std::vector<uint8_t>;

  explicit Volume(Kind kind) : kind_(kind) {}

  // Ends a cut. Open files are forgotten.
  void restart();
  [[nodiscard]] size_t used_blocks() const;
  [[nodiscard]] size_t open_files() const { return open_.size(); }

  int open(const char* path, const char* mode) override;
  bool seek(int file, uint32_t position) override;
  size_t read(int file, uint8_t* out, size_t size) override;
  size_t write(int file, const uint8_t* data, size_t size) override;
  void flush(int file) override;
  size_t size(int file) override { return bytes_of(open_.at(file)).size(); }
  void close(int file) override;
  bool exists(const char* path) override { return has_power && files.count(name_of(path)) != 0; }
  bool mkdir(const char* path) override;
  bool remove(const char* path) override { return exists(path) && survives_write() && files.erase(name_of(path)) != 0; }

  std::map<std::string, Bytes> files;
  std::set<std::string> folders = {""};
  size_t block_count = std::numeric_limits<size_t>::max();
  int writes_until_cut = -1;  // negative for no cut
  int opens_until_fault = -1;
  int flushes_to_drop = 0;
  bool has_power = true;

  // What LittleFS would do. It copies a block for each run of writes to a file that is too large for its directory.
  size_t blocks_copied = 0;
  size_t commits = 0;  // on FAT, writes of the directory entry

 private:
  struct Open {
    std::string name;
    Bytes copy;
    size_t position = 0;
    size_t run_start = none;
    bool is_dirty = false;
    bool has_failed = false;
  };

  static constexpr size_t none = std::numeric_limits<size_t>::max();
  static constexpr size_t most_inline_bytes = 64;

  [[nodiscard]] std::string name_of(std::string path) const;
  [[nodiscard]] size_t blocks_for(size_t size) const;
  Bytes& bytes_of(Open& file) { return kind_ == Kind::littlefs ? file.copy : files.at(file.name); }
  bool survives_write();
  void end_run(Open& file);

  Kind kind_;
  std::map<int, Open> open_;
  int next_file_ = 0;
  testing::Dice dice_{1};
};

}  // namespace larder::test
