#include "children/forget_notice.hpp"

#include <fmt/core.h>

#include <larder/server/child_name.hpp>
#include <larder/server/topics.hpp>

#include "common/json_string.hpp"

namespace larder::cli {
namespace {

constexpr std::string_view forget_levels = "/up/forget";

}  // namespace

server::Message as_message(const ForgetNotice& notice, const std::string& prefix) {
  return {fmt::format("{}/{}{}", prefix, notice.device, forget_levels),
          fmt::format(R"({{"child":{},"ignore":{}}})", as_json_string(notice.child), notice.ignore)};
}

std::optional<ForgetNotice> forget_notice_in(const server::Message& message, const std::string& prefix) {
  const std::string_view topic = message.topic;
  const size_t start = prefix.size() + 1;
  const size_t end = topic.find('/', start);
  // A retained one would be carried out again at each connection.
  if (end == std::string_view::npos || topic.substr(end) != forget_levels || message.retained) return std::nullopt;
  const auto fields = server::detail::fields_in(message.payload, "child", "ignore");
  if (!fields) return std::nullopt;
  ForgetNotice notice{std::string(topic.substr(start, end - start)),
                      server::detail::string_in((*fields)[0]).value_or(""), (*fields)[1] == "true"};
  if (!server::is_name(notice.device) || !is_child_name(notice.child)) return std::nullopt;
  return notice;
}

bool is_child_name(const std::string& text) {
  return !text.empty() && text.size() <= server::max_child_name_bytes && server::detail::storable_text(text) == text;
}

}  // namespace larder::cli
