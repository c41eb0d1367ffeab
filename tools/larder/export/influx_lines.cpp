#include "export/influx_lines.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <larder/detail/crc32.hpp>
#include <larder/server/json_scalars.hpp>
#include <set>

#include "feeds/flatten.hpp"

namespace larder::cli {
namespace {

constexpr size_t influx_max_bytes = 64'000;
constexpr std::string_view influx_text_suffix = "_text";
constexpr std::array<std::string_view, 10> influx_own_names = {
    "time", "device", "lane", "stream", "child", "seq", "time_quality", "received_at", "ts_error_ms", "too_large"};

// InfluxDB's times end in 2262.
std::int64_t influx_time(server::UnixMs ms, std::int64_t distinction) {
  constexpr std::int64_t ns_per_ms = 1'000'000;
  return std::clamp<std::int64_t>(ms, 0, INT64_MAX / ns_per_ms - 1) * ns_per_ms + distinction % ns_per_ms;
}

// For a tag's value or a field's key. The protocol has no sound escape for a backslash, a quote or a line break there.
std::string influx_name(std::string_view name, std::string_view escaped = ",= ") {
  std::string text;
  for (const char c : name) {
    if (c == '\\' || c == '"' || static_cast<unsigned char>(c) < ' ') {
      text += fmt::format("%{:02X}", static_cast<int>(c));
    } else {
      text.append(escaped.find(c) != std::string_view::npos ? "\\" : "") += c;
    }
  }
  return text;
}

std::string influx_string(std::string_view value) {
  std::string text = "\"";
  for (const char c : value) {
    if (static_cast<unsigned char>(c) < ' ') {
      text += c == '\n' ? R"(\\n)" : fmt::format(R"(\\u{:04x})", static_cast<int>(c));
    } else {
      text.append(c == '"' || c == '\\' ? "\\" : "") += c;
    }
  }
  return text + '"';
}

// InfluxDB refuses a point in which a field has another type than it had before. So a field's name fixes its type: text
// if it ends with the suffix, and otherwise a float. Of two fields with one name, it would keep only one.
void append_influx_field(std::string& fields, std::set<std::string>& names, const Leaf& leaf) {
  if (leaf.value == "null") return;
  const std::string_view number = leaf.value == "true" ? "1" : leaf.value == "false" ? "0" : leaf.value;
  const bool is_number = server::detail::parse_as<double>(number).has_value();
  std::string name = server::detail::string_in(fmt::format("\"{}\"", leaf.path)).value_or("");
  const bool is_taken = std::find(influx_own_names.begin(), influx_own_names.end(), name) != influx_own_names.end();
  // Names that start with an underscore are InfluxDB's.
  if (is_taken || name.empty() || name.front() == '_') name.insert(0, "values.");
  const size_t suffix_at = name.rfind(influx_text_suffix);
  if (!is_number) {
    name += influx_text_suffix;
  } else if (suffix_at != std::string::npos && suffix_at + influx_text_suffix.size() == name.size()) {
    name += '_';
  }
  name = influx_name(name);
  while (!names.insert(name).second) name.insert(name.size() - (is_number ? 0 : influx_text_suffix.size()), "_");
  fields.append(",").append(name).append("=");
  fields += is_number ? std::string(number)
                      : influx_string(server::detail::string_in(leaf.value).value_or(std::string(leaf.value)));
}

std::string influx_tags(const server::StreamKey& key) {
  return fmt::format("device={},lane={},stream={}", influx_name(key.device), influx_name(key.lane),
                     influx_name(key.stream));
}

// It names no child, which a correction may have added.
std::string influx_deletions(const Change& change) {
  std::string lines;
  for (const server::UnixMs ts : change.replaced_ts) {
    lines += fmt::format("# DELETE FROM readings WHERE device='{}' AND lane='{}' AND stream='{}' AND time={};\n",
                         influx_name(change.key.device, "'"), influx_name(change.key.lane, "'"),
                         influx_name(change.key.stream, "'"), influx_time(ts, change.reading.seq));
  }
  return lines;
}

std::string influx_reading(const Change& change, size_t max_bytes) {
  const server::Reading& reading = change.reading;
  std::string lines = influx_deletions(change) + "readings,";
  if (!reading.child.empty()) lines += fmt::format("child={},", influx_name(reading.child));
  lines += fmt::format(R"({} seq={}i,time_quality="{}",received_at={}i)", influx_tags(change.key), reading.seq,
                       name_of(reading.time_quality), reading.received_at);
  if (reading.ts_error_ms) lines += fmt::format(",ts_error_ms={}i", *reading.ts_error_ms);

  const std::string end = fmt::format(" {}\n", influx_time(reading.ts, reading.seq));
  const size_t values_at = lines.size();
  const auto fits = [&] { return lines.size() + end.size() <= max_bytes; };
  std::set<std::string> names;
  for_each_leaf(reading.payload, [&](const Leaf& leaf) {
    append_influx_field(lines, names, leaf);
    return fits();
  });
  if (!fits()) lines.replace(values_at, std::string::npos, ",too_large=1");
  return lines + end;
}

// Its time and tags never change, so each new state overwrites the last. Refusals can share a seq.
std::string influx_missing(const server::StreamKey& key, const Missing& missing) {
  const bool is_loss = missing.kind == "loss";
  const std::int64_t distinction =
      is_loss ? missing.seqs.first : larder::detail::crc32(0, missing.id.data(), missing.id.size());
  return fmt::format("{},{} reason={},first_seq={}i,last_seq={}i,count={}i {}\n", is_loss ? "losses" : "refusals",
                     influx_tags(key), influx_string(missing.reason), missing.seqs.first, missing.seqs.last,
                     missing.count, influx_time(missing.reported_at, distinction));
}

}  // namespace

std::string influx_lines(const Change& change, size_t max_bytes) {
  return change.missing ? influx_missing(change.key, *change.missing)
                        : influx_reading(change, std::min(max_bytes, influx_max_bytes));
}

}  // namespace larder::cli
