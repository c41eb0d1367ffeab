// What one item of input means: a reading's values and time, or a fault.
// docs/operators/send-input.md lists the cases.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "send/item_splitter.hpp"
#include "send/own_time.hpp"
#include "send/time_search.hpp"

namespace larder::cli {

struct ParsedLine {
  std::string problem;                     // why it is refused; if there is one, the rest means nothing
  std::string text;                        // all of it, as sound JSON on one line
  std::string values;                      // what is stored: `text`, or a part of it
  std::optional<int64_t> unix_ms;          // 0 for no time; empty if it is to be dated by when it is read
  bool is_guess = false;                   // its time must not arrive as `synced`
  bool has_ts_and_values = false;          // the form that `larder inspect` and `larder export` write
  bool may_be_uptime = false;              // nothing but a number's size shows that it is a time
  std::vector<std::string_view> notices;   // how it was taken, where its author may have meant otherwise
  std::vector<UnnamedTime> unnamed_times;  // if it has no time under a usual key, and no --time-key is given
};

ParsedLine parse_line(const ItemSplitter::Item& item, const TimeRules& rules = {});

}  // namespace larder::cli
