// Holds commands in RAM, in order of arrival, from the client's callback until poll() has answered them.
//
//   | Envelope | id, as it came | name and a NUL | args |    one that is answered on arrival ends after its id
#pragma once

#include "command.hpp"
#include "command_wire.hpp"

namespace larder {
namespace detail {

struct Envelope {
  uint64_t key;
  int64_t expires_ms;
  uint16_t id_size;
  uint16_t name_size;
  uint16_t args_size;
  Answer answer;      // none while it waits to run
  bool told_to_wait;  // the sender has heard that the clock is not synced

  size_t size() const { return sizeof(Envelope) + id_size + name_size + args_size; }
};

// A command is named by its offset. Adding moves nothing, so a handler may run the client.
class CommandInbox {
 public:
  // Waiting commands leave this much free, so that one which finds no room can still be told so.
  static constexpr size_t reserve = sizeof(Envelope) + max_command_id_size + 2;

  CommandInbox(char* buffer, size_t capacity) : buffer_(buffer), capacity_(capacity) {}

  size_t end() const { return used_; }
  void clear() { used_ = 0; }

  // The first command whose envelope passes the test, or end().
  template <class Test>
  size_t find(Test test) const {
    size_t at = 0;
    while (at < used_ && !test(envelope(at))) at += envelope(at).size();
    return at;
  }

  Envelope envelope(size_t at) const {
    Envelope found;
    memcpy(&found, buffer_ + at, sizeof found);
    return found;
  }

  void update(size_t at, const Envelope& changed) { memcpy(buffer_ + at, &changed, sizeof changed); }

  JsonText id(size_t at) const { return JsonText{buffer_ + at + sizeof(Envelope), envelope(at).id_size}; }

  Command command(size_t at) const {
    const Envelope sizes = envelope(at);
    const char* name = id(at).data + sizes.id_size;
    return Command(name, JsonText{name + sizes.name_size, sizes.args_size});
  }

  // With `answer` none, the command waits to run if there is room for that. False if even its answer has no room.
  bool add(const WireCommand& command, Answer answer) {
    const size_t needed = sizeof(Envelope) + command.id.size + command.name_length + 1 + command.args.size + reserve;
    if (answer == Answer::none && needed > capacity_ - used_) {
      answer = needed > capacity_ ? Answer::too_large : Answer::inbox_full;
    }
    Envelope added = {command.key, command.expires_ms, static_cast<uint16_t>(command.id.size), 0, 0, answer, false};
    if (added.size() > capacity_ - used_) return false;
    char* id = buffer_ + used_ + sizeof added;
    memcpy(id, command.id.data, added.id_size);
    if (answer == Answer::none) {
      added.name_size = static_cast<uint16_t>(command.name_length + 1);
      added.args_size = static_cast<uint16_t>(command.args.size);
      copy_string(command.name, id + added.id_size);
      memcpy(id + added.id_size + added.name_size, command.args.data, added.args_size);
    }
    update(used_, added);
    used_ += added.size();
    return true;
  }

  void remove(size_t at) {
    const size_t size = envelope(at).size();
    used_ -= size;
    memmove(buffer_ + at, buffer_ + at + size, used_ - at);
  }

 private:
  char* buffer_;
  size_t capacity_;
  size_t used_ = 0;
};

}  // namespace detail
}  // namespace larder
