#include "feeds/payloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <larder/server/values.hpp>

#include "common/json_string.hpp"

namespace larder::cli {
namespace {

constexpr std::array<std::string_view, 11> feed_own_keys = {"device",      "lane",         "stream",       "seq",
                                                            "ts",          "time_quality", "received_at",  "too_large",
                                                            "ts_error_ms", "larder_after", "larder_cursor"};

// An object that is still open. Only a child's name needs escapes.
std::string identity_and_time(const server::StreamKey& key, const server::Reading& reading) {
  return fmt::format(R"({{"device":"{}","lane":"{}","stream":"{}","seq":{},"ts":{},"time_quality":"{}",)"
                     R"("received_at":{})",
                     key.device, key.lane, key.stream, reading.seq, reading.ts, server::name_of(reading.time_quality),
                     reading.received_at) +
         (reading.ts_error_ms ? fmt::format(R"(,"ts_error_ms":{})", *reading.ts_error_ms) : "") +
         (reading.child.empty() ? "" : R"(,"child":)" + as_json_string(reading.child));
}

std::string close_within(std::string opening, const std::string& members, size_t max_bytes) {
  const bool fits = opening.size() + members.size() < max_bytes;
  return opening.append(fits ? members : R"(,"too_large":true)") + '}';
}

// Some consumers ignore case, or end a key at a NUL. Leading underscores are skipped so that `_ts` moves on to `__ts`
// as `ts` takes its place. A reading without a child keeps a key of that name.
bool resembles_own_key(std::string_view quoted, bool has_child) {
  std::string name = server::detail::string_in(quoted).value_or("");
  name.erase(std::min(name.find('\0'), name.size()));
  name.erase(0, name.find_first_not_of('_'));
  for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return (has_child && name == "child") ||
         std::find(feed_own_keys.begin(), feed_own_keys.end(), name) != feed_own_keys.end();
}

std::string_view without_quotes(std::string_view quoted) { return quoted.substr(1, quoted.size() - 2); }

// Each leaf repeats its path, so a small reading can flatten to a huge one. The work stops at the limit.
class Flattener {
 public:
  explicit Flattener(size_t max_bytes) : max_bytes_(max_bytes) {}

  std::string members_of(const server::Reading& reading) && {
    server::detail::for_each_member(reading.payload, [&](std::string_view key, std::string_view value) {
      add(resembles_own_key(key, !reading.child.empty()) ? "_" : "", without_quotes(key), value,
          server::max_values_depth);
    });
    return std::move(members_);
  }

 private:
  void add(std::string_view joint, std::string_view name, std::string_view value, int depth_left) {
    if (members_.size() > max_bytes_) return;
    const size_t parent_size = path_.size();
    path_.append(joint).append(name);
    if (value.front() != '{' && value.front() != '[') {
      add_leaf(value);
    } else if (depth_left == 0 || add_children(value, depth_left - 1) == 0) {
      add_leaf("null");
    }
    path_.resize(parent_size);
  }

  size_t add_children(std::string_view value, int depth_left) {
    size_t count = 0;
    server::detail::for_each_member(value, [&](std::string_view key, std::string_view member) {
      ++count;
      add(".", without_quotes(key), member, depth_left);
    });
    server::detail::for_each_element(
        value, [&](std::string_view element) { add(".", std::to_string(count++), element, depth_left); });
    return count;
  }

  void add_leaf(std::string_view value) { members_.append(",\"").append(path_).append("\":").append(value); }

  size_t max_bytes_;
  std::string path_;
  std::string members_;
};

}  // namespace

std::string latest_payload(const server::StreamKey& key, const server::Reading& reading, size_t max_bytes) {
  return close_within(identity_and_time(key, reading), R"(,"values":)" + reading.payload, max_bytes);
}

std::string flat_payload(const server::StreamKey& key, const server::Reading& reading, size_t max_bytes,
                         FeedStep step) {
  const std::string cursors = fmt::format(R"(,"larder_after":{},"larder_cursor":{})", step.after, step.cursor);
  return close_within(identity_and_time(key, reading) + cursors, Flattener(max_bytes).members_of(reading), max_bytes);
}

}  // namespace larder::cli
