// The constants of the compact wire, which a device writes and the receiver reads. docs/internals/compact.md gives
// every byte.
#pragma once

#include <stdint.h>

namespace larder {
namespace detail {
namespace compact {

// Every message starts with one of these. No text in UTF-8 starts with 0x80 to 0xBF, which leaves room for later
// versions. The two are six bits apart, so that noise does not hide that a message has a checksum.
constexpr uint8_t unchecked = 0x81;
constexpr uint8_t checked = 0xBE;

constexpr bool is_checked(const char* message) { return static_cast<uint8_t>(*message) == checked; }

constexpr uint8_t token_size = 4;
constexpr uint8_t time_size = 6;

// A batch's second byte is its count of records, and the third has these.
constexpr uint8_t loss_count_mask = 3;
constexpr uint8_t has_arrives = 4;  // only from 0.2.0
constexpr uint8_t has_refusal = 8;
constexpr uint8_t has_child_key = 16;
constexpr uint8_t has_clock = 32;
constexpr uint8_t point_count_shift = 6;

// The first record's time is counted from 2040, so that it has six bytes from 2006 to 2074.
constexpr int64_t time_origin_ms = 2208988800000;

// A record's form is its Dating, these flags, its Body and its count of points. Only 0.2.0 revises a time, or sends
// the device's own.
enum class Dating : uint8_t { synced, estimated, revised, none };
constexpr uint8_t dating_mask = 3;
constexpr uint8_t has_device_time = 4;
constexpr uint8_t body_shift = 3;
constexpr uint8_t is_stamp = 32;  // in place of a time. `estimated` then says that it is a guess

enum class Body : uint8_t {
  differences,  // from the record before, which has the same shape
  named_shape,  // the shape's checksum, and the values
  whole_shape,  // the shape's text, and the values
  as_stored,    // a kind, a size and the bytes
};

// Each time is expected one step after the last.
class Timeline {
 public:
  explicit Timeline(uint64_t origin_ms = time_origin_ms) : last_ms_(origin_ms) {}

  uint64_t last_ms() const { return last_ms_; }
  uint64_t expected_ms() const { return last_ms_ + step_ms_; }

  void add(uint64_t unix_ms) {
    step_ms_ = has_started_ ? unix_ms - last_ms_ : 0;
    last_ms_ = unix_ms;
    has_started_ = true;
  }

 private:
  uint64_t last_ms_;
  uint64_t step_ms_ = 0;
  bool has_started_ = false;
};

// A reply's second byte.
constexpr uint8_t is_receipt = 1;
constexpr uint8_t has_others = 4;
constexpr uint8_t lacks_shape = 8;
constexpr uint8_t has_parts = 16;

}  // namespace compact
}  // namespace detail
}  // namespace larder
