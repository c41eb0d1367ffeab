// Works out a broker's limits on size and rate. Brokers seldom state them: they drop the message, or hang up.
//
// A time-out alone says nothing, since the link may be slow or down. A message counts as dropped once a later one has
// been answered, and it has not.
#pragma once

#include "size_limit.hpp"
#include "spacing.hpp"

namespace larder {
namespace detail {

// How one message went out.
struct Departure {
  uint32_t size;    // of its MQTT packet
  uint16_t gap_ms;  // since the message before it, up to 65 s
  bool was_cut;     // the limit on size kept something out of it
};

// Plain data, so it can be kept through deep sleep.
class BrokerLimits {
 public:
  static constexpr uint32_t hang_up_within_ms = 10000;  // of the message that a broker objects to

  const SizeLimit& size() const { return size_; }
  uint32_t spacing_ms() const { return spacing_.ms(); }

  // A whole wake went by in waiting. Only answers narrow the spacing, so without this no later wake would send either.
  void on_no_time_to_send() { spacing_.halve(); }

  void forget_spacing() { spacing_ = Spacing(); }

  void on_answer(const Departure& message, bool is_probe) {
    if (!is_probe) size_.on_receipt(message.size, message.was_cut);
    spacing_.on_answer(message.gap_ms);
    // The first message of a connection passes any limit on the rate.
    if (message.gap_ms < hang_up_within_ms) hang_ups_ = 0;
  }

  // A connection ended just after a message. A broker that does this to the second message of every connection gives
  // no answer by which to judge a failure.
  void on_hang_up(uint32_t gap_ms) {
    if (hang_ups_ < hang_ups_beyond_chance) ++hang_ups_;
    if (hang_ups_ == hang_ups_beyond_chance) spacing_.guess_wider(gap_ms);
  }

  // `with_probe` says that the probe after it was lost too. True if the message's size is taken for a cause, which it
  // then is not, since a probe is small.
  [[gnu::always_inline]] bool on_dropped(const Departure& message, bool with_connection, bool with_probe) {
    if (!spacing_.has_just_dropped()) drops_in_a_row_ = 0;
    if (drops_in_a_row_ < drops_beyond_chance) ++drops_in_a_row_;
    spacing_.on_dropped(message.gap_ms, cause_of_drop(message, with_connection, with_probe));
    return !with_probe && size_.on_dropped(message.size);
  }

 private:
  static constexpr uint8_t hang_ups_beyond_chance = 3;
  static constexpr uint8_t drops_beyond_chance = 5;

  DropCause cause_of_drop(const Departure& message, bool with_connection, bool with_probe) const {
    const bool does_nothing_pass = drops_in_a_row_ == drops_beyond_chance;
    const bool is_size = !with_probe && size_.explains(message.size);
    // Connections end for many reasons, so that is put down to the rate only if it goes on happening.
    const bool is_lone_disconnection = with_connection && !spacing_.has_just_dropped();
    if (is_size || is_lone_disconnection) return does_nothing_pass ? DropCause::unknown : DropCause::not_rate;
    // A probe goes after a pause, so its loss points to the link.
    return with_probe && !does_nothing_pass ? DropCause::chance : DropCause::rate_or_chance;
  }

  SizeLimit size_;
  Spacing spacing_;
  uint8_t hang_ups_ = 0;        // since a message was answered that had closely followed another
  uint8_t drops_in_a_row_ = 0;  // with no answer between them but those that showed them up
};

}  // namespace detail
}  // namespace larder
