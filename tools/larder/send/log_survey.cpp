#include "send/log_survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "common/failure.hpp"
#include "send/log_matching.hpp"

namespace larder::cli {
namespace {

class LogSurveyor {
 public:
  LogSurveyor(const std::filesystem::path& log, const LogMemory* memory)
      : log_(log), is_first_(memory == nullptr), files_(list_log_folder(log)) {
    if (memory != nullptr) survey_.memory = *memory;
    names_ = {log.filename(), survey_.memory.examples};
    std::error_code ignored;
    names_.learn(std::filesystem::weakly_canonical(log, ignored).filename());
    const auto count =
        std::count_if(files_.begin(), files_.end(), [this](auto& file) { return names_.is_kin(file.name); });
    if (static_cast<size_t>(count) > LogMemory::most_files) {
      throw Failure(
          EX_NOINPUT,
          fmt::format("cannot follow {}: it has {} files, and the limit is {}. Move the oldest to another folder",
                      log_.string(), count, LogMemory::most_files));
    }
  }

  std::optional<LogSurvey> run(const LogFile* deleted) && {
    const RotationNames names_before = names_;
    matches_ = match_log_files(files_, survey_.memory, names_, deleted);
    admit_strangers(names_before);
    bool has_one_gone = false;
    for (KnownFile& known : survey_.memory.files) {
      if (const FolderFile* file = matches_.file_of(known)) {
        update(known, *file);
      } else if (!known.is_gone) {
        note_gone(known);
        has_one_gone = has_one_gone || known.kind == Kind::own;
      }
    }
    survey_.is_unlinked = has_one_gone && has_no_link() && (!survey_.lost.empty() || !has_empty_rotation());
    for (const FolderFile* file : matches_.unknown) add(*file);
    list_files();
    forget_gone_files();
    survey_.memory.examples = names_.examples;
    return has_changed_meanwhile() ? std::nullopt : std::optional(std::move(survey_));
  }

 private:
  using Kind = KnownFile::Kind;

  // Files that are not named after the log were not noted on the first run. So when their form of name is learnt, their
  // times have to say which were there before.
  void admit_strangers(const RotationNames& names_before) {
    if (names_.examples == names_before.examples) return;
    int64_t read_ns = 0;
    std::set<const FolderFile*> known_files;
    for (const KnownFile& known : survey_.memory.files) {
      if (known.is_log && !known.is_gone) read_ns = known.place.changed_ns;
      known_files.insert(matches_.file_of(known));
    }
    for (const FolderFile& file : files_) {
      if (file.is_log || names_before.is_kin(file.name) || !names_.is_kin(file.name) || known_files.count(&file) != 0)
        continue;
      matches_.unknown.push_back(&file);
      if (file.facts.changed_ns < read_ns) passed_.insert(&file);
    }
  }

  // Rotations are removed oldest first, so one that is still there vouches for all after it. A log that was empty does
  // not, since it may have been filled and truncated.
  [[nodiscard]] bool has_no_link() const {
    const auto was_read = [](const KnownFile& known) {
      return known.kind == Kind::own && known.place.mark.offset != 0;
    };
    const auto is_link = [&](const KnownFile& known) {
      const FolderFile* file = matches_.file_of(known);
      return file != nullptr && (was_read(known) || names_.is_rotation(file->name));
    };
    const std::vector<KnownFile>& known = survey_.memory.files;
    return passed_.empty() && std::any_of(known.begin(), known.end(), was_read) &&
           std::none_of(known.begin(), known.end(), is_link);
  }

  // Those are not remembered, so it may be a link: an idle log is rotated until no file with lines is left.
  [[nodiscard]] bool has_empty_rotation() const {
    return std::any_of(files_.begin(), files_.end(),
                       [this](const FolderFile& file) { return names_.is_rotation(file.name) && file.size() == 0; });
  }

  void note_unreadable(const FolderFile& file) {
    survey_.unreadable.push_back(fmt::format("{} {}", file.path.string(), file.problem()));
  }

  void update(KnownFile& known, const FolderFile& file) {
    known.is_log = file.is_log;
    known.is_gone = false;
    if (file.is_log) known.kind = Kind::own;
    // The log's own place keeps its time, which shows a write that added nothing.
    if (known.is_unchanged(file.facts, file.is_packed) || (file.is_log && file.facts.id == known.place.file_id)) return;
    if (known.kind != Kind::own) {
      known.place = file.end();
      return;
    }
    if (!file.problem().empty() && !(known.was_read_to_end() && file.has_time_of(known.place))) note_unreadable(file);
    if (file.size() != known.place.size) known.rest = KnownFile::Rest::unread;
    known.place.file_id = file.facts.id;
    known.place.changed_ns = file.facts.changed_ns;
    known.place.size = file.size();
  }

  // It may have become a file that cannot be read. If all of it was sent, nothing is lost by that.
  void note_gone(KnownFile& known) {
    known.is_gone = true;
    const auto heir = std::find_if(matches_.unknown.begin(), matches_.unknown.end(), [&known](const FolderFile* file) {
      return (file->has_time_of(known.place) || file->facts.id == known.place.file_id) && !file->problem().empty();
    });
    if (heir == matches_.unknown.end()) {
      const bool may_have_more = known.is_log || !known.was_read_to_end();
      if (known.kind == Kind::own && known.place.mark.offset != 0 && may_have_more) survey_.lost.push_back(known);
      return;
    }
    if (known.place.mark.offset == 0 && known.kind == Kind::own) return;  // then the heir is a new file like any other
    if (known.kind == Kind::own && !(known.was_read_to_end() && (*heir)->has_time_of(known.place)))
      note_unreadable(**heir);
    passed_.insert(*heir);
  }

