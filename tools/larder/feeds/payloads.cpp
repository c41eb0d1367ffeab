#include "feeds/payloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <larder/server/values.hpp>

#include "common/json_string.hpp"
#include "export/json_line.hpp"
#include "feeds/flatten.hpp"

namespace larder::cli {
namespace {

constexpr std::array<std::string_view, 11> feed_own_keys = {"device",      "lane",         "stream",       "seq",
                                                            "ts",          "time_quality", "received_at",  "too_large",
                                                            "ts_error_ms", "larder_after", "larder_cursor"};
constexpr std::string_view feed_replaced_key = "larder_replaced_ts";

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
  return (has_child && name == "child") || name.rfind(feed_replaced_key, 0) == 0 ||
         std::find(feed_own_keys.begin(), feed_own_keys.end(), name) != feed_own_keys.end();
}

std::string flat_members(const server::Reading& reading, size_t max_bytes) {
  std::string members;
  for_each_leaf(reading.payload, [&](const Leaf& leaf) {
    members.append(resembles_own_key(leaf.key, !reading.child.empty()) ? ",\"_" : ",\"");
    return members.append(leaf.path).append("\":").append(leaf.value).size() <= max_bytes;
  });
  return members;
}

std::string step_members(FeedStep step) {
  return fmt::format(R"(,"larder_after":{},"larder_cursor":{})", step.after, step.cursor);
}

}  // namespace

std::string latest_payload(const server::StreamKey& key, const server::Reading& reading, size_t max_bytes) {
  return close_within(identity_and_time(key, reading), R"(,"values":)" + reading.payload, max_bytes);
}

std::string flat_payload(const server::StreamKey& key, const server::Reading& reading, size_t max_bytes, FeedStep step,
                         const std::vector<server::UnixMs>& replaced_ts) {
  std::string opening = identity_and_time(key, reading) + step_members(step);
  for (size_t i = 0; i < replaced_ts.size(); ++i)
    opening += fmt::format(R"(,"{}.{}":{})", feed_replaced_key, i, replaced_ts[i]);
  return close_within(std::move(opening), flat_members(reading, max_bytes), max_bytes);
}

std::string missing_payload(const server::StreamKey& key, const Missing& missing, FeedStep step) {
  return open_json_of(key, missing) + step_members(step) + '}';
}

}  // namespace larder::cli
