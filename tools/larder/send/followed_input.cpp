#include "send/followed_input.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "common/failure.hpp"
#include "export/times.hpp"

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

}  // namespace

FollowedInput::Track::Track(FollowedInput& input, LogFile its_file, const ItemSplitter::Mark& start)
    : file(std::move(its_file)), place(file.place_at(start)), splitter([this, &input](const ItemSplitter::Item& item) {
        place = file.place_at(splitter.mark());
        input.take(item);
      }) {
  splitter.start_at(start);
}

FollowedInput::FollowedInput(const SendOptions& options) : Input(options), path_(path_of_log(options.follow)) {
  if (const std::optional<LogFile> file = open_log(path_)) judge_age_of(file->descriptor());
}

// A log whose folder has moved has its place under the old path. Another log may have the same bytes, so a file with
// a new inode counts only if the old path leads to no other log, and this path has no file that was read before.
std::string FollowedInput::place_among(const Bookmark& bookmark) const {
  if (bookmark.namesakes.empty()) return bookmark.place;
  const LogRotation files(path_, 0);
  enum class Found { nothing, copy, same_file };
  const auto look_for = [&files](const std::string& place) {
    std::istringstream text(place);
    LogPlace front;
    const std::optional<LogFile> file = text >> front ? files.find(front) : std::nullopt;
    return !file ? Found::nothing : file->inode() == front.inode ? Found::same_file : Found::copy;
  };
  const bool has_own_file = look_for(bookmark.place) == Found::same_file;
  for (const auto& [old_path, place] : bookmark.namesakes) {
    const std::optional<FileFacts> there = facts_of_file(old_path);
    const bool is_vacated = !there || there->inode == facts_of_file(path_).value_or(FileFacts()).inode;
    const Found found = look_for(place);
    if (found == Found::nothing || (found == Found::copy && (has_own_file || !is_vacated))) continue;
    log_line(fmt::format("{} was {}: going on from its place there", path_.string(), old_path));
    return place;
  }
  return bookmark.place;
}

// The files have all that the journal lacks, so what is in hand is simply read again.
void FollowedInput::start_from(const std::string& place) {
  waiting().clear();
  caught_up_at_.reset();
  behind_.reset();
  std::istringstream text(place);
  LogPlace front;
  if (!(text >> front)) {
    unread_since_ns_ = wall_clock_ns();
    front_ = track_from_start(path_);
    if (front_) unread_since_ns_ = front_->place.changed_ns;
    return;
  }
  if (LogPlace behind; text >> behind) behind_ = track_behind(behind, front);
  go_on_from(front);
}

std::string FollowedInput::place() const {
  const LogPlace front = front_ ? front_->place : LogPlace{0, unread_since_ns_, {}};
  return behind_ ? front.text() + ' ' + behind_->place.text() : front.text();
}

LogRotation FollowedInput::rotation() const { return {path_, behind_ ? behind_->file.inode() : 0}; }

// `file` is open at `place`. What is wrong with it is said when it is first met, and not by each later run.
std::unique_ptr<FollowedInput::Track> FollowedInput::track_in(std::optional<LogFile> file, const LogPlace& place) {
  if (!file) return nullptr;
  if (file->inode() != place.inode && !file->problem().empty()) {
    report_lost_lines(fmt::format("{} {}. Give its other lines to another run", file->name(), file->problem()));
  }
  return std::make_unique<Track>(*this, std::move(*file), place.mark);
}

std::unique_ptr<FollowedInput::Track> FollowedInput::track_from_start(const std::filesystem::path& path) {
  return track_in(open_log(path), {});
}

// Its bytes may be too few to tell it from the file at the front.
std::unique_ptr<FollowedInput::Track> FollowedInput::track_behind(const LogPlace& place, const LogPlace& front) {
  const LogRotation files(path_, 0);
  std::optional<LogFile> file = files.find(place);
  if (!file && place.mark.offset == 0) {
    const std::optional<LogFile> packed_front = front.mark.offset != 0 ? files.find_packed(front) : std::nullopt;
    file = LogRotation(path_, packed_front ? packed_front->inode() : 0).find_packed(place);
  }
  if (file && file->name() == path_) return nullptr;
  return track_in(std::move(file), place);
}

void FollowedInput::go_on_from(const LogPlace& place) {
  unread_since_ns_ = place.changed_ns;
  const LogPlace lost = place;  // it may be a part of `front_`
  const LogRotation files = rotation();
  front_ = track_in(files.find(lost), lost);
  if (front_ || lost.mark.offset == 0) return;
  const LogPlace start{lost.inode, lost.changed_ns, {}};
  front_ = track_in(files.find(start), start);  // it may have been renamed since
  if (files.was_packed_at(lost)) return;
  const std::string what = fmt::format(
      "{} was truncated or replaced, and its folder has no readable copy of the old content. That was read as far as "
      "line {}",
      path_.string(), lost.mark.line);
  if (InputAge::is_recent(caught_up_at_, tick())) return log_line(what + ", its end; going on with the new");
  report_lost_lines(what + ", and may have had more");
}

// A file of which nothing has been read cannot show that it was truncated, but the copy that was made of it does.
void FollowedInput::check_unread_file() {
  const FileFacts facts = front_->file.facts();
  if (front_->file.bytes_read() != 0 || facts.changed_ns == front_->place.changed_ns) return;
  const std::optional<std::filesystem::path> copy = rotation().rotated_since(front_->place.changed_ns);
  if (copy && copy != next_file()) {
    if (auto track = track_from_start(*copy)) front_ = std::move(track);
  } else {
    front_->place.changed_ns = facts.changed_ns;
  }
}

