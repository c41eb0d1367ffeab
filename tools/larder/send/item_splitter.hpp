// Cuts bytes that come in any portions into items, in bounded memory. An item is the text of one reading, or of one
// thing that fails to be a reading: a line, an object that is printed over several lines, or an element of an array.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace larder::cli {

// Where an item starts.
struct InputPlace {
  uint64_t line = 1;
  uint64_t item = 0;    // its number in its array, or among objects that share a line; 0 if the line says enough
  std::string topic{};  // if it is a broker's message

  // Such as "line 3", "line 1, item 250" or "a message on shed/door".
  [[nodiscard]] std::string text() const;
};

// It follows only brackets, strings and indentation, and leaves it to the parser whether an item is sound.
// A line ends at LF, CRLF or CR.
class ItemSplitter {
 public:
  static constexpr size_t max_item_size = size_t{64} << 10;

  struct Item {
    InputPlace place;
    std::string_view text;     // with LF between its lines, and without their indentation
    std::string_view problem;  // why it is refused whatever its text is, or empty
  };

  // The item's text is valid during the call.
  using Take = std::function<void(const Item&)>;
  explicit ItemSplitter(Take take) : take_(std::move(take)) {}

  // What a later run needs to go on just after an item.
  struct Mark {
    uint64_t offset = 0;
    uint64_t line = 1;
    bool is_in_array = false;
  };

  // While an item is being taken: the place just after it.
  [[nodiscard]] Mark mark() const { return {offset_, line_, array_.has_value()}; }

  // Before the first byte, which is then the one at that mark.
  void start_at(const Mark& mark);

  void feed(std::string_view bytes);

  // No more bytes are ready. A whole object is taken now, since its line end may never come.
  void pause();

  // The input has ended, perhaps without a line end.
  void finish();

  [[nodiscard]] bool is_mid_item() const { return item_.has_value(); }
  [[nodiscard]] bool is_mid_array() const { return array_.has_value(); }

  // The start of the first item that has not been taken.
  [[nodiscard]] InputPlace next_place() const;

 private:
  struct OpenItem {
    InputPlace place;
    size_t indent = 0;  // of its first line
    size_t depth = 0;
    uint64_t array_bits = 0;  // a bit for each open bracket, 1 for an array; the innermost is lowest
    char last = 0;            // the last character outside a string, other than white space
    bool in_string = false;
    bool after_backslash = false;
    bool is_multi_line = false;
    bool is_flat = false;  // its keys are not indented, so indentation does not show where it ends
    bool is_too_long = false;

    void follow(char byte);
    [[nodiscard]] bool expects_value() const;
  };

  struct OpenArray {
    uint64_t line = 0;
    size_t indent = 0;
    uint64_t items = 0;
    bool expects_item = true;
    bool is_cut_reported = false;  // its last item was cut short, and that refusal stands for the array too
  };

  void follow_zeros();
  void follow_text(char byte);
  void start_line(char first);
  void add(char byte);
  void add_between_items(char byte);
  void end_line();
  void keep(char byte);
  void end_item();
  void end_unclosed_array();
  [[nodiscard]] bool has_whole_object() const;
  [[nodiscard]] bool opens_array(char byte) const;
  [[nodiscard]] bool is_after_item(char byte) const;
  [[nodiscard]] bool cuts_item(char first) const;

  Take take_;
  std::optional<OpenItem> item_;
  std::optional<OpenArray> array_;
  std::string text_;
  uint64_t offset_ = 0;  // of the byte at hand
  uint64_t zeros_ = 0;   // just before it
  uint64_t line_ = 1;
  uint64_t items_on_line_ = 0;
  size_t indent_ = 0;
  bool is_line_blank_ = true;
  bool after_cr_ = false;
  bool is_in_fragment_ = false;  // until a line is not indented
};

}  // namespace larder::cli
