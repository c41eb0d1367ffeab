// Carries Larder's messages from a client's own task to poll(), and leaves the application's alone.
#pragma once

#include "../detail/bytes.hpp"
#include "../detail/crc32.hpp"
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

// Answers have a ring of their own, so that a burst of commands cannot crowd them out.
template <size_t MaxCommandSize>
class Mailbox {
  static_assert(MaxCommandSize <= 32000, "An adapter's largest command is 32,000 bytes at most");

 public:
  Mailbox() = default;
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  // An overflow of answers costs a resend, so the node is asked to wait for no more than this.
  static constexpr uint8_t max_unanswered = 6;

  // From the node's task. Until then, as when a client is started before the node, every message counts as a command.
  // A later begin() may have other topics. Its sorter goes in the slot that the client's task is not reading.
  void set_needs(const Needs& needs) {
    const uint32_t current = sorter_count_.get() % 2;
    if (sorters_[current].kind_of == needs.kind_of && sorters_[current].context == needs.context) return;
    sorters_[1 - current] = Sorter{needs.kind_of, needs.context};
    sorter_count_.increment();
  }

  // From the client's task.
  void put(const Fragment& fragment) {
    if (fragment.offset == 0) open(fragment);
    if (fragment.offset != filled_ || fragment.size > expected_ - filled_) payload_ = nullptr;
    if (payload_ == nullptr) return;
    if (is_echo_) checksum_ = crc32(checksum_, fragment.data, fragment.size);
    if (!is_echo_ && fragment.size != 0) memcpy(payload_ + filled_, fragment.data, fragment.size);
    filled_ += fragment.size;
    if (filled_ != expected_) return;
    if (is_echo_) memcpy(payload_, &checksum_, sizeof checksum_);
    ring_->commit();
    payload_ = nullptr;
  }

  // Commands go last, so that all which came ahead of an answer are in before the node may sleep.
  void deliver(Inbox& inbox) {
    const auto hand_over = [&inbox](const char* topic, const void* payload, size_t size) {
      if (*topic != echo_mark) return static_cast<void>(inbox.on_message(topic, payload, size));
      uint32_t checksum = 0;
      memcpy(&checksum, payload, smaller(size, sizeof checksum));
      inbox.on_echo(checksum);
    };
    answers_.deliver(hand_over);
    commands_.deliver(hand_over);
  }

  uint32_t dropped() const { return dropped_.get(); }

 private:
  static constexpr size_t max_answer_size = 640;

  // An echo may be as large as any reading, so only its checksum is kept, under a topic that no message can have.
  static constexpr char echo_mark = '#';

  struct Sorter {
    decltype(Needs::kind_of) kind_of;
    const void* context;
  };

  MessageKind kind_of(const Fragment& first) const {
    if (first.topic_size == 0) return MessageKind::not_ours;
    const Sorter sorter = sorters_[sorter_count_.get() % 2];
    return sorter.kind_of != nullptr ? sorter.kind_of(sorter.context, first.topic, first.topic_size)
                                     : MessageKind::command;
  }

  void open(const Fragment& first) {
    const MessageKind kind = kind_of(first);
    ring_ = kind == MessageKind::not_ours ? nullptr : kind == MessageKind::command ? &commands_ : &answers_;
    is_echo_ = kind == MessageKind::echo;
    if (is_echo_) {
      const char mark = echo_mark;
      checksum_ = crc32(0, first.topic, first.topic_size);
      payload_ = answers_.reserve(&mark, 1, sizeof checksum_);
    } else {
      payload_ = ring_ != nullptr ? ring_->reserve(first.topic, first.topic_size, first.total_size) : nullptr;
    }
    if (ring_ != nullptr && payload_ == nullptr) dropped_.increment();
    filled_ = 0;
    expected_ = first.total_size;
  }

  char answer_bytes_[MessageRing::capacity_for(max_answer_size)] = {};
  char command_bytes_[MessageRing::capacity_for(MaxCommandSize)] = {};
  MessageRing answers_{answer_bytes_, sizeof answer_bytes_};
  MessageRing commands_{command_bytes_, sizeof command_bytes_};
  SharedValue dropped_;
  SharedValue sorter_count_;
  Sorter sorters_[2] = {};

  // The message that is coming in.
  MessageRing* ring_ = nullptr;
  char* payload_ = nullptr;
  size_t filled_ = 0;
  size_t expected_ = 0;
  uint32_t checksum_ = 0;
  bool is_echo_ = false;
};

}  // namespace detail
}  // namespace larder
