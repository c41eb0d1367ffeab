#include "send/log_rotation.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "send/rotation_names.hpp"

namespace larder::cli {
namespace {

constexpr int64_t second_ns = 1'000'000'000;

// A log that is a link is rotated where it points to.
std::set<std::filesystem::path> folders_of_log(const std::filesystem::path& log) {
  std::error_code ignored;
  return {log.parent_path(), std::filesystem::weakly_canonical(log, ignored).parent_path()};
}

// A copy is a rotation only once the log has been truncated. Until then, the log still has its lines. But so has a log
// that says the same again and again, so those lines count only if the log is unchanged or has gone on with others.
bool is_mere_copy(const std::filesystem::path& path, const FileFacts& facts, const LogFile& log) {
  const FileFacts now = log.facts();
  const std::optional<LogFile> copy = facts.born_ns > now.born_ns ? LogFile::open(path) : std::nullopt;
  if (!copy || !log.starts_with(*copy)) return false;
  const uint64_t size = copy->facts().size;
  return (now.size == size && now.changed_ns <= facts.changed_ns) || !log.has_nothing_new_after(size);
}

}  // namespace

// A rotation may also start as another file does, so the same bytes are not enough. A copy was made while its source
// was the log, and then the source went on with other lines. Where the times cannot show that, the names do: rotation
// gives all its files one kind of name.
bool LogRotation::Entry::is_copy_of(const Entry& source) const {
  const bool went_on = source.facts.changed_ns > facts.changed_ns;
  if (facts.born_ns < source.facts.born_ns || (!went_on && are_named_alike(turn.name, source.turn.name))) return false;
  const std::optional<LogFile> copy = LogFile::open(path);
  const std::optional<LogFile> whole = LogFile::open(source.path);
  if (!copy || !whole || !whole->starts_with(*copy)) return false;
  const uint64_t size = copy->facts().size;
  if (whole->facts().size == size) return !went_on && facts.born_ns > source.facts.born_ns;
  return source.facts.changed_ns >= facts.changed_ns && !whole->has_nothing_new_after(size);
}

// A new file may have been given the inode.
bool LogRotation::Entry::is_file_of(const LogPlace& place) const {
  return facts.inode == place.inode &&
         (is_packed ? facts.changed_ns == place.changed_ns : facts.born_ns <= place.changed_ns);
}

std::optional<LogFile> LogRotation::Entry::open_at(const LogPlace& place) const {
  std::optional<LogFile> file = LogFile::open(path);
  if (file && !file->go_to(place)) file.reset();
  return file;
}

LogRotation::LogRotation(std::filesystem::path log, uint64_t taken) : log_(std::move(log)) {
  std::error_code ignored;  // a folder that cannot be listed has no files
  for (const std::filesystem::path& folder : folders_of_log(log_)) {
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder, ignored)) {
      const bool is_packed = is_packed_name(path);
      // Compression is not over until it has deleted the plain file.
      if (is_packed && facts_of_file(folder / path.stem())) continue;
      const std::optional<FileFacts> facts = facts_of_file(path);
      if (!facts) continue;
      Entry entry{
          path, *facts, is_packed, {is_packed ? path.stem() : path.filename(), facts->born_ns, facts->changed_ns}};
      if (facts->inode == taken) {
        taken_ = std::move(entry);
      } else {
        entries_.push_back(std::move(entry));
      }
    }
  }
  // Of several copies, the longest has the most.
  std::sort(entries_.begin(), entries_.end(),
            [](const Entry& a, const Entry& b) { return a.facts.size > b.facts.size; });
  if (const auto facts = facts_of_file(log_)) {
    entries_.insert(entries_.begin(), {log_, *facts, false, {log_.filename(), facts->born_ns, facts->changed_ns}});
  }
}

bool LogRotation::may_have_new_file(const std::filesystem::path& log, int64_t time_ns) {
  const std::set<std::filesystem::path> folders = folders_of_log(log);
  return std::any_of(folders.begin(), folders.end(), [time_ns](const std::filesystem::path& path) {
    struct stat folder {};
    return ::stat(path.c_str(), &folder) != 0 || folder.st_mtim.tv_sec * second_ns + folder.st_mtim.tv_nsec > time_ns;
  });
}

const LogRotation::Entry* LogRotation::entry_of(uint64_t inode) const {
  const auto found = std::find_if(entries_.begin(), entries_.end(),
                                  [inode](const Entry& entry) { return entry.facts.inode == inode; });
  return found != entries_.end() ? &*found : nullptr;
}

std::optional<LogFile> LogRotation::find(const LogPlace& place) const {
  const auto open = [&](const Entry& entry) {
    std::optional<LogFile> file = entry.open_at(place);
    // A log that was copied and truncated may have the same bytes before the place again, such as a banner.
    std::optional<LogFile> copy = file && entry.path == log_ ? find_truncated(place) : std::nullopt;
    return copy ? std::move(copy) : std::move(file);
  };
  const Entry* const same = entry_of(place.inode);
  if (auto file = same != nullptr && same->is_file_of(place) ? open(*same) : std::nullopt) return file;
  if (place.mark.offset == 0) return std::nullopt;  // every file has the bytes before its start
  if (auto file = find_packed(place)) return file;
  if (auto file = same != nullptr ? open(*same) : std::nullopt) return file;
  for (const Entry& entry : entries_) {
    const bool may_be_copy = !entry.is_packed && is_named_after(entry.turn.name, log_.filename());
    if (auto file = may_be_copy ? open(entry) : std::nullopt) return file;
  }
  return std::nullopt;
}

