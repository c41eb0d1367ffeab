#include "send/followed_input.hpp"

#include <fmt/core.h>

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

FollowedInput::FollowedInput(const SendOptions& options)
    : Input(options), path_(path_of_log(options.follow)), rotation_(path_) {
  if (const std::optional<LogFile> file = open_log(path_)) judge_age_of(file->descriptor());
}

// The files have all that the journal lacks, so what is in hand is simply read again.
void FollowedInput::start_from(const std::string& place) {
  waiting().clear();
  behind_.reset();
  std::istringstream text(place);
  LogPlace front;
  if (!(text >> front)) {
    absent_since_ns_ = wall_clock_ns();
    front_ = track_from_start(path_);
    return;
  }
  for (const std::filesystem::path& path : rotation_.compressed_since(front.changed_ns)) {
    log_line(
        fmt::format("{} was compressed before all of it was read, so some of its lines are NOT SENT. Unpack those "
                    "into another run",
                    path.string()));
  }
  if (LogPlace behind; text >> behind) behind_ = track_at(behind);
  go_on_from(front);
}

std::string FollowedInput::place() const {
  const LogPlace front = front_ ? front_->place : LogPlace{0, absent_since_ns_, {}};
  return behind_ ? front.text() + ' ' + behind_->place.text() : front.text();
}

std::unique_ptr<FollowedInput::Track> FollowedInput::track_at(const LogPlace& place) {
  std::optional<LogFile> file = rotation_.find(place);
  return file ? std::make_unique<Track>(*this, std::move(*file), place.mark) : nullptr;
}

std::unique_ptr<FollowedInput::Track> FollowedInput::track_from_start(const std::filesystem::path& path) {
  std::optional<LogFile> file = open_log(path);
  return file ? std::make_unique<Track>(*this, std::move(*file), ItemSplitter::Mark()) : nullptr;
}

void FollowedInput::go_on_from(const LogPlace& place) {
  absent_since_ns_ = place.changed_ns;
  const LogPlace lost = place;  // it may be a part of `front_`
  front_ = track_at(lost);
  if (front_ || lost.mark.offset == 0) return;
  front_ = track_at({lost.inode, lost.changed_ns, {}});  // it may have been renamed since
  log_line(
      fmt::format("{} was truncated or replaced, and its folder has no plain copy of the old content. That was "
                  "read as far as line {}; going on with the new",
                  path_.string(), lost.mark.line));
}

// A file of which nothing has been read cannot show that it was truncated, but the copy that was made of it does.
void FollowedInput::check_unread_file() {
  const FileFacts facts = front_->file.facts();
  if (front_->file.bytes_read() != 0 || facts.changed_ns == front_->place.changed_ns) return;
  const std::optional<std::filesystem::path> copy = rotation_.rotated_since(front_->place.changed_ns);
  if (copy && copy != next_file()) {
    if (auto track = track_from_start(*copy)) front_ = std::move(track);
  } else {
    front_->place.changed_ns = facts.changed_ns;
  }
}

// Nothing while the file at the front is the log itself.
std::optional<std::filesystem::path> FollowedInput::next_file() const {
  const FileFacts facts = front_->file.facts();
  const std::optional<FileFacts> present = facts_of_file(path_);
  if (present && present->inode == facts.inode) return std::nullopt;
  if (auto rotated = rotation_.rotated_after(facts)) return rotated;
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

void FollowedInput::follow_rotation() {
  if (behind_ && !behind_->file.is_intact()) behind_.reset();
  if (front_ && !front_->file.is_intact()) go_on_from(front_->place);
  if (!front_) front_ = track_from_start(rotation_.rotated_since(absent_since_ns_).value_or(path_));
  if (!front_) return absence_.report(fmt::format("{} does not exist: waiting for it", path_.string()));
  absence_.clear();
  check_unread_file();

  while (!(behind_ && behind_->file.has_more()) && !must_end_behind()) {
    if (behind_ && behind_->file.facts().is_deleted) behind_.reset();  // or its space would never be freed
    const std::optional<std::filesystem::path> path = front_->file.has_more() ? std::nullopt : next_file();
    std::unique_ptr<Track> next = path ? track_from_start(*path) : nullptr;
    if (!next || front_->file.has_more()) return;
    // An editor or rsync puts a copy in the file's place.
    const LogPlace place = front_->place;
    if (front_->file.facts().is_deleted && place.mark.offset != 0 && next->file.go_to(place)) {
      front_ = std::make_unique<Track>(*this, std::move(next->file), place.mark);
    } else {
      behind_ = std::exchange(front_, std::move(next));
    }
  }
}

bool FollowedInput::is_ready() {
  if (!waiting().empty()) return false;
  const InputAge::Tick before = tick();
  follow_rotation();
  if (has_leftovers() || must_end_behind()) return true;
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
