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
  };

  constexpr Status(Code code = ok) : code_(code) {}  // NOLINT(google-explicit-constructor)

  constexpr explicit operator bool() const { return code_ == ok; }
  constexpr Code code() const { return code_; }
  friend constexpr bool operator==(Status a, Status b) { return a.code_ == b.code_; }
  friend constexpr bool operator!=(Status a, Status b) { return a.code_ != b.code_; }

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
        return "the reading is too large for the sector, the send buffer or max_message, or its fields outgrow its "
               "struct";
      case bad_json:
        return "not a JSON object in UTF-8, at most 16 levels deep";
      case bad_name:
        return "a device id or lane name is not 1 to 64 of A-Z a-z 0-9 _ . : -, or the prefix is no topic";
      case bad_config:
        return "the buffer or max_message is too small, a lane is added twice or shares a name, the adapter cannot "
               "connect, "
               "or an encoder with its own topic lacks free_on_puback()";
      case bad_geometry:
        return "the flash region is too small, or its geometry is not supported";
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
    }
    return "unknown status";
  }

 private:
  Code code_;
};

}  // namespace larder