// Nor can a log that was truncated and has the same bytes again. Its copy shows it, or else a write that added nothing.
void FollowedInput::check_rewritten_file() {
  const LogPlace place = front_->place;
  if (place.mark.offset == 0 || !front_->file.was_written()) return;
  if (facts_of_file(path_).value_or(FileFacts()).inode != place.inode) return;
  if (LogRotation::may_have_new_file(path_, place.changed_ns)) {
    if (std::unique_ptr<Track> copy = track_in(rotation().find_truncated(place), place)) {
      front_ = std::move(copy);
      return;
    }
  }
  if (!front_->file.take_rewrite() || !front_->file.is_intact()) return;
  front_->place.changed_ns = front_->file.facts().changed_ns;
  report_lost_lines(fmt::format(
      "{} was written again with the same bytes, or was touched. If those are new readings, have the producer append",
      path_.string()));
}

// Nothing while the file at the front is the log itself.
std::optional<std::filesystem::path> FollowedInput::next_file() const {
  const FileFacts facts = front_->file.facts();
  const std::optional<FileFacts> present = facts_of_file(path_);
  if (present && present->inode == facts.inode) return std::nullopt;
  if (auto rotated = rotation().rotated_after(facts, front_->place, unread_since_ns_)) return rotated;
  // Until the new file is written to, the producer still has the old one.
  return present && present->size != 0 ? std::optional(path_) : std::nullopt;
}

// Whether its half line has to be refused now, since the rest will not come or would not be seen.
bool FollowedInput::must_end_behind() const {
  if (!behind_ || !behind_->splitter.is_mid_item() || behind_->file.has_more()) return false;
  const FileFacts facts = behind_->file.facts();
  return facts.is_deleted || wall_clock_ns() - facts.changed_ns > last_line_patience_ns ||
         (front_ && !front_->file.has_more() && next_file());
}

// Or its space would never be freed. If it was compressed, that file takes its place, and so is not taken for a new
// one.
void FollowedInput::let_go_of_deleted_file() {
  if (!behind_ || !behind_->file.facts().is_deleted || behind_->file.has_more() || behind_->splitter.is_mid_item())
    return;
  const LogPlace place = behind_->place;
  unread_since_ns_ = std::max(unread_since_ns_, behind_->file.facts().changed_ns);
  behind_ = place.mark.offset != 0 ? track_in(LogRotation(path_, 0).find_packed(place), place) : nullptr;
}

void FollowedInput::follow_rotation() {
  if (behind_ && !behind_->file.is_intact()) behind_.reset();
  let_go_of_deleted_file();
  if (front_ && !front_->file.is_intact()) go_on_from(front_->place);
  if (!front_) front_ = track_from_start(rotation().rotated_since(unread_since_ns_).value_or(path_));
  if (!front_) return absence_.report(fmt::format("{} does not exist: waiting for it", path_.string()));
  absence_.clear();
  check_unread_file();
  check_rewritten_file();

  while (!(behind_ && behind_->file.has_more()) && !must_end_behind()) {
    const std::optional<std::filesystem::path> path = front_->file.has_more() ? std::nullopt : next_file();
    std::optional<LogFile> next = path ? open_log(*path) : std::nullopt;
    if (!next || front_->file.has_more()) return;
    // An editor or rsync puts a copy in the file's place.
    const LogPlace place = front_->place;
    const bool is_gone = front_->file.facts().is_deleted && place.mark.offset != 0 && !rotation().find_packed(place);
    if (is_gone && next->go_to(place)) {
      front_ = track_in(std::move(next), place);
    } else {
      behind_ = std::exchange(front_, track_in(std::move(next), {}));
      if (path == path_) unread_since_ns_ = front_->place.changed_ns;
      let_go_of_deleted_file();
    }
  }
}

bool FollowedInput::is_ready() {
  if (!waiting().empty()) return false;
  const InputAge::Tick before = tick();
  follow_rotation();
  caught_up_at_.reset();
  if (has_leftovers() || must_end_behind()) return true;
  caught_up_at_ = before;
  on_empty(before);
  return false;
}

size_t FollowedInput::read(const ReadMoment& now) {
  const bool ends_behind = must_end_behind();
  Track* const track = ends_behind || (behind_ && behind_->file.has_more()) ? behind_.get() : front_.get();
  if (track == nullptr) return 0;
  const std::string_view bytes = track->file.read(file_read_size);
  begin_read(bytes.size(), track->splitter.is_mid_item());
  track->splitter.feed(bytes);
  if (ends_behind && bytes.empty()) track->splitter.finish();
  if (!track->file.has_more()) track->splitter.pause();
  end_read(now, bytes.size() >= burst_size, true);
  return bytes.size();
}

// Half a line is not one: a later run reads it again.
bool FollowedInput::has_leftovers() const {
  return !waiting().empty() || (front_ && front_->file.has_more()) || (behind_ && behind_->file.has_more());
}

std::string FollowedInput::describe_rest() const {
  return fmt::format("a later run with --follow goes on where this one stopped in {}", path_.string());
}

}  // namespace larder::cli
