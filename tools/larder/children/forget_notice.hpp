// How `larder forget` tells the receivers of one child. It has only the broker to do that with.
#pragma once

#include <larder/server/message.hpp>
#include <optional>

namespace larder::cli {

struct ForgetNotice {
  std::string device;
  std::string child;
  bool ignore = false;  // it stays forgotten although it is heard again
};

server::Message as_message(const ForgetNotice& notice, const std::string& prefix);
// Nothing for any other message.
std::optional<ForgetNotice> forget_notice_in(const server::Message& message, const std::string& prefix);

// True for what server::ChildKeys can give.
bool is_child_name(const std::string& text);

}  // namespace larder::cli
