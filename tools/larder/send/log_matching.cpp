#include "send/log_matching.hpp"

#include <algorithm>

namespace larder::cli {
namespace {

// The surer kinds of match come first.
class LogMatcher {
 public:
  LogMatcher(const std::vector<FolderFile>& files, const LogMemory& memory, RotationNames& names)
      : files_(files), known_(memory.files), is_surveyed_(memory.most_present != 0), names_(names) {
    for (const FolderFile& file : files) {
      // Even no lines take some bytes when they are compressed.
      if (!file.is_log && (file.facts.size != 0 || file.is_packed) && names.is_kin(file.name))
        found_.unknown.push_back(&file);
    }
  }

  LogMatches run(const LogFile* deleted) && {
    match_same_files();
    match_equal_files();
    learn_names();
    find_copies();
    if (deleted != nullptr) find_copies_of(*deleted);
    match_grown_files();
    return std::move(found_);
  }

 private:
  using Kind = KnownFile::Kind;

  void match(const KnownFile& known, const FolderFile* file) {
    // A copy gives way to a file whose lines it has.
    if (const auto holder = holders_.find(file); holder != holders_.end()) found_.known.erase(holder->second);
    found_.known[known.number] = file;
    holders_[file] = known.number;
    found_.unknown.erase(std::remove(found_.unknown.begin(), found_.unknown.end(), file), found_.unknown.end());
    found_.copies.erase(file);
    if (known.kind == Kind::copy) found_.copies[file] = nullptr;
    if (known.kind == Kind::own && !file->is_log) names_.learn(file->name);
  }

  // Under any name. A log that has changed is left for later, since it may have been truncated and filled again.
  void match_same_files() {
    std::map<uint64_t, const FolderFile*> by_id;
    for (const FolderFile& file : files_) by_id[file.facts.id] = &file;
    for (const KnownFile& known : known_) {
      const FolderFile* file = by_id[known.place.file_id];
      if (file == nullptr || known.is_gone || holders_.count(file) != 0) continue;
      const bool is_unchanged = known.is_unchanged(file->facts, file->is_packed);
      const bool may_be_same = is_unchanged || (!file->is_log && known.kind != Kind::copy);
      if (may_be_same && ((is_unchanged && !file->is_log) || file->has(known.place))) match(known, file);
    }
  }

  // Where equal files come by chance, a removed one must not account for a new one. Then the times have to agree too.
  [[nodiscard]] bool is_equal(const KnownFile& known, const FolderFile& file) const {
    if (file.end().size != known.place.size || !file.has(known.place)) return false;
    if (file.has_time_of(known.place) || file.is_known_by(file.size())) return true;
    const auto is_twin = [&known](const KnownFile& other) {
      return &other != &known && other.kind != Kind::copy && known.kind != Kind::copy &&
             other.place.head_crc == known.place.head_crc;
    };
    return !known.is_gone && !file.repeats_itself() && std::none_of(known_.begin(), known_.end(), is_twin);
  }

  // Rotations that were compressed, or copied with their folder. Copies go first, since they can give way.
  void match_equal_files() {
    for (const bool are_copies : {true, false}) {
      for (const KnownFile& known : known_) {
        const bool is_wanted =
            !known.is_log && known.place.mark.offset != 0 && (known.kind == Kind::copy) == are_copies;
        if (!is_wanted || found_.file_of(known) != nullptr) continue;
        const auto file = std::find_if(found_.unknown.begin(), found_.unknown.end(),
                                       [&](auto* one) { return is_equal(known, *one); });
        if (file != found_.unknown.end()) match(known, *file);
      }
    }
  }

  // A file that has the log's lines shows what names rotation gives. Before any line was read, any likely name does.
  void learn_names() {
    const auto is_read = [](const KnownFile& known) { return known.kind == Kind::own && known.place.mark.offset != 0; };
    const auto last = std::find_if(known_.rbegin(), known_.rend(), is_read);
    const auto teaches = [&](const FolderFile* file) {
      if (names_.is_rotation(file->name)) return names_.learn(file->name);  // each count lets the next one in
      if (!names_.is_likely(file->name)) return false;
      return (last == known_.rend() ? is_surveyed_ : file->has(last->place)) && names_.learn(file->name);
    };
    while (std::any_of(found_.unknown.begin(), found_.unknown.end(), teaches)) {
    }
  }

