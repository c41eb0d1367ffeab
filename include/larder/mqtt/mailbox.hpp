// Carries Larder's messages from a client's own task to poll(), and leaves the application's alone.
#pragma once

#include "message_ring.hpp"

namespace larder {
namespace detail {

// A message, or a part of one that was larger than the client's buffer.
struct Fragment {
  const char* topic;  // needed where `offset` is 0
  size_t topic_size;
  const void* data;
  size_t size;
  size_t offset;
  size_t total_size;
};

// Replies have a ring of their own, so that a burst of commands cannot crowd out a receipt.
template <size_t MaxCommandSize>
class Mailbox {
  static_assert(MaxCommandSize <= 32000, "An adapter's largest command is 32,000 bytes at most");

 public:
  Mailbox() = default;
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  // From the client's task.
  void put(const Fragment& fragment) {
    if (fragment.offset == 0) open(fragment);
    if (fragment.offset != filled_ || fragment.size > expected_ - filled_) payload_ = nullptr;
    if (payload_ == nullptr) return;
    if (fragment.size != 0) memcpy(payload_ + filled_, fragment.data, fragment.size);
    filled_ += fragment.size;
    if (filled_ != expected_) return;
    ring_->commit();
    payload_ = nullptr;
  }

  // Commands go last, so that all which came ahead of a receipt are in before the node may sleep.
  void deliver(Inbox& inbox) {
    replies_.deliver(inbox);
    commands_.deliver(inbox);
  }

  uint32_t dropped() const { return dropped_.get(); }

 private:
  static constexpr size_t max_reply_size = 512;

  template <size_t Size>
  static bool ends_with(const Fragment& fragment, const char (&end)[Size]) {
    return fragment.topic_size >= Size && memcmp(fragment.topic + fragment.topic_size - (Size - 1), end, Size - 1) == 0;
  }

  // A persistent session delivers before the node has subscribed, so this goes by a topic's end. The node checks the
  // rest.
  MessageRing* ring_for(const Fragment& fragment) {
    if (ends_with(fragment, "/down/receipt") || ends_with(fragment, "/down/time")) return &replies_;
    return ends_with(fragment, "/down/command") ? &commands_ : nullptr;
  }

  void open(const Fragment& first) {
    ring_ = ring_for(first);
    payload_ = ring_ != nullptr ? ring_->reserve(first.topic, first.topic_size, first.total_size) : nullptr;
    if (ring_ != nullptr && payload_ == nullptr) dropped_.increment();
    filled_ = 0;
    expected_ = first.total_size;
  }

  char reply_bytes_[MessageRing::capacity_for(max_reply_size)] = {};
  char command_bytes_[MessageRing::capacity_for(MaxCommandSize)] = {};
  MessageRing replies_{reply_bytes_, sizeof reply_bytes_};
  MessageRing commands_{command_bytes_, sizeof command_bytes_};
  SharedValue dropped_;

  // The message that is coming in.
  MessageRing* ring_ = nullptr;
  char* payload_ = nullptr;
  size_t filled_ = 0;
  size_t expected_ = 0;
};

}  // namespace detail
}  // namespace larder
