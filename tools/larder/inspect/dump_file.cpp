#include "inspect/dump_file.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <system_error>
#include <utility>

#include "rig/files.hpp"

namespace larder::cli {
namespace {

constexpr uintmax_t max_dump_size = uintmax_t{4} << 30;

std::string load_dump(const std::string& path) try {
  if (std::filesystem::file_size(path) > max_dump_size) throw Failure(EX_DATAERR, path + " is larger than 4 GiB");
  return rig::read_file(path);
} catch (const std::system_error& error) {
  throw Failure(EX_NOINPUT, fmt::format("cannot read {}: {}", path, error.code().message()));
}

}  // namespace

DumpFile::DumpFile(std::string path)
    : path_(std::move(path)), bytes_(load_dump(path_)), contents_(find_journals(bytes_)) {
  if (contents_.has_newer_format) fmt::print(stderr, "larder: {} holds a journal of a newer Larder\n", path_);
  if (contents_.journals.empty()) {
    throw Failure(
        EX_DATAERR,
        path_ + " holds no journal that can be read. A dump must be raw bytes: not Intel HEX, compressed or encrypted");
  }
}

std::string DumpFile::journal_names() const {
  std::string names;
  for (const FoundJournal& found : contents_.journals) names += ' ' + journal_name(found);
  return names;
}

Failure DumpFile::no_such_lane() const {
  return {EX_DATAERR, fmt::format("{} has no such lane. Its journals are:{}", path_, journal_names())};
}

std::string journal_name(const FoundJournal& found, const std::string& guess) {
  if (!found.name.empty()) return found.name;
  for (const char* name : {"main", "$clock", "$commands.a", "$commands.b", guess.c_str()}) {
    if (*name != '\0' && found.is_named(name)) return name;
  }
  return fmt::format("{:#010x}", found.label);
}

bool holds_readings(const FoundJournal& found) { return journal_name(found).front() != '$'; }

}  // namespace larder::cli
