// --follow: reads a log as it grows, and before it whatever its rotations have that the journal lacks.
#pragma once

#include <memory>

#include "common/trouble.hpp"
#include "send/input.hpp"
#include "send/log_survey.hpp"

namespace larder::cli {

class FollowedInput final : public Input {
 public:
  // The log need not exist yet, but its folder must. Throws Failure.
  explicit FollowedInput(const SendOptions& options);

  [[nodiscard]] Source source() const override { return {path_, true}; }
  [[nodiscard]] std::string place_among(const Bookmark& bookmark) const override;
  void start_from(const std::string& place) override;
  [[nodiscard]] std::string place() const override { return short_place_ + memory_text_; }
  [[nodiscard]] std::string short_place() const override { return short_place_; }
  bool is_ready() override;
  [[nodiscard]] int descriptor() const override { return -1; }
  size_t read(const ReadMoment& now) override;
  [[nodiscard]] bool has_leftovers() const override;
  [[nodiscard]] std::string describe_rest() const override;

 private:
  // The file that is being read.
  struct Track {
    Track(FollowedInput& input, LogFile its_file, const KnownFile& known);

    LogFile file;
    uint64_t number;  // in the memory; 0 once it has been deleted
    bool is_log;
    LogPlace place;         // after its last item
    bool was_read = false;  // since the memory was told
    ItemSplitter splitter;
  };

  bool look();
  [[nodiscard]] bool is_amid_rotation() const;
  [[nodiscard]] bool needs_survey() const;
  bool survey();
  void note_progress();
  [[nodiscard]] bool has_track_left(LogMemory& memory) const;
  bool report(const KnownFile& lost);
  void report_survey();
  void remember_empty_log();
  [[nodiscard]] LogSurvey::File* next_file();
  bool turn_to(LogSurvey::File& next);
  bool take_rewrite();
  [[nodiscard]] bool is_closed(uint64_t number, const FileFacts& facts) const;
  [[nodiscard]] bool must_end_track() const;

  std::filesystem::path path_;
  std::optional<LogSurvey> survey_;  // nothing before the first look of the first run
  int64_t surveyed_folder_ns_ = 0;   // the folder's time of change at that survey; 0 if another is due
  std::unique_ptr<Track> track_;     // null while there is no file
  std::string short_place_;
  std::string memory_text_;
  // Of the last look, if it found nothing to read.
  std::optional<InputAge::Tick> caught_up_at_;
  std::optional<InputAge::Tick> looked_at_;  // when the survey was last known to be true
  Trouble absence_;
};

}  // namespace larder::cli
