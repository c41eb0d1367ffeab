// What a call came to: a one-byte value that is true on success.
#pragma once

#include <stdint.h>

namespace larder {

class Status {
 public:
  enum Code : uint8_t {
    ok,
    end,
    full,
    too_large,
    bad_json,
    bad_name,
    bad_config,
    bad_geometry,
    not_begun,
    blank,
    foreign,
    newer_format,
    other_layout,
    flash_error,
    bad_description,
    buffer_too_small,
    max_message_too_small,
    lane_added_twice,
    lanes_share_name,
    cannot_connect,
    bad_topic,
    echo_needs_topic,
    keys_too_long,
    // The causes of too_large. Each compares equal to it, and code() gives that. They differ in c_str().
    over_sector = 0x80,
    over_buffer,
    over_message,
    over_struct,
  };

  constexpr Status(Code code = ok) : code_(code) {}  // NOLINT(google-explicit-constructor)

  constexpr explicit operator bool() const { return code_ == ok; }
  constexpr Code code() const { return code_ >= over_sector ? too_large : code_; }
  friend constexpr bool operator==(Status a, Status b) { return a.code() == b.code(); }
  friend constexpr bool operator!=(Status a, Status b) { return a.code() != b.code(); }

  // A phrase for a log. Firmware that never calls this links none of the text.
  const char* c_str() const {
    switch (code_) {
      case ok:
        return "ok";
      case end:
        return "no more readings";
      case full:
        return "the journal is full of pending readings";
      case too_large:
        return "the reading is too large";
      case over_sector:
        return "the reading is too large for one sector of the flash";
      case over_buffer:
        return "the reading is too large for the send buffer: see max_json_size()";
      case over_message:
        return "the reading is too large for max_message, or for the client's own limit: see max_json_size()";
      case over_struct:
        return "the reading is too large: the fields of its describe() take more room than its struct";
      case bad_json:
        return "not a JSON object in UTF-8, at most 16 levels deep";
      case bad_name:
        return "a device id or lane name is not 1 to 64 of A-Z a-z 0-9 _ . : -, the prefix is no topic, or child_key "
               "is no list of keys";
      case bad_config:
        return "a topic of your own needs free_on_echo(), free_on_puback() or topics.receipts";
      case bad_geometry:
        return "the flash region is too small, its geometry is not supported, or its driver's refusal() says why not";
      case not_begun:
        return "begin() has not succeeded";
      case blank:
        return "the region is blank";
      case foreign:
        return "the region holds something that is not a Larder journal";
      case newer_format:
        return "the journal was written by a newer Larder";
      case other_layout:
        return "the journal was made for another size of sector or program unit, or has another label";
      case flash_error:
        return "the flash failed";
      case bad_description:
        return "describe() repeats a name, or its fields vary with their values";
      case buffer_too_small:
        return "the buffer is too small for a topic and a batch";
      case max_message_too_small:
        return "max_message leaves no room for a reading";
      case lane_added_twice:
        return "a lane is added twice, or to two nodes";
      case lanes_share_name:
        return "two lanes have the same name, or the node has two Commands";
      case cannot_connect:
        return "run_connection needs an adapter with connect() and disconnect()";
      case bad_topic:
        return "a topic is empty or has + or #, or that of a lane, of history or of receipts does not suit the encoder";
      case echo_needs_topic:
        return "free_on_echo() needs a topic of your own";
      case keys_too_long:
        return "the plain encoder's keys have over 36 characters together";
    }
    return "unknown status";
  }

 private:
  Code code_;
};

}  // namespace larder
