// Where a command's result goes: standard output, or a file that appears only once it is whole.
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace larder::cli {

// Every member throws Failure. A program has one at a time.
class Output {
 public:
  // Standard output if `path` is empty or "-". Refuses a database, and the files that SQLite keeps beside `db`.
  Output(const std::string& path, const std::string& db);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  // Without finish(), whatever was at the path stays as it was.
  ~Output();

  void write(std::string_view text);
  void flush();
  void finish();

 private:
  void open_draft();
  [[noreturn]] void fail(int exit_status) const;

  std::string name_ = "standard output";
  std::string target_;  // empty unless a draft is being written for it
  std::string draft_;
  std::FILE* stream_ = stdout;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> owned_{nullptr, std::fclose};
};

}  // namespace larder::cli
