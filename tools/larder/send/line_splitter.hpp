// Cuts bytes that come in any portions into numbered lines, in bounded memory.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace larder::cli {

// A line ends at LF, CRLF or CR.
class LineSplitter {
 public:
  static constexpr size_t max_line_size = size_t{64} << 10;

  struct Line {
    uint64_t number;
    std::string_view text;  // valid during the call; only the start of a line that is too long
    bool too_long;
  };

  template <class Take>
  void feed(std::string_view bytes, Take take) {
    for (const char byte : bytes) {
      if (byte != '\r' && byte != '\n') {
        too_long_ = text_.size() == max_line_size;
        if (!too_long_) text_ += byte;
      } else if (byte == '\r' || !after_cr_) {
        end_line(take);
      }
      after_cr_ = byte == '\r';
    }
  }

  // The input has ended, perhaps without a line end.
  template <class Take>
  void finish(Take take) {
    if (is_mid_line()) end_line(take);
  }

  [[nodiscard]] bool is_mid_line() const { return !text_.empty(); }
  [[nodiscard]] uint64_t next_number() const { return number_; }

 private:
  template <class Take>
  void end_line(Take take) {
    take(Line{number_++, text_, too_long_});
    text_.clear();
    too_long_ = false;
  }

  std::string text_;
  uint64_t number_ = 1;
  bool too_long_ = false;
  bool after_cr_ = false;
};

}  // namespace larder::cli
