// The ids that a device remembers, held in RAM just as they are stored. All integers are little-endian.
//
//   | forgotten (8) | lost (8) | slot | slot | ...        slot:  | key (8) | expiry (7) | answer (1) |
//
// `forgotten` is the latest expiry of any id that has given up its slot, and `lost` the latest that an id lost to
// damage can have had. A command that expires by then never runs, so a second run needs more than a wrong clock.
#pragma once

#include "command_wire.hpp"

namespace larder {
namespace detail {

class IdTable {
 public:
  static constexpr size_t header_size = 16;
  static constexpr size_t slot_size = 16;

  explicit IdTable(uint8_t* bytes) : bytes_(bytes) {}

  uint8_t* bytes() { return bytes_; }
  size_t size() const { return header_size + used_ * slot_size; }

  // The first `size` bytes hold a stored table. New ids may make it grow to `capacity`.
  void adopt(size_t size, size_t capacity) {
    used_ = (size - header_size) / slot_size;
    slots_ = (capacity - header_size) / slot_size;
  }

  void clear(int64_t forgotten_ms, size_t capacity) {
    adopt(header_size, capacity);
    store64(bytes_, static_cast<uint64_t>(forgotten_ms));
    set_lost_ms(0);
  }

  int64_t lost_ms() const { return static_cast<int64_t>(load64(bytes_ + 8)); }
  void set_lost_ms(int64_t ms) { store64(bytes_ + 8, static_cast<uint64_t>(ms)); }

  // Whether a command with this expiry may have been here without leaving its id.
  bool may_have_forgotten(int64_t expires_ms) const { return expires_ms <= larger(forgotten_ms(), lost_ms()); }

  // Of all that it holds or has held.
  int64_t latest_expiry_ms() const {
    int64_t latest = larger(forgotten_ms(), lost_ms());
    for (size_t i = 0; i < used_; ++i) latest = larger(latest, expiry_of(slot(i)));
    return latest;
  }

  Answer answer_for(uint64_t key) const {
    const uint8_t* found = find(key);
    return found != nullptr ? static_cast<Answer>(found[answer_offset]) : Answer::none;
  }

  // Takes a free slot, or else that of the id which expired first, if it did so before `past_ms`.
  bool add(uint64_t key, int64_t expires_ms, Answer answer, int64_t past_ms) {
    uint8_t* place = slot(0);
    if (used_ < slots_) {
      place = slot(used_++);
    } else {
      for (size_t i = 1; i < used_; ++i) {
        if (expiry_of(slot(i)) < expiry_of(place)) place = slot(i);
      }
      if (expiry_of(place) >= past_ms) return false;
      forget_until(expiry_of(place));
    }
    store64(place, key);
    fill(place, expires_ms, answer);
    return true;
  }

  void forget_until(int64_t ms) { store64(bytes_, static_cast<uint64_t>(larger(forgotten_ms(), ms))); }

  // Whether the id is known, and `expires_ms` is more than a command's longest life after its expiry.
  bool would_leap(uint64_t key, int64_t expires_ms) const {
    const uint8_t* found = find(key);
    return found != nullptr && expires_ms > expiry_of(found) + max_command_life_ms;
  }

  // Keeps a known id until `expires_ms` at least. True if that changed anything.
  bool prolong(uint64_t key, int64_t expires_ms) {
    uint8_t* found = find(key);
    if (found == nullptr || expiry_of(found) >= expires_ms) return false;
    fill(found, expires_ms, static_cast<Answer>(found[answer_offset]));
    return true;
  }

  // These two are for an id that is here.
  void set_answer(uint64_t key, Answer answer) { find(key)[answer_offset] = static_cast<uint8_t>(answer); }
  void remove(uint64_t key) {
    uint8_t* found = find(key);
    memmove(found, slot(--used_), slot_size);
  }

 private:
  static constexpr size_t answer_offset = 15;

  int64_t forgotten_ms() const { return static_cast<int64_t>(load64(bytes_)); }
  uint8_t* slot(size_t index) const { return bytes_ + header_size + index * slot_size; }
  static int64_t expiry_of(const uint8_t* slot) { return static_cast<int64_t>(load64(slot + 8) << 8 >> 8); }

  static void fill(uint8_t* slot, int64_t expires_ms, Answer answer) {
    store64(slot + 8, static_cast<uint64_t>(expires_ms));
    slot[answer_offset] = static_cast<uint8_t>(answer);
  }

  uint8_t* find(uint64_t key) const {
    for (size_t i = 0; i < used_; ++i) {
      if (load64(slot(i)) == key) return slot(i);
    }
    return nullptr;
  }

  uint8_t* bytes_;
  size_t used_ = 0;
  size_t slots_ = 0;
};

}  // namespace detail
}  // namespace larder
