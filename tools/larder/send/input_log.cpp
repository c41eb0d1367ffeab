#include "send/input_log.hpp"

#include <fmt/core.h>

#include "common/log.hpp"

namespace larder::cli {
namespace {

bool starts_like_json(std::string_view text) { return text.empty() || text.front() == '{' || text.front() == '['; }

// The end of a JSON line has commas too, as where a serial port was opened in mid-line. It also has a brace,
// or a key.
bool looks_like_csv_row(std::string_view text) {
  return text.find("\":") == std::string_view::npos && text.front() != ']' &&
         text.find_first_of(",;\t|") != std::string_view::npos && text.find_first_of("{}") == std::string_view::npos;
}

}  // namespace

void InputLog::refuse(const ItemSplitter::Item& item, std::string_view problem) {
  ++refusals_;
  const bool may_be_row = !starts_like_json(item.text);
  if (may_be_row && format_ == Format::csv) return;
  if (may_be_row && format_ == Format::unknown && looks_like_csv_row(item.text)) {
    format_ = Format::csv;
    problem =
        "this looks like CSV, and send reads JSON. Convert it first, as with `mlr --icsv --ojsonl cat FILE`. "
        "The rows after it are refused too, and not named";
  }
  log_line(fmt::format("{} refused: {}", item.place.text(), problem));
}

void InputLog::refuse_unread(std::string_view why) {
  ++refusals_;
  log_line(fmt::format("lines may be NOT SENT, which counts as one refused line: {}", why));
}

void InputLog::remark(const InputPlace& place, std::string_view notice, std::string_view detail) {
  if (notices_given_.insert(notice).second) log_line(fmt::format("{}: {}{}", place.text(), notice, detail));
}

}  // namespace larder::cli
