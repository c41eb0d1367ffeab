#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "coverage/answer.hpp"

namespace larder::cli {
namespace {

using CoverageJson = nlohmann::ordered_json;

CoverageJson known_or_null(std::int64_t number) { return number != 0 ? CoverageJson(number) : CoverageJson(); }

CoverageJson hole_json(const Hole& hole) {
  CoverageJson json{{"from", hole.from}, {"to", hole.to}, {"why", hole.why}};
  if (hole.is_from_guess) json["from_is_guess"] = true;
  if (hole.is_gateways) json["as_gateway"] = true;
  if (hole.count == 0) return json;
  json["count"] = hole.count;
  json["lane"] = hole.lane;
  json["stream"] = hole.stream;
  if (hole.seqs.size() == 0) {
    json["cause"] = hole.cause;
  } else {
    json["first_seq"] = hole.seqs.first;
    json["last_seq"] = hole.seqs.last;
  }
  return json;
}

CoverageJson series_json(const char* noun, const Coverage& coverage) {
  const UnprovenTimes& times = coverage.times;
  CoverageJson json{{noun, coverage.name}, {"stored", coverage.stored}};
  json["times"] = {{"synced", coverage.synced()},
                   {"estimated", times.estimated},
                   {"received", times.received},
                   {"worst_estimate_ms", times.unbounded == 0 ? known_or_null(times.worst_error_ms) : CoverageJson()}};
  CoverageJson& holes = json["holes"] = CoverageJson::array();
  for (const Hole& hole : coverage.holes) holes.push_back(hole_json(hole));
  return json;
}

}  // namespace

// A device to a line, as in `status`.
std::string coverage_as_json(const CoverageAnswer& answer) {
  std::string text = fmt::format(R"({{"from":{},"to":{},"devices_with_holes":{},"devices":[)",
                                 known_or_null(answer.from).dump(), answer.to, answer.devices_with_holes());
  for (const DeviceCoverage& device : answer.devices) {
    CoverageJson json = series_json("device", device);
    json["final_through"] = known_or_null(device.final_through);
    json["pruned_before"] = known_or_null(device.pruned_before);
    CoverageJson& children = json["children"] = CoverageJson::array();
    for (const Coverage& child : device.children) children.push_back(series_json("child", child));
    text += &device == answer.devices.data() ? "\n" : ",\n";
    text += json.dump(-1, ' ', false, CoverageJson::error_handler_t::replace);
  }
  return text + "\n]}\n";
}

}  // namespace larder::cli
