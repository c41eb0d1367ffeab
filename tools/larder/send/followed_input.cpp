#include "send/followed_input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "common/failure.hpp"
#include "export/times.hpp"
#include "send/log_folder.hpp"

namespace larder::cli {
namespace {

// How long a rotated file may end in half a line before that line is refused.
constexpr int64_t last_line_patience_ns = 10'000'000'000;

int64_t wall_clock_ns() { return wall_clock_ms() * 1'000'000; }

// The same from any working directory. The log itself may be a link that rotation moves.
std::filesystem::path path_of_log(const std::string& given) {
  const std::filesystem::path path = std::filesystem::absolute(given);
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::canonical(path.parent_path(), error);
  if (error) throw Failure(EX_NOINPUT, fmt::format("cannot follow {}: {}", given, error.message()));
  if (is_packed_name(path)) throw Failure(EX_NOINPUT, fmt::format("cannot follow {}: it is compressed", given));
  return folder / path.filename();
}

// Nothing if there is no such file.
std::optional<LogFile> open_log(const std::filesystem::path& path) {
  std::optional<LogFile> file = LogFile::open(path);
  if (file || errno == ENOENT) return file;
  throw Failure(EX_NOINPUT, fmt::format("cannot read {}: {}", path.string(), std::strerror(errno)));
}

// Whether the folder that `file` was last in has a rotation of `log` with later lines.
bool has_later_rotation(const LogFile& file, const std::filesystem::path& log, const RotationNames& names) {
  std::error_code error;
  const std::filesystem::path last =
      std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", file.descriptor()), error);
  if (error || last == log) return false;
  const std::vector<FolderFile> others = list_log_folder(last.parent_path() / log.filename());
  return std::any_of(others.begin(), others.end(), [&](const FolderFile& other) {
    return names.is_rotation(other.name) && other.facts.changed_ns > file.facts().changed_ns && !file.has(other.end());
  });
}

enum class LogTrace { nothing, copy, same_file };

// What the folder of `log` has of the files that were sent from `place`.
LogTrace trace_of_place(const std::filesystem::path& log, const std::string& place, bool counts_gone_files) {
  std::optional<LogMemory> memory = LogMemory::of_place(place);
  std::optional<LogSurvey> survey;
  while (memory && !survey) survey = survey_log(log, &*memory);
  if (!survey) return LogTrace::nothing;
  if (survey->log) survey->rotations.push_back(*survey->log);
  LogTrace trace = LogTrace::nothing;
  for (const LogSurvey::File& file : survey->rotations) {
    const KnownFile* known = memory->find(file.number);
    if (known != nullptr && (counts_gone_files || !known->is_gone))
      trace = std::max(trace, known->place.file_id == file.facts.id ? LogTrace::same_file : LogTrace::copy);
  }
  return trace;
}

}  // namespace

FollowedInput::Track::Track(FollowedInput& input, LogFile its_file, const KnownFile& known)
    : file(std::move(its_file)),
      number(known.number),
      is_log(known.is_log),
      place(known.place),
      splitter([this, &input](const ItemSplitter::Item& item) {
        place = file.place_at(splitter.mark());
        input.short_place_ = KnownFile::text_of(number, place);
        input.take(item);
      }) {
  splitter.start_at(place.mark);
}

FollowedInput::FollowedInput(const SendOptions& options) : Input(options), path_(path_of_log(options.follow)) {
  if (const std::optional<LogFile> file = open_log(path_)) judge_age_of(file->descriptor());
}

// A log whose folder has moved has its place under the old path. Another log may have the same bytes, so a file with
// a new inode counts only if the old path leads to no other log, and this path has no file that was read before.
std::string FollowedInput::place_among(const Bookmark& bookmark) const {
  if (bookmark.namesakes.empty()) return bookmark.place;
  const bool has_own_file = trace_of_place(path_, bookmark.place, false) == LogTrace::same_file;
  for (const auto& [old_path, place] : bookmark.namesakes) {
    const std::optional<FileFacts> there = facts_of_file(old_path);
    const bool is_vacated = !there || there->id == facts_of_file(path_).value_or(FileFacts()).id;
    const LogTrace trace = trace_of_place(path_, place, !has_own_file);
    if (trace == LogTrace::nothing || (trace == LogTrace::copy && (has_own_file || !is_vacated))) continue;
    log_line(fmt::format("{} was {}: going on from its place there", path_.string(), old_path));
    return place;
  }
  return bookmark.place;
}

// The files have all that the journal lacks, so what is in hand is simply read again.
void FollowedInput::start_from(const std::string& place) {
  waiting().clear();
  caught_up_at_.reset();
  looked_at_.reset();
  track_.reset();
  survey_.reset();
  surveyed_folder_ns_ = 0;
  short_place_ = place.substr(0, place.find('\n'));
  memory_text_ = place.substr(short_place_.size());
  if (std::optional<LogMemory> memory = LogMemory::of_place(place)) survey_.emplace().memory = std::move(*memory);
}

// Whether no more lines are to be expected in a rotation. A producer may still write to the newest.
bool FollowedInput::is_closed(uint64_t number, const FileFacts& facts) const {
  if (!survey_->rotations.empty() && number != 0 && survey_->rotations.back().number != number) return true;
  const bool is_idle = wall_clock_ns() - facts.changed_ns > last_line_patience_ns;
  const bool has_moved_on = facts_of_file(path_).value_or(FileFacts()).size != 0;
  return facts.is_deleted ? is_idle || has_moved_on : is_idle && has_moved_on;
}

// Whether its half line has to be refused now, since the rest will not come or would not be seen.
bool FollowedInput::must_end_track() const {
  if (!track_ || !track_->splitter.is_mid_item() || track_->file.has_more()) return false;
  const FileFacts facts = track_->file.facts();
  return (!track_->is_log || facts.is_deleted) && is_closed(track_->is_log ? 0 : track_->number, facts);
}

void FollowedInput::note_progress() {
  KnownFile* const known = track_ ? survey_->memory.find(track_->number) : nullptr;
  if (known == nullptr || !track_->was_read) return;
  track_->was_read = false;
  known->place = track_->place;
  known->rest = KnownFile::Rest::unread;
  if (track_->file.bytes_read() < track_->file.known_size()) return;
  known->place.size = track_->file.bytes_read();
  known->place.changed_ns = track_->file.changed_ns();
  known->rest = track_->splitter.is_mid_item() ? KnownFile::Rest::half_line : KnownFile::Rest::none;
}

// Whether the file at hand was moved to another folder, by the `memory` of a new survey.
bool FollowedInput::has_track_left(LogMemory& memory) const {
  if (!track_ || track_->file.facts().is_deleted || !track_->file.is_intact()) return false;
  const KnownFile* known = memory.find(track_->number);
  return (known == nullptr || known->is_gone) && track_->file.id() != facts_of_file(path_).value_or(FileFacts()).id;
}

// True if it counted as a refusal.
bool FollowedInput::report(const KnownFile& lost) {
  const bool is_at_hand = track_ && track_->number == lost.number;
  if (is_at_hand && (track_->file.facts().is_deleted || has_track_left(survey_->memory))) return false;
  const std::string what = fmt::format(
      "{}{} was truncated, replaced or removed, and its folder has no readable copy of the old content. That was read "
      "as far as line {}",
      lost.is_log ? "" : "a rotation of ", path_.string(), lost.place.mark.line);
  if (is_at_hand && InputAge::is_recent(caught_up_at_, tick())) {
    log_line(what + ", its end at the last look; going on with the new");
    return false;
  }
  report_lost_lines(what + ", and may have had more");
  return true;
}

void FollowedInput::report_survey() {
  bool is_refused = !survey_->unreadable.empty();
  for (const KnownFile& lost : survey_->lost) is_refused = report(lost) || is_refused;
  for (const std::string& why : survey_->unreadable) report_lost_lines(why + ". Give its other lines to another run");
  for (const std::string& remark : survey_->remarks) log_line(remark);
  if (is_refused || !survey_->is_unlinked) return;
  const RotationNames names{path_.filename(), survey_->memory.examples};
  if (InputAge::is_recent(looked_at_, tick()) && !(track_ && has_later_rotation(track_->file, path_, names))) return;
  report_lost_lines(fmt::format(
      "none of the files that were read of {} is left in its folder, so whole rotations may have come and gone. Keep "
      "more rotations there",
      path_.string()));
}

bool FollowedInput::needs_survey() const {
  if (surveyed_folder_ns_ == 0 || surveyed_folder_ns_ != log_folder_changed_ns(path_)) return true;
  if (track_ && !track_->file.is_intact()) return true;
  if (facts_of_file(path_).value_or(FileFacts()).id != (survey_->log ? survey_->log->facts.id : 0)) return true;
  if (survey_->rotations.empty()) return false;
  const LogSurvey::File& newest = survey_->rotations.back();
  return facts_of_file(newest.path).value_or(FileFacts()).size != newest.facts.size;
}

// False if the files are changing just now.
bool FollowedInput::survey() {
  // A second change within one tick of the clock would leave the folder's time as it is.
  constexpr int64_t longest_tick_ns = 50'000'000;
  const int64_t folder_ns = log_folder_changed_ns(path_);
  const bool is_calm = std::abs(wall_clock_ns() - folder_ns) > longest_tick_ns;
  surveyed_folder_ns_ = 0;
  const bool is_deleted = track_ && track_->file.facts().is_deleted;
  std::optional<LogSurvey> found =
      survey_log(path_, survey_ ? &survey_->memory : nullptr, is_deleted ? &track_->file : nullptr);
  if (!found) return false;
  const bool has_left = has_track_left(found->memory);
  if (has_left && track_->file.has_more()) {
    track_->is_log = false;  // so it is read to its end before the place says that it has gone
    return false;
  }
  if (is_calm && found->is_final) surveyed_folder_ns_ = folder_ns;
  survey_ = std::move(found);
  report_survey();

  if (!track_) return true;
  const KnownFile* known = survey_->memory.find(track_->number);
  const bool is_found = known != nullptr && !known->is_gone && known->place.file_id == track_->file.id();
  track_->is_log = is_found && known->is_log;
  // A rotation that has not been begun takes its turn with the others.
  const bool awaits_turn = !track_->is_log && track_->file.bytes_read() == 0 && track_->file.has_more();
  if (is_deleted) track_->number = 0;  // it stays open for a producer that has not opened the new log
  if (!track_->file.is_intact() || (!is_deleted && !has_left && (!is_found || awaits_turn))) track_.reset();
  return true;
}

// Null if the file at hand is as good as any.
LogSurvey::File* FollowedInput::next_file() {
  const uint64_t at_hand = track_ ? track_->number : 0;
  for (LogSurvey::File& file : survey_->rotations) {
    const KnownFile* known = survey_->memory.find(file.number);
    if (known == nullptr) return &file;
    const bool must_end = known->rest == KnownFile::Rest::half_line && is_closed(file.number, file.facts);
    if (file.number != at_hand && (known->rest == KnownFile::Rest::unread || must_end)) return &file;
  }
  if (!survey_->log || (track_ && track_->is_log)) return nullptr;
  // Until the new log is written to, the producer still has the old one.
  return track_ && facts_of_file(path_).value_or(FileFacts()).size == 0 ? nullptr : &*survey_->log;
}

// False if the file is no longer as the survey found it.
bool FollowedInput::turn_to(LogSurvey::File& next) {
  KnownFile* known = survey_->memory.find(next.number);
  std::optional<LogFile> file = open_log(next.path);
  if (!file || file->id() != next.facts.id || (known != nullptr && !file->go_to(known->place))) {
    if (known != nullptr) known->place.changed_ns = 0;  // so the next survey does not take it on trust
    surveyed_folder_ns_ = 0;
    return false;
  }
  if (known == nullptr) {
    if (!file->problem().empty())
      report_lost_lines(fmt::format("{} {}. Give its other lines to another run", file->name(), file->problem()));
    known = &survey_->memory.add(KnownFile::Kind::own, file->place_at({}));
    known->is_log = next.path == path_;
    known->place.size = file->facts().size;
    next.number = known->number;
  }
  if (!file->has_more()) known->rest = KnownFile::Rest::none;
  track_ = std::make_unique<Track>(*this, std::move(*file), *known);
  return true;
}

// A log that was truncated and has the same bytes again shows only by a write that added nothing.
bool FollowedInput::take_rewrite() {
  if (!track_ || !track_->is_log || track_->place.mark.offset == 0) return false;
  if (!track_->file.take_rewrite() || !track_->file.is_intact()) return false;
  survey_->memory.find(track_->number)->place.changed_ns = track_->file.changed_ns();
  report_lost_lines(fmt::format(
      "{} was written again with the same bytes, or was touched. If those are new readings, have the producer append",
      path_.string()));
  return true;
}

// A rotation that is open can lose no lines, so it is read to its end before the folder is looked at again.
bool FollowedInput::is_amid_rotation() const {
  if (!track_ || !track_->file.is_intact()) return false;
  if (track_->file.facts().is_deleted) return track_->file.has_more() || track_->splitter.is_mid_item();
  return !track_->is_log && (track_->file.has_more() || must_end_track());
}

// The old file stays at hand until the new log is written to, but a later run must be able to miss the new one.
void FollowedInput::remember_empty_log() {
  if (!survey_->log || survey_->log->number != 0 || survey_->log->facts.size != 0 || next_file() != nullptr) return;
  LogSurvey::File& log = *survey_->log;
  KnownFile& known = survey_->memory.add(KnownFile::Kind::own, {log.facts.id, log.facts.changed_ns, {}, 0, 0, 0});
  known.is_log = true;
  log.number = known.number;
}

// Leaves the file that has the next lines at hand. False if the files are changing just now.
bool FollowedInput::look() {
  if (is_amid_rotation()) return true;
  note_progress();
  bool is_changed = needs_survey();
  if (is_changed && !survey()) return false;
  looked_at_ = tick();
  bool is_sure = true;
  for (; is_sure && !is_amid_rotation() && next_file() != nullptr; is_changed = true) {
    is_sure = turn_to(*next_file());
  }
  if (is_changed) remember_empty_log();
  if ((is_sure && take_rewrite()) || is_changed) memory_text_ = survey_->memory.text();
  return is_sure;
}

bool FollowedInput::is_ready() {
  if (!waiting().empty()) return false;
  const InputAge::Tick before = tick();
  if (!look() && !look()) return false;
  if (track_) {
    absence_.clear();
  } else {
    absence_.report(fmt::format("{} does not exist: waiting for it", path_.string()));
  }
  caught_up_at_.reset();
  if (track_ && (track_->file.has_more() || must_end_track())) return true;
  caught_up_at_ = before;
  on_empty(before);
  return false;
}

size_t FollowedInput::read(const ReadMoment& now) {
  if (!track_) return 0;
  const bool ends = must_end_track();
  track_->was_read = true;
  const std::string_view bytes = track_->file.read(file_read_size);
  begin_read(bytes.size(), track_->splitter.is_mid_item());
  track_->splitter.feed(bytes);
  if (ends && bytes.empty()) track_->splitter.finish();
  if (!track_->file.has_more()) track_->splitter.pause();
  end_read(now, bytes.size() >= burst_size, true);
  return bytes.size();
}

// Half a line is not one: a later run reads it again.
bool FollowedInput::has_leftovers() const {
  const bool log_waits = !(track_ && track_->is_log) && facts_of_file(path_).value_or(FileFacts()).size != 0;
  return !waiting().empty() || (track_ && track_->file.has_more()) || log_waits;
}

std::string FollowedInput::describe_rest() const {
  return fmt::format("a later run with --follow goes on where this one stopped in {}", path_.string());
}

}  // namespace larder::cli
