// Reads a command as it arrives, and writes its result.
#pragma once

#include "../detail/bytes.hpp"
#include "../json/writer.hpp"
#include "json_number.hpp"
#include "json_string.hpp"

namespace larder {

// Bytes between the id's quotes, as it is written in the message.
constexpr size_t max_command_id_size = 64;

// How far ahead a command may expire. Without a limit, a few wrong expiries would take up the room for ids for good.
constexpr int64_t max_command_life_ms = int64_t{31} * 24 * 3600 * 1000;

namespace detail {

// An outcome, with its reason. The first five are stored on flash, by these numbers.
enum class Answer : uint8_t {
  none = 0,
  done = 1,
  failed = 2,
  expired = 3,
  interrupted = 4,
  forgotten,
  malformed,
  too_large,
  inbox_full,
  ids_full,
  too_far,
  no_clock,
  no_flash,
};

// Later than any clock, and it fits the seven bytes that flash has for it.
constexpr int64_t end_of_time_ms = (int64_t{1} << 56) - 1;

struct WireCommand {
  JsonText id;    // a string
  JsonText name;  // a string, if well_formed
  JsonText args;  // an object, if well_formed
  uint64_t key;   // stands for the id
  int64_t expires_ms;
  size_t name_length;
  bool well_formed;
};

// FNV-1a. Two ids that collide would make the later command look like a repeat, and never make one run twice.
inline uint64_t key_of(JsonText id) {
  JsonStringReader reader(id);
  uint64_t hash = 0xCBF29CE484222325;
  for (char byte = 0; reader.next(byte);) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3;
  return hash;
}

// False if there is no id to answer to.
inline bool read_command(const void* payload, size_t size, WireCommand& command) {
  const JsonText object = {static_cast<const char*>(payload), size};
  command = WireCommand();
  command.id = find_member(object, "id");
  if (!is_json_string(command.id) || command.id.size == 2 || command.id.size - 2 > max_command_id_size) return false;
  command.key = key_of(command.id);
  command.name = find_member(object, "name");
  command.args = find_member(object, "args");
  if (command.args.size == 0 || command.args.is("null")) command.args = JsonText{"{}", 2};
  command.well_formed = JsonNumber(find_member(object, "expires")).to_integer(command.expires_ms) &&
                        measure_string(command.name, command.name_length) && command.args.data[0] == '{';
  command.expires_ms = larger<int64_t>(smaller(command.expires_ms, end_of_time_ms), 1);
  return true;
}

inline const char* outcome_of(Answer answer) {
  switch (answer) {
    case Answer::done:
      return "done";
    case Answer::failed:
    case Answer::malformed:
    case Answer::too_large:
      return "failed";
    case Answer::expired:
      return "expired";
    case Answer::interrupted:
    case Answer::forgotten:
      return "unknown";
    default:
      return "busy";
  }
}

// Null where the outcome says it all.
inline const char* reason_of(Answer answer) {
  switch (answer) {
    case Answer::interrupted:
      return "interrupted";
    case Answer::forgotten:
      return "forgotten";
    case Answer::malformed:
      return "malformed";
    case Answer::too_large:
      return "too_large";
    case Answer::inbox_full:
      return "inbox_full";
    case Answer::ids_full:
      return "ids_full";
    case Answer::too_far:
      return "expiry_too_far";
    case Answer::no_clock:
      return "no_clock";
    case Answer::no_flash:
      return "flash_error";
    default:
      return nullptr;
  }
}

// The id goes back exactly as it came.
inline JsonWriter& write_result(JsonWriter& json, JsonText id, Answer answer) {
  json.raw("{\"id\":").raw(id.data, id.size).raw(",\"outcome\":\"").raw(outcome_of(answer));
  if (reason_of(answer) != nullptr) json.raw("\",\"why\":\"").raw(reason_of(answer));
  return json.raw("\"}");
}

}  // namespace detail
}  // namespace larder
