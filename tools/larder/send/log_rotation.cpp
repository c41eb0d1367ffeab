#include "send/log_rotation.hpp"

#include <algorithm>
#include <larder/server/json_scalars.hpp>
#include <set>

namespace larder::cli {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

// With each run of digits as one 0, so that log.9 and log.10 are alike.
std::string shape_of_name(const std::string& name) {
  std::string shape;
  for (const char c : name) {
    const bool is_digit = decimal_digits.find(c) != std::string_view::npos;
    if (!is_digit || shape.empty() || shape.back() != '0') shape += is_digit ? '0' : c;
  }
  return shape;
}

// Such as log.1 and log-20260301, but not log.1.gz or log.bak.
bool has_rotation_suffix(const std::string& name, const std::string& log) {
  return name.size() > log.size() + 1 && name.rfind(log, 0) == 0 &&
         name.find_first_of("._-", log.size()) == log.size() &&
         name.find_first_not_of("0123456789._-:T", log.size()) == std::string::npos;
}

// A count rises with age, and a date falls.
int64_t rank_of_name(const std::string& name) {
  const size_t end = name.find_last_of(decimal_digits) + 1;
  const size_t start = end == 0 ? 0 : name.find_last_not_of(decimal_digits, end - 1) + 1;
  const int64_t number = server::detail::parse_as<int64_t>(name.substr(start, end - start)).value_or(0);
  const bool is_count = end - start <= 4 && start != 0 && name[start - 1] == '.';
  return is_count ? -number : number;
}

}  // namespace

// A log that is a link is rotated where it points to. Oldest first.
std::vector<LogRotation::Entry> LogRotation::neighbours() const {
  std::error_code ignored;  // a folder that cannot be listed has none
  const std::set folders{log_.parent_path(), std::filesystem::weakly_canonical(log_, ignored).parent_path()};
  std::vector<Entry> entries;
  for (const std::filesystem::path& folder : folders) {
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder, ignored)) {
      if (const auto facts = facts_of_file(path)) entries.push_back({path, *facts, rank_of_name(path.filename())});
    }
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.order() < b.order(); });
  return entries;
}

std::optional<LogFile> LogRotation::find(const LogPlace& place) const {
  std::vector<Entry> entries = neighbours();
  std::reverse(entries.begin(), entries.end());
  if (const auto facts = facts_of_file(log_)) entries.insert(entries.begin(), {log_, *facts});
  const auto is_same = [&place](const Entry& entry) { return entry.facts.inode == place.inode; };
  std::stable_partition(entries.begin(), entries.end(), is_same);

  for (const Entry& entry : entries) {
    const bool is_kin = entry.path.filename().string().rfind(log_.stem().string(), 0) == 0;
    // Every file has the bytes before its start, and a new file may have been given the inode.
    const bool may_be_it =
        place.mark.offset == 0 ? is_same(entry) && entry.facts.born_ns <= place.changed_ns : is_same(entry) || is_kin;
    std::optional<LogFile> file = may_be_it ? LogFile::open(entry.path) : std::nullopt;
    if (file && file->go_to(place)) return file;
  }
  return std::nullopt;
}

std::optional<std::filesystem::path> LogRotation::rotated_after(const FileFacts& file) const {
  const std::vector<Entry> entries = neighbours();
  const auto listed = std::find_if(entries.begin(), entries.end(),
                                   [&file](const Entry& entry) { return entry.facts.inode == file.inode; });
  return first_after(entries, listed != entries.end() ? *listed : Entry{{}, file, INT64_MAX});
}

std::optional<std::filesystem::path> LogRotation::rotated_since(int64_t time_ns) const {
  Entry last{{}, {}, INT64_MAX};
  last.facts.born_ns = time_ns;
  return first_after(neighbours(), last);
}

// Any other scheme of names shows in the name that `last` was given.
std::optional<std::filesystem::path> LogRotation::first_after(const std::vector<Entry>& entries,
                                                              const Entry& last) const {
  const uint64_t present = facts_of_file(log_).value_or(FileFacts()).inode;
  const std::string shape = shape_of_name(last.path.filename());
  // Beside sensor1.log, sensor2.log is another log.
  const bool shows_scheme = shape != shape_of_name(log_.filename());
  for (const Entry& entry : entries) {
    const std::string name = entry.path.filename();
    const bool is_rotated =
        has_rotation_suffix(name, log_.filename()) || (shows_scheme && shape_of_name(name) == shape);
    const bool is_other = entry.facts.inode != present && entry.facts.inode != last.facts.inode;
    if (is_rotated && is_other && entry.order() > last.order()) return entry.path;
  }
  return std::nullopt;
}

}  // namespace larder::cli
