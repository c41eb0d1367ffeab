// A bounded queue of whole messages from one task to another, without a lock. A message may be put in piece by piece.
//
//   | Sizes | topic and a NUL | payload |    never split at the end: a message that does not fit there starts at 0
#pragma once

#include <string.h>

#include "adapter.hpp"
#include "shared_value.hpp"

namespace larder {
namespace detail {

class MessageRing {
 public:
  // The capacity at which an empty ring is sure to take a message whose topic and payload add up to `size`.
  static constexpr size_t capacity_for(size_t size) { return 2 * (2 * sizeof(Sizes) + size + 1); }

  MessageRing(char* bytes, size_t capacity) : bytes_(bytes), capacity_(capacity) {}

  // The writer: starts a message in place of any unfinished one. Returns where its payload goes, or null for no room.
  char* reserve(const char* topic, size_t topic_size, size_t payload_size) {
    if (topic_size > capacity_ || payload_size > capacity_) return nullptr;
    const Sizes sizes = {static_cast<uint16_t>(topic_size), static_cast<uint16_t>(payload_size)};
    const size_t read_at = read_at_.get();
    size_t at = write_at_.get();
    // Leaves room for the mark that sends the reader back to 0.
    if (at >= read_at && at + sizes.total() + sizeof(Sizes) > capacity_) {
      if (sizes.total() >= read_at) return nullptr;
      memset(bytes_ + at, 0, sizeof(Sizes));
      at = 0;
    } else if (at < read_at && at + sizes.total() >= read_at) {
      return nullptr;
    }
    reserved_end_ = at + sizes.total();
    memcpy(bytes_ + at, &sizes, sizeof sizes);
    char* const text = bytes_ + at + sizeof sizes;
    memcpy(text, topic, topic_size);
    text[topic_size] = 0;
    return text + topic_size + 1;
  }

  // The writer: the payload is all there.
  void commit() { write_at_.set(static_cast<uint32_t>(reserved_end_)); }

  // The reader: hands over what was there when it was called.
  template <class Take>
  void deliver(const Take& take) {
    const size_t end = write_at_.get();
    for (size_t at = read_at_.get(); at != end; read_at_.set(static_cast<uint32_t>(at))) {
      Sizes sizes;
      memcpy(&sizes, bytes_ + at, sizeof sizes);
      const char* const topic = bytes_ + at + sizeof sizes;
      if (sizes.topic != 0) take(topic, topic + sizes.topic + 1, sizes.payload);
      at = sizes.topic != 0 ? at + sizes.total() : 0;
    }
  }

 private:
  struct Sizes {
    uint16_t topic;  // never 0, except in the mark
    uint16_t payload;

    size_t total() const { return sizeof(Sizes) + topic + 1 + payload; }
  };

  char* bytes_;
  size_t capacity_;
  size_t reserved_end_ = 0;
  SharedValue write_at_;
  SharedValue read_at_;
};

}  // namespace detail
}  // namespace larder
