// --follow: reads a log as it grows, and goes from each of its files to the next.
#pragma once

#include <memory>

#include "common/trouble.hpp"
#include "send/input.hpp"
#include "send/log_rotation.hpp"

namespace larder::cli {

class FollowedInput final : public Input {
 public:
  // The log need not exist yet, but its folder must. Throws Failure.
  explicit FollowedInput(const SendOptions& options);

  [[nodiscard]] Source source() const override { return {path_, true}; }
  [[nodiscard]] std::string place_among(const Bookmark& bookmark) const override;
  void start_from(const std::string& place) override;
  [[nodiscard]] std::string place() const override;
  bool is_ready() override;
  [[nodiscard]] int descriptor() const override { return -1; }
  size_t read(const ReadMoment& now) override;
  [[nodiscard]] bool has_leftovers() const override;
  [[nodiscard]] std::string describe_rest() const override;

 private:
  // A file that is being read.
  struct Track {
    Track(FollowedInput& input, LogFile its_file, const ItemSplitter::Mark& start);

    LogFile file;
    LogPlace place;  // after its last item
    ItemSplitter splitter;
  };

  [[nodiscard]] LogRotation rotation() const;
  [[nodiscard]] std::unique_ptr<Track> track_in(std::optional<LogFile> file, const LogPlace& place);
  [[nodiscard]] std::unique_ptr<Track> track_from_start(const std::filesystem::path& path);
  [[nodiscard]] std::unique_ptr<Track> track_behind(const LogPlace& place, const LogPlace& front);
  void go_on_from(const LogPlace& place);
  void follow_rotation();
  void let_go_of_deleted_file();
  void check_unread_file();
  void check_rewritten_file();
  [[nodiscard]] std::optional<std::filesystem::path> next_file() const;
  [[nodiscard]] bool must_end_behind() const;

  std::filesystem::path path_;
  std::unique_ptr<Track> front_;   // null while there is no file
  std::unique_ptr<Track> behind_;  // the one before it, to which a producer may still write
  int64_t unread_since_ns_ = 0;    // the files that are still to be read were changed after this time
  // Of the last look, if it found nothing to read.
  std::optional<InputAge::Tick> caught_up_at_;
  Trouble absence_;
};

}  // namespace larder::cli
