#include "send/log_folder.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace larder::cli {
namespace {

constexpr int64_t ns_in_second = 1'000'000'000;

std::set<std::filesystem::path> folders_of_log(const std::filesystem::path& log) {
  std::error_code ignored;
  return {log.parent_path(), std::filesystem::weakly_canonical(log, ignored).parent_path()};
}

bool are_of_one_series(const FolderFile& a, const FolderFile& b) {
  return a.number && b.number && a.number->is_date == b.number->is_date && a.number->shape == b.number->shape;
}

// Within one tick of the clock, a count has its usual meaning: it rises with age.
bool seems_older(const FolderFile* a, const FolderFile* b) {
  const bool is_series = are_of_one_series(*a, *b);
  if (is_series && a->number->is_date && a->number->value != b->number->value)
    return a->number->value < b->number->value;
  if (a->facts.changed_ns != b->facts.changed_ns) return a->facts.changed_ns < b->facts.changed_ns;
  return is_series && a->number->value > b->number->value;
}

}  // namespace

FolderFile::FolderFile(std::filesystem::path its_path, const FileFacts& its_facts, const std::filesystem::path& log)
    : path(std::move(its_path)),
      facts(its_facts),
      is_log(path == log),
      is_packed(is_packed_name(path)),
      name(is_packed ? path.stem() : path.filename()),
      number(number_in_name(name, log.filename())) {}

const std::string& FolderFile::head() const {
  if (head_) return *head_;
  const std::optional<LogFile> file = LogFile::open(path);
  if (!file) problem_ = std::string("cannot be opened: ") + std::strerror(errno);
  is_opaque_ = !file || file->is_opaque();
  return head_.emplace(file ? file->head() : "");
}

const LogPlace& FolderFile::end() const {
  if (end_) return *end_;
  const std::optional<LogFile> file = LogFile::open(path);
  if (!file) return end_.emplace(LogPlace{facts.id, facts.changed_ns, {}, 0, 0, facts.size});
  problem_ = file->problem();
  return end_.emplace(file->place_at_end());
}

bool FolderFile::has(const LogPlace& place) const {
  // Rotations may all have one size, and each is asked about each place.
  if (end_ && std::min(place.mark.offset, end_->size) >= LogFile::head_size && end_->head_crc != place.head_crc)
    return false;
  const std::optional<LogFile> file = LogFile::open(path);
  return file && file->has(place);
}

bool FolderFile::has_time_of(const LogPlace& place) const {
  return facts.changed_ns == place.changed_ns || facts.changed_ns == place.changed_ns / ns_in_second * ns_in_second;
}

const std::string& FolderFile::problem() const {
  static_cast<void>(head());
  static_cast<void>(end());
  return problem_;
}

bool FolderFile::is_opaque() const {
  static_cast<void>(head());
  return is_opaque_;
}

size_t FolderFile::first_reading_size() const {
  return std::min({head().find("}\n"), head().find("}\r"), head().size()}) + 1;
}

bool FolderFile::repeats_itself() const {
  const size_t size = first_reading_size();
  return head().find(std::string_view(head()).substr(0, size), size) != std::string::npos;
}

bool FolderFile::is_known_by(uint64_t size) const {
  constexpr size_t line_end_size = 2;
  return size > first_reading_size() + line_end_size && !repeats_itself();
}

bool FolderFile::is_copy_of(const FolderFile& source) const {
  if (source.head().compare(0, head().size(), head()) != 0 || source.size() < size()) return false;
  // copytruncate is between its two steps, or the log has not gone on since.
  const bool is_as_copied = source.is_log && source.size() == size() && source.facts.changed_ns <= facts.changed_ns;
  // Any file may start with one same line, such as a banner. Then it is a copy only if it cannot be a rotation.
  const bool stands_apart = source.is_log ? source.size() > size() : !are_named_alike(name, source.name);
  return (is_as_copied || source.is_known_by(size()) || (stands_apart && !source.repeats_itself())) &&
         source.has(end());
}

std::vector<FolderFile> list_log_folder(const std::filesystem::path& log) {
  std::set<std::filesystem::path> paths;
  for (const std::filesystem::path& folder : folders_of_log(log)) {
    std::error_code ignored;  // a folder that cannot be listed has no files
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder, ignored)) paths.insert(path);
  }
  std::vector<FolderFile> files;
  std::set<uint64_t> ids;
  const auto add = [&](const std::filesystem::path& path) {
    const std::optional<FileFacts> facts = facts_of_file(path);
    if (!facts) return;
    FolderFile file(path, *facts, log);
    // Compression is not over until it has deleted the plain file.
    const std::filesystem::path plain = path.parent_path() / file.name;
    if (file.is_packed && paths.count(plain) != 0 &&
        (file.is_opaque() || FolderFile(plain, {}, log).head().rfind(file.head(), 0) == 0)) {
      return;
    }
    if (ids.insert(facts->id).second) files.push_back(std::move(file));
  };
  add(log);
  paths.erase(log);
  std::for_each(paths.begin(), paths.end(), add);
  return files;
}

int64_t log_folder_changed_ns(const std::filesystem::path& log) {
  int64_t latest = 0;
  for (const std::filesystem::path& path : folders_of_log(log)) {
    struct stat folder {};
    if (::stat(path.c_str(), &folder) == 0)
      latest = std::max<int64_t>(latest, folder.st_ctim.tv_sec * ns_in_second + folder.st_ctim.tv_nsec);
  }
  return latest;
}

// Counts may rise or fall, and a copy loses the times. But if only one count lies beside the last, that file is next.
void sort_rotations(FolderFiles& files, const FolderFile* last) {
  const auto is_beside_last = [&last](const FolderFile* file) {
    return last != nullptr && are_of_one_series(*file, *last) &&
           std::abs(file->number->value - last->number->value) == 1;
  };
  for (auto rest = files.begin(); rest != files.end(); last = *rest++) {
    const auto next = std::count_if(rest, files.end(), is_beside_last) == 1
                          ? std::find_if(rest, files.end(), is_beside_last)
                          : std::min_element(rest, files.end(), seems_older);
    std::iter_swap(rest, next);
  }
}

}  // namespace larder::cli
