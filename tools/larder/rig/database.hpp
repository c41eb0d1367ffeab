// A receiver's SQLite file as any other program sees it: plain SQL, sharing no code with the store that it checks.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

struct sqlite3;

namespace larder::rig {

class Database {
 public:
  using Row = std::vector<std::string>;

  // Every member throws Failure with SQLite's reason. A missing file is one, unless `create` is set.
  explicit Database(const std::filesystem::path& path, bool create = false);

  // Runs one statement, with `texts` for its question marks. NULL is given as an empty string.
  std::vector<Row> run(const std::string& sql, const std::vector<std::string>& texts = {});
  // The first column of the first row.
  int64_t number(const std::string& sql) { return std::stoll(run(sql).at(0).at(0)); }

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace larder::rig
