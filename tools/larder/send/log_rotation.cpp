#include "send/log_rotation.hpp"

#include <algorithm>
#include <iterator>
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

// Some programs count their files up, and some down, so times come first. But a file may have been made before another
// and changed after it, or both may lie within one tick of the clock.
bool LogRotation::Entry::is_after(const Entry& other) const {
  const bool seems_later = facts.born_ns > other.facts.born_ns || facts.changed_ns > other.facts.changed_ns;
  const bool seems_earlier = facts.born_ns < other.facts.born_ns || facts.changed_ns < other.facts.changed_ns;
  return seems_later != seems_earlier ? seems_later : rank > other.rank;
}

// A log that is a link is rotated where it points to.
std::vector<LogRotation::Entry> LogRotation::neighbours() const {
  std::error_code ignored;  // a folder that cannot be listed has none
  const std::set folders{log_.parent_path(), std::filesystem::weakly_canonical(log_, ignored).parent_path()};
  std::vector<Entry> entries;
  for (const std::filesystem::path& folder : folders) {
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder, ignored)) {
      if (const auto facts = facts_of_file(path)) entries.push_back({path, *facts, rank_of_name(path.filename())});
    }
  }
  return entries;
}

// A copy is a rotation only once the log has been truncated. Until then, the log still has its lines.
bool LogRotation::is_mere_copy(const Entry& entry) const {
  const std::optional<LogFile> log = facts_of_file(log_) ? LogFile::open(log_) : std::nullopt;
  const std::optional<LogFile> copy = LogFile::open(entry.path);
  return log && copy && entry.facts.born_ns > log->facts().born_ns && log->starts_with(*copy);
}

std::optional<LogFile> LogRotation::find(const LogPlace& place) const {
  std::vector<Entry> entries = neighbours();
  // Of several copies, the longest has the most.
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.facts.size > b.facts.size; });
  if (const auto facts = facts_of_file(log_)) entries.insert(entries.begin(), {log_, *facts});
  const auto is_same = [&place](const Entry& entry) { return entry.facts.inode == place.inode; };
  std::stable_partition(entries.begin(), entries.end(), is_same);

  for (const Entry& entry : entries) {
    const bool is_kin = entry.path.filename().string().rfind(log_.stem().string(), 0) == 0;
    // Every file has the bytes before its start, and a new file may have been given the inode.
    const bool may_be_it =
        place.mark.offset == 0 ? is_same(entry) && entry.facts.born_ns <= place.changed_ns : is_same(entry) || is_kin;
    std::optional<LogFile> file = may_be_it ? LogFile::open(entry.path) : std::nullopt;
    if (!file || !file->go_to(place)) continue;
    // A log that was copied and truncated may have the same bytes before the place again, such as a banner.
    const auto rotated = entry.path == log_ && place.mark.offset != 0 ? rotated_since(place.changed_ns) : std::nullopt;
    std::optional<LogFile> copy = rotated ? LogFile::open(*rotated) : std::nullopt;
    return copy && copy->go_to(place) ? std::move(copy) : std::move(file);
  }
  return std::nullopt;
}

std::optional<std::filesystem::path> LogRotation::rotated_after(const FileFacts& file) const {
  const std::vector<Entry> entries = neighbours();
  const auto listed = std::find_if(entries.begin(), entries.end(),
                                   [&file](const Entry& entry) { return entry.facts.inode == file.inode; });
  if (listed == entries.end()) return rotated_since(file.born_ns);
  std::vector<Entry> later;
  std::copy_if(entries.begin(), entries.end(), std::back_inserter(later),
               [&](const Entry& entry) { return entry.facts.inode != file.inode && entry.is_after(*listed); });
  return first_rotated(later, listed->path);
}

std::optional<std::filesystem::path> LogRotation::rotated_since(int64_t time_ns) const {
  std::vector<Entry> later = neighbours();
  const auto is_older = [time_ns](const Entry& entry) { return entry.facts.born_ns <= time_ns; };
  later.erase(std::remove_if(later.begin(), later.end(), is_older), later.end());
  return first_rotated(later, {});
}

std::vector<std::filesystem::path> LogRotation::compressed_since(int64_t time_ns) const {
  const std::set<std::filesystem::path> endings{".gz", ".xz", ".bz2", ".zst"};
  std::vector<std::filesystem::path> paths;
  for (const Entry& entry : neighbours()) {
    const bool is_compressed = endings.count(entry.path.extension()) != 0;
    if (is_compressed && entry.facts.changed_ns > time_ns && has_rotation_suffix(entry.path.stem(), log_.filename()))
      paths.push_back(entry.path);
  }
  return paths;
}

// `example` is a name that rotation has given, if one is known. It shows any other scheme of names.
std::optional<std::filesystem::path> LogRotation::first_rotated(const std::vector<Entry>& entries,
                                                                const std::filesystem::path& example) const {
  const uint64_t present = facts_of_file(log_).value_or(FileFacts()).inode;
  const std::string shape = shape_of_name(example.filename());
  // Beside sensor1.log, sensor2.log is another log.
  const bool shows_scheme = shape != shape_of_name(log_.filename());
  const Entry* first = nullptr;
  for (const Entry& entry : entries) {
    const std::string name = entry.path.filename();
    const bool is_rotated =
        has_rotation_suffix(name, log_.filename()) || (shows_scheme && shape_of_name(name) == shape);
    if (!is_rotated || entry.facts.inode == present || is_mere_copy(entry)) continue;
    if (first == nullptr || first->is_after(entry)) first = &entry;
  }
  return first != nullptr ? std::optional(first->path) : std::nullopt;
}

}  // namespace larder::cli