  void find_copies() {
    // Of two equal files, the one with a stranger's name or the later one is the copy.
    FolderFiles files = found_.unknown;
    sort_rotations(files, nullptr);
    std::stable_partition(files.begin(), files.end(), [this](auto* file) { return names_.is_rotation(file->name); });
    std::reverse(files.begin(), files.end());
    FolderFiles sources;
    for (const FolderFile& file : files_) {
      if (file.is_log || holders_.count(&file) != 0 || names_.is_rotation(file.name)) sources.push_back(&file);
    }
    for (const FolderFile* file : files) {
      if (file->is_opaque() || file->head().empty()) continue;
      const auto source = std::find_if(sources.begin(), sources.end(), [&](const FolderFile* other) {
        return other != file && file->is_copy_of(*other) && found_.copies.count(other) == 0;
      });
      if (source != sources.end()) found_.copies[file] = *source;
    }
  }

  // A producer may have written more to a file after it was compressed and deleted.
  void find_copies_of(const LogFile& deleted) {
    for (const FolderFile* file : found_.unknown) {
      if (file->is_known_by(file->size()) && deleted.has(file->end())) found_.copies.emplace(file, nullptr);
    }
  }

  // Where a file may have gone on, the likeliest first: a new rotation, the log, and the longest of the others.
  [[nodiscard]] FolderFiles heirs() const {
    FolderFiles heirs;
    FolderFiles others;
    for (const auto& [copy, source] : found_.copies) others.push_back(copy);
    for (const FolderFile* file : found_.unknown) {
      if (found_.copies.count(file) == 0) (names_.is_rotation(file->name) ? heirs : others).push_back(file);
    }
    sort_rotations(heirs, nullptr);
    if (!files_.empty() && files_.front().is_log && holders_.count(files_.data()) == 0) heirs.push_back(files_.data());
    std::stable_sort(others.begin(), others.end(), [](auto* a, auto* b) { return a->size() > b->size(); });
    heirs.insert(heirs.end(), others.begin(), others.end());
    return heirs;
  }

  // Any start will do for a recent file, which is likely to have grown.
  [[nodiscard]] bool is_heir(const KnownFile& known, bool is_recent, const FolderFile& file) const {
    if (known.place.mark.offset == 0) return file.is_log && file.facts.id == known.place.file_id;
    if (!is_recent && found_.copies.count(&file) != 0) return false;
    const bool is_likely = is_recent && (known.is_log || !file.is_log);
    return (is_likely || file.is_known_by(known.place.mark.offset)) && file.has(known.place);
  }

  void match_grown_files() {
    FolderFiles files = heirs();
    size_t later_files = 0;
    for (auto known = known_.rbegin(); known != known_.rend(); ++known) {
      const bool is_recent = known->kind == Kind::own && !known->is_gone &&
                             (later_files++ < 2 || known->is_log || !known->was_read_to_end());
      if (found_.file_of(*known) != nullptr || known->kind == Kind::copy) continue;
      const auto heir =
          std::find_if(files.begin(), files.end(), [&](auto* file) { return is_heir(*known, is_recent, *file); });
      if (heir == files.end()) continue;
      match(*known, *heir);
      files.erase(heir);
    }
  }

  const std::vector<FolderFile>& files_;
  const std::vector<KnownFile>& known_;
  bool is_surveyed_;  // false on the first run
  RotationNames& names_;
  LogMatches found_;
  std::map<const FolderFile*, uint64_t> holders_;  // `found_.known`, the other way round
};

}  // namespace

LogMatches match_log_files(const std::vector<FolderFile>& files, const LogMemory& memory, RotationNames& names,
                           const LogFile* deleted) {
  return LogMatcher(files, memory, names).run(deleted);
}

}  // namespace larder::cli
