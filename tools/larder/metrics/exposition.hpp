// Writes one metric of Prometheus's text format.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace larder::cli {

class MetricText {
 public:
  MetricText(std::string_view name, std::string_view type, std::string_view help)
      : name_(name), text_(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type)) {}

  template <typename Number>
  MetricText& sample(Number value, std::string_view suffix = "") {
    text_ += fmt::format("{}{} {}\n", name_, suffix, value);
    return *this;
  }

  template <typename Number>
  MetricText& labelled(std::string_view label, std::string_view text, Number value, std::string_view suffix = "") {
    return sample(value, fmt::format("{}{{{}=\"{}\"}}", suffix, label, escaped(text)));
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  static std::string escaped(std::string_view text) {
    std::string result;
    for (const char c : text) {
      if (c == '\\' || c == '"' || c == '\n') result += '\\';
      result += c == '\n' ? 'n' : c;
    }
    return result;
  }

  std::string name_;
  std::string text_;
};

}  // namespace larder::cli
