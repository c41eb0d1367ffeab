// Gives a node commands. Declare one after the node and before begin(); the node's poll() does the rest.
//
//   larder::CommandResult on_command(const larder::Command& command);
//   larder::Commands<> commands(node, on_command);
#pragma once

#include "command_runner.hpp"

namespace larder {

// `Ids` is how many commands can be unexpired at once. Each takes 16 bytes of RAM, and their table must fit a sector.
// `InboxSize` is the bytes for commands that wait to run. The default holds 11 short ones, or one of about 650 bytes.
template <size_t Ids = 32, size_t InboxSize = 768>
class Commands final : public detail::CommandRunner {
  static_assert(Ids >= 1 && Ids <= 500, "Commands can remember 1 to 500 ids");
  static_assert(InboxSize >= 256 && InboxSize <= 32767, "The inbox for commands is 256 to 32,767 bytes");

 public:
  using Function = CommandResult (*)(const Command&);

  // The ids take `sectors` of the node's region. Four is the least, and more spread the wear.
  Commands(NodeBase& owner, Function handler, uint32_t sectors = 4)
      : CommandRunner(owner, sectors, table_bytes_, sizeof table_bytes_, inbox_bytes_, InboxSize), function_(handler) {
    begin_if_late();
  }

  // Takes a lambda with captures, or any object that can be called like a Function. It is kept by reference.
  template <class Handler>
  Commands(NodeBase& owner, Handler& handler, uint32_t sectors = 4) : Commands(owner, Function(nullptr), sectors) {
    object_ = &handler;
    call_ = [](const void* object, const Command& command) -> CommandResult {
      return (*static_cast<Handler*>(const_cast<void*>(object)))(command);
    };
  }

 private:
  CommandResult handle(const Command& command) override {
    return function_ != nullptr ? function_(command) : call_(object_, command);
  }

  Function function_;
  const void* object_ = nullptr;
  CommandResult (*call_)(const void*, const Command&) = nullptr;
  uint8_t table_bytes_[detail::IdTable::header_size + Ids * detail::IdTable::slot_size];
  char inbox_bytes_[InboxSize];
};

}  // namespace larder
