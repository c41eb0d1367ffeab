#include "report/hole_data.hpp"

#include <fmt/format.h>

#include "common/json_string.hpp"
#include "report/packing.hpp"

namespace larder::cli {
namespace {

std::string_view kind_of(const Hole& hole) {
  const bool has_no_seqs = hole.seqs.size() == 0;
  const bool is_kind = hole.why == why_pending || (has_no_seqs && (hole.why == why_refused || hole.why == why_silent));
  return is_kind ? std::string_view(hole.why) : "lost";
}

std::string hole_list_as_json(const std::vector<Hole>& holes) {
  std::vector<std::string> objects;
  objects.reserve(holes.size());
  for (const Hole& hole : holes) {
    objects.push_back(fmt::format(R"({{"kind":"{}","text":{},"from":{},"to":{},"is_from_guess":{},"count":{},)"
                                  R"("lane":{},"stream":{},"first_seq":{},"next_seq":{}}})",
                                  kind_of(hole), as_json_string(describe(hole)), hole.from, hole.to, hole.is_from_guess,
                                  hole.count, as_json_string(hole.lane), as_json_string(hole.stream),
                                  hole.seqs.size() != 0 ? hole.seqs.first : 0, hole.next_seq));
  }
  return fmt::format("[{}]", fmt::join(objects, ","));
}

}  // namespace

std::string holes_as_json(const DeviceCoverage& device) {
  std::vector<std::string> children;
  for (const Coverage& child : device.children) {
    if (child.holes.empty()) continue;
    children.push_back(fmt::format("[{},{}]", as_json_string(child.name), hole_list_as_json(child.holes)));
  }
  const std::string json =
      fmt::format(R"({{"own":{},"children":[{}]}})", hole_list_as_json(device.holes), fmt::join(children, ","));
  return '"' + deflated_base64(json) + '"';
}

}  // namespace larder::cli
