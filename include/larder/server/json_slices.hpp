// Cuts JSON text into the slices that hold its members and elements, without interpreting them.
//
// A parser that builds a tree cannot read a batch. It would round a long integer, drop a repeated key and fail on
// 1e999, where a reading must be stored as it was sent; and one bad byte in one record would fail all the others.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace larder::server::detail {

class JsonSlicer {
 public:
  explicit JsonSlicer(std::string_view text) : rest_(text) {}

  bool take(char punctuation) {
    skip_space();
    if (rest_.empty() || rest_.front() != punctuation) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // The next value, found by its quotes and brackets alone. Empty if there is none, or it is not closed.
  std::string_view take_value() {
    skip_space();
    const std::string_view value = rest_.substr(0, value_size());
    rest_.remove_prefix(value.size());
    return value;
  }

  bool at_end() {
    skip_space();
    return rest_.empty();
  }

 private:
  static bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
  static bool ends_word(char c) { return c == ',' || c == '}' || c == ']' || is_space(c); }

  void skip_space() {
    while (!rest_.empty() && is_space(rest_.front())) rest_.remove_prefix(1);
  }

  [[nodiscard]] std::size_t value_size() const {
    if (rest_.empty()) return 0;
    if (rest_.front() == '"' || rest_.front() == '{' || rest_.front() == '[') return enclosed_size();
    return static_cast<std::size_t>(std::find_if(rest_.begin(), rest_.end(), ends_word) - rest_.begin());
  }

  // A loop, so that no depth of nesting costs stack.
  [[nodiscard]] std::size_t enclosed_size() const {
    std::size_t depth = 0;
    bool quoted = false;
    for (std::size_t at = 0; at < rest_.size(); ++at) {
      const char c = rest_[at];
      if (c == '"') {
        quoted = !quoted;
      } else if (quoted) {
        if (c == '\\') ++at;
      } else if (c == '{' || c == '[') {
        ++depth;
      } else if (c == '}' || c == ']') {
        --depth;
      }
      if (depth == 0 && !quoted) return at + 1;
    }
    return 0;
  }

  std::string_view rest_;
};

// Calls visit(key, value) for each member; the key has its quotes. False if `text` is not laid out as one object.
template <typename Visit>
bool for_each_member(std::string_view text, const Visit& visit) {
  JsonSlicer slicer(text);
  if (!slicer.take('{')) return false;
  if (slicer.take('}')) return slicer.at_end();
  do {
    const std::string_view key = slicer.take_value();
    if (key.empty() || key.front() != '"' || !slicer.take(':')) return false;
    const std::string_view value = slicer.take_value();
    if (value.empty()) return false;
    visit(key, value);
  } while (slicer.take(','));
  return slicer.take('}') && slicer.at_end();
}

// Calls visit(value) for each element. False if `text` is not laid out as one array.
template <typename Visit>
bool for_each_element(std::string_view text, const Visit& visit) {
  JsonSlicer slicer(text);
  if (!slicer.take('[')) return false;
  if (slicer.take(']')) return slicer.at_end();
  do {
    const std::string_view value = slicer.take_value();
    if (value.empty()) return false;
    visit(value);
  } while (slicer.take(','));
  return slicer.take(']') && slicer.at_end();
}

}  // namespace larder::server::detail