  // Until its source has been begun, a copy is not remembered: it has to be sent if the source is truncated first.
  void add_copy(const FolderFile& file, const FolderFile* source) {
    const auto is_begun = [&](const KnownFile& known) {
      return known.place.mark.offset != 0 && matches_.file_of(known) == source;
    };
    const std::vector<KnownFile>& known = survey_.memory.files;
    const bool is_of_rotation = source != nullptr && !source->is_log;
    if (source != nullptr && !(is_first_ && is_of_rotation) && std::none_of(known.begin(), known.end(), is_begun)) {
      survey_.is_final = false;
      return;
    }
    survey_.memory.add(Kind::copy, file.end());
    if (is_of_rotation && !is_first_ && names_.is_rotation(file.name))
      survey_.remarks.push_back(
          fmt::format("{} is not sent: it is a copy of {}", file.path.string(), source->path.string()));
  }

  void add(const FolderFile& file) {
    const bool is_rotation = names_.is_rotation(file.name);
    if (const auto copy = matches_.copies.find(&file); copy != matches_.copies.end()) {
      add_copy(file, copy->second);
    } else if (is_first_ || passed_.count(&file) != 0) {
      if (is_rotation || names_.may_be_learnt(file.name)) survey_.memory.add(Kind::passed, file.end());
    } else if (is_rotation && file.is_opaque() && file.facts.size != 0) {
      note_unreadable(file);
      survey_.memory.add(Kind::passed, file.end());
    } else if (is_rotation && (file.size() != 0 || !file.problem().empty())) {
      unsent_.push_back(&file);
    }
  }

  // Those that have been begun keep their order, and the others follow.
  void list_files() {
    std::map<const FolderFile*, uint64_t> numbers;
    FolderFiles rotations;
    for (const KnownFile& known : survey_.memory.files) {
      const FolderFile* file = matches_.file_of(known);
      if (file == nullptr || known.kind != Kind::own) continue;
      numbers[file] = known.number;
      if (!file->is_log) (known.place.mark.offset != 0 ? rotations : unsent_).push_back(file);
    }
    sort_rotations(unsent_, rotations.empty() ? nullptr : rotations.back());
    rotations.insert(rotations.end(), unsent_.begin(), unsent_.end());
    for (const FolderFile* file : rotations) survey_.rotations.push_back({file->path, file->facts, numbers[file]});
    if (!files_.empty() && files_.front().is_log) survey_.log = {log_, files_.front().facts, numbers[files_.data()]};
  }

  // It has room for as many files as the log ever had, so a disk that is unmounted for a while costs nothing.
  void forget_gone_files() {
    constexpr size_t least_gone = 16;
    LogMemory& memory = survey_.memory;
    auto gone = static_cast<size_t>(
        std::count_if(memory.files.begin(), memory.files.end(), [](auto& file) { return file.is_gone; }));
    const size_t present = memory.files.size() - gone + unsent_.size() + 1;  // with the next log
    memory.most_present = std::max(memory.most_present, present);
    const size_t room = std::min(memory.most_present, LogMemory::most_files) + least_gone;
    std::vector<KnownFile> kept;
    for (const KnownFile& file : memory.files) {
      if (file.is_gone && (present + gone > room || file.place.mark.offset == 0)) {
        --gone;
      } else {
        kept.push_back(file);
      }
    }
    memory.files = std::move(kept);
  }

  // Known files may grow meanwhile, and so may other logs. A new rotation that grows is still being made.
  [[nodiscard]] bool has_changed_meanwhile() const {
    const auto bears_on_log = [this](const FolderFile& file) { return file.is_log || names_.is_kin(file.name); };
    const std::vector<FolderFile> now = list_log_folder(log_);
    auto later = now.begin();
    for (const FolderFile& file : files_) {
      if (!bears_on_log(file)) continue;
      later = std::find_if(later, now.end(), bears_on_log);
      if (later == now.end() || later->path != file.path || later->facts.id != file.facts.id) return true;
      if (later->facts.size < file.facts.size || (file.is_log && later->head().rfind(head_of_log_, 0) != 0))
        return true;
      if (later->facts.size > file.facts.size && std::count(unsent_.begin(), unsent_.end(), &file) != 0) return true;
      ++later;
    }
    return std::any_of(later, now.end(), bears_on_log);
  }

  const std::filesystem::path& log_;
  bool is_first_;
  std::vector<FolderFile> files_;
  std::string head_of_log_ = !files_.empty() && files_.front().is_log ? files_.front().head() : "";
  RotationNames names_;
  LogMatches matches_;
  std::set<const FolderFile*> passed_;
  FolderFiles unsent_;
  LogSurvey survey_;
};

}  // namespace

std::optional<LogSurvey> survey_log(const std::filesystem::path& log, const LogMemory* memory, const LogFile* deleted) {
  return LogSurveyor(log, memory).run(deleted);
}

}  // namespace larder::cli
