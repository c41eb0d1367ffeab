#include "send/item_splitter.hpp"

#include <fmt/core.h>

#include <utility>

namespace larder::cli {
namespace {

bool is_opening_bracket(char byte) { return byte == '{' || byte == '['; }
bool is_closing_bracket(char byte) { return byte == '}' || byte == ']'; }
bool is_space_or_tab(char byte) { return byte == ' ' || byte == '\t'; }

// A member, a closing bracket, or an element with its comma.
bool starts_like_inner_line(std::string_view text) {
  return text.front() == '"' || is_closing_bracket(text.front()) || text[text.find_last_not_of(" \t\n")] == ',';
}

// A byte-order mark may start any line, as it does where files were joined with cat.
bool is_of_byte_order_mark(char byte) { return byte == '\xEF' || byte == '\xBB' || byte == '\xBF'; }

}  // namespace

std::string InputPlace::text() const {
  if (!topic.empty()) return "a message on " + topic;
  return item == 0 ? fmt::format("line {}", line) : fmt::format("line {}, item {}", line, item);
}

void ItemSplitter::start_at(const Mark& mark) {
  offset_ = mark.offset;
  line_ = mark.line;
  if (mark.is_in_array) array_ = OpenArray{line_};
}

void ItemSplitter::feed(std::string_view bytes) {
  for (const char byte : bytes) {
    if (byte == '\0') {
      ++zeros_;
    } else {
      if (zeros_ != 0) follow_zeros();
      follow_text(byte);
    }
    ++offset_;
  }
}

void ItemSplitter::pause() {
  if (has_whole_object()) end_item();
}

void ItemSplitter::finish() {
  if (item_) end_item();
  if (array_) end_unclosed_array();
  if (!is_line_blank_) end_line();
}

InputPlace ItemSplitter::next_place() const {
  if (item_) return item_->place;
  if (array_) return {line_, array_->items + 1};
  return {line_, items_on_line_ == 0 ? 0 : items_on_line_ + 1};
}

// Truncation and power cuts leave runs of zero bytes in a log, and what follows one is a new line. A few inside a line
// are kept, so that the line is refused: they are what UTF-16 and UTF-32 look like.
void ItemSplitter::follow_zeros() {
  constexpr uint64_t shortest_hole = 4;
  const bool is_hole = std::exchange(zeros_, 0) >= shortest_hole;
  if (!item_) return;
  if (is_hole || has_whole_object()) {
    end_item();
    items_on_line_ = indent_ = 0;
    is_line_blank_ = true;
  } else if (!is_line_blank_) {
    add('\0');
  }
}

void ItemSplitter::follow_text(char byte) {
  if (byte == '\r' || byte == '\n') {
    if (byte == '\r' || !after_cr_) end_line();
  } else if (!is_line_blank_) {
    add(byte);
  } else if (is_space_or_tab(byte)) {
    ++indent_;
  } else if (!is_of_byte_order_mark(byte)) {
    start_line(byte);
    add(byte);
  }
  after_cr_ = byte == '\r';
}

bool ItemSplitter::has_whole_object() const {
  return item_ && item_->depth == 0 && !item_->in_string && text_.front() == '{' && item_->last == '}';
}

void ItemSplitter::start_line(char first) {
  is_line_blank_ = false;
  if (indent_ == 0) is_in_fragment_ = false;
  if (opens_array(first)) return;
  if (item_ && cuts_item(first)) end_item();
  if (item_) {
    item_->is_multi_line = true;
    if (first == '"' && indent_ <= item_->indent) item_->is_flat = true;
  } else if (array_ && indent_ <= array_->indent && first != ',' && first != ']') {
    if (first == '[' || !array_->expects_item) end_unclosed_array();
  }
}

// A line that was cut short looks like the start of pretty-printed JSON, and would swallow the lines after it. The
// first character of the next line tells them apart: pretty-printing indents what is inside an object.
bool ItemSplitter::cuts_item(char first) const {
  const bool is_indented = indent_ > item_->indent;
  if (!is_opening_bracket(first)) {
    const bool may_go_on = is_closing_bracket(first) || first == '"' || first == ',' || item_->expects_value();
    return !is_indented && !may_go_on;
  }
  if (item_->is_flat) return !item_->expects_value();
  return !is_indented || (!item_->is_multi_line && !item_->expects_value());
}

// A `[` is an item until what follows shows it to be an array of readings, and not `[1,2]` or `[INFO] started`.
bool ItemSplitter::opens_array(char byte) const {
  return (byte == '{' || byte == ']') && item_ && !array_ && item_->depth == 1 && item_->last == '[' &&
         text_.front() == '[';
}

// Anything else that follows an object on its line is part of its item, since the object may then be a fragment.
bool ItemSplitter::is_after_item(char byte) const {
  if (item_->in_string || item_->depth != 0) return false;
  return (array_ && (byte == ',' || byte == ']')) || (byte == '{' && item_->last == '}');
}

void ItemSplitter::add(char byte) {
  if (opens_array(byte)) {
    array_ = OpenArray{item_->place.line, item_->indent};
    item_.reset();
  }
  if (item_ && is_after_item(byte)) end_item();
  if (!item_) add_between_items(byte);
  if (!item_) return;
  item_->follow(byte);
  keep(byte);
}

void ItemSplitter::add_between_items(char byte) {
  if (array_ && byte == ',') {
    array_->expects_item = true;
    array_->is_cut_reported = false;
  } else if (array_ && byte == ']') {
    array_.reset();
  } else if (!is_space_or_tab(byte)) {
    item_ = OpenItem{next_place(), indent_};
    text_.clear();
    ++items_on_line_;
    if (array_) ++array_->items;
  }
}

void ItemSplitter::end_line() {
  if (item_ && (item_->depth == 0 || (item_->in_string && !item_->is_multi_line))) end_item();
  if (item_) {
    item_->in_string = item_->after_backslash = false;
    keep('\n');
  }
  ++line_;
  items_on_line_ = indent_ = 0;
  is_line_blank_ = true;
}

void ItemSplitter::keep(char byte) {
  item_->is_too_long = text_.size() == max_item_size;
  if (!item_->is_too_long) text_ += byte;
}

void ItemSplitter::end_item() {
  if (array_) {
    const bool is_cut = item_->depth != 0;
    array_->expects_item = is_cut;  // its comma was cut off with it
    array_->is_cut_reported = array_->is_cut_reported || is_cut;
  }
  static const std::string too_long = fmt::format("longer than {} bytes", max_item_size);
  // Input that begins inside a pretty-printed object shows its inner lines, and some of those are objects themselves.
  const bool is_fragment = is_in_fragment_ && item_->indent != 0;
  is_in_fragment_ =
      item_->indent != 0 && (is_fragment || (!has_whole_object() && !array_ && starts_like_inner_line(text_)));
  const std::string_view problem = is_fragment ? "it is part of an object whose start is missing" : "";
  take_({item_->place, text_, item_->is_too_long ? too_long : problem});
  item_.reset();
}

void ItemSplitter::end_unclosed_array() {
  const OpenArray array = *std::exchange(array_, std::nullopt);
  if (!array.is_cut_reported) take_({{array.line}, "", "the end of its array is missing"});
}

void ItemSplitter::OpenItem::follow(char byte) {
  if (in_string) {
    in_string = after_backslash || byte != '"';
    after_backslash = !after_backslash && byte == '\\';
    return;
  }
  in_string = byte == '"';
  if (!is_space_or_tab(byte)) last = byte;
  if (is_opening_bracket(byte)) {
    ++depth;
    array_bits = array_bits << 1 | (byte == '[' ? 1 : 0);
  } else if (is_closing_bracket(byte) && depth != 0) {
    --depth;
    array_bits >>= 1;
  }
}

bool ItemSplitter::OpenItem::expects_value() const {
  return last == ':' || last == '[' || (last == ',' && (array_bits & 1) != 0);
}

}  // namespace larder::cli
