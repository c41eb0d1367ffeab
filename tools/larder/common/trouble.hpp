// Something that stays wrong for a while. It is logged when it begins or changes, and not at every attempt.
#pragma once

#include <string>
#include <utility>

#include "common/log.hpp"

namespace larder::cli {

class Trouble {
 public:
  void report(const std::string& text) {
    if (text != text_) log_line(text);
    text_ = text;
  }

  [[nodiscard]] bool is_present() const { return !text_.empty(); }

  // True if there was trouble until now.
  bool clear() { return !std::exchange(text_, "").empty(); }

 private:
  std::string text_;
};

}  // namespace larder::cli