// Several may have those bytes, if the lines are all alike. It is the first that was changed no earlier than the place,
// though some programs keep only the seconds of that time.
std::optional<LogFile> LogRotation::find_packed(const LogPlace& place) const {
  const bool has_bytes = place.mark.offset != 0;
  std::vector<const Entry*> packed;
  for (const Entry& entry : entries_) {
    const bool is_kin = has_bytes ? is_named_after(entry.turn.name, log_.filename())
                                  : has_rotation_suffix(entry.turn.name, log_.filename());
    if (entry.is_packed && is_kin && entry.facts.changed_ns > place.changed_ns - (has_bytes ? second_ns : 0))
      packed.push_back(&entry);
  }
  const auto distance = [&place](const Entry* entry) {
    return std::pair(entry->facts.changed_ns < place.changed_ns, std::abs(entry->facts.changed_ns - place.changed_ns));
  };
  std::sort(packed.begin(), packed.end(), [&](const Entry* a, const Entry* b) {
    return distance(a) != distance(b) ? distance(a) < distance(b) : b->turn.is_after(a->turn);
  });
  for (const Entry* entry : packed) {
    if (std::optional<LogFile> file = entry->open_at(place)) return file;
  }
  return std::nullopt;
}

std::optional<LogFile> LogRotation::find_truncated(const LogPlace& place) const {
  if (place.mark.offset == 0) return std::nullopt;
  // logrotate gives a compressed copy the log's time of change, which is the place's if nothing was added.
  const auto rotated = first_rotated(log_.filename(), [&place](const Entry& entry) {
    return entry.facts.born_ns > place.changed_ns || (entry.is_packed && entry.facts.changed_ns == place.changed_ns);
  });
  std::optional<LogFile> copy = rotated ? LogFile::open(*rotated) : std::nullopt;
  if (copy && !copy->go_to(place)) copy.reset();
  return copy;
}

bool LogRotation::was_packed_at(const LogPlace& place) const {
  constexpr uint64_t line_end_size = 2;
  return place.mark.offset + line_end_size >= place.size &&
         std::any_of(entries_.begin(), entries_.end(), [&](const Entry& entry) {
           return entry.is_packed && entry.facts.changed_ns == place.changed_ns &&
                  is_named_after(entry.turn.name, log_.filename());
         });
}

bool LogRotation::is_copy_of_rotation(const Entry& entry) const {
  const auto is_source = [&](const Entry& source) {
    return source.path != log_ && is_named_after(source.turn.name, log_.filename()) && entry.is_copy_of(source);
  };
  return (taken_ && is_source(*taken_)) || std::any_of(entries_.begin(), entries_.end(), is_source);
}

void LogRotation::correct_times(const std::string& current, int64_t unread_since_ns) {
  std::vector<RotationTurn*> turns;
  turns.reserve(entries_.size() + 1);
  for (Entry& entry : entries_) turns.push_back(&entry.turn);
  if (taken_) turns.push_back(&taken_->turn);
  correct_times_by_names(turns, log_.filename(), {current, taken_ ? taken_->turn.name : "", unread_since_ns});
}

// `example` is a name that rotation has given, or the log's own. It shows any other scheme of names.
template <class IsLater>
std::optional<std::filesystem::path> LogRotation::first_rotated(const std::string& example, IsLater is_later) const {
  const std::string log_name = log_.filename();
  const std::optional<LogFile> log = facts_of_file(log_) ? LogFile::open(log_) : std::nullopt;
  const uint64_t present = log ? log->facts().inode : 0;
  const Entry* first = nullptr;
  for (const Entry& entry : entries_) {
    if (entry.path == log_ || entry.facts.inode == present || !is_later(entry)) continue;
    if (!has_rotation_suffix(entry.turn.name, log_name) && !may_follow_in_rotation(entry.turn.name, example, log_name))
      continue;
    if (first != nullptr && !first->turn.is_after(entry.turn)) continue;
    if (log && is_mere_copy(entry.path, entry.facts, *log)) continue;
    if (!is_copy_of_rotation(entry)) first = &entry;
  }
  return first != nullptr ? std::optional(first->path) : std::nullopt;
}

std::optional<std::filesystem::path> LogRotation::rotated_after(const FileFacts& file, const LogPlace& end,
                                                                int64_t unread_since_ns) const {
  const Entry* listed = entry_of(file.inode);
  if (listed == nullptr && end.mark.offset != 0) {
    if (const std::optional<LogFile> packed = find_packed(end)) listed = entry_of(packed->inode());
  }
  if (listed == nullptr) {
    // A compressed file that was changed no later may be this one, in a format that cannot be read.
    return first_rotated(log_.filename(), [&file](const Entry& entry) {
      return entry.facts.born_ns > (entry.is_packed ? file.changed_ns : file.born_ns);
    });
  }
  LogRotation ordered = *this;
  ordered.correct_times(listed->turn.name, unread_since_ns);
  const Entry& current = ordered.entries_[static_cast<size_t>(listed - entries_.data())];
  return ordered.first_rotated(current.turn.name, [&current](const Entry& entry) {
    return entry.facts.inode != current.facts.inode && entry.turn.is_after(current.turn);
  });
}

std::optional<std::filesystem::path> LogRotation::rotated_since(int64_t time_ns) const {
  return first_rotated(log_.filename(), [time_ns](const Entry& entry) { return entry.facts.born_ns > time_ns; });
}

}  // namespace larder::cli
