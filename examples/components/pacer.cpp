// The pacer alone: finds how much a link carries. This link drops each message of over 1,000 bytes, without a word.
#include <inttypes.h>
#include <stdio.h>

#include <larder/pacing/pacer.hpp>

int main() {
  const larder::Pace pace = larder::eager_pace();
  const uint32_t buffer_size = 4096;
  const uint32_t round_trip_ms = 200;
  larder::Pacer pacer;
  uint32_t now_ms = 0;
  uint32_t delivered = 0;
  uint32_t dropped = 0;

  pacer.on_connect(pace, now_ms, 0);  // with a random number, so that a fleet does not send all at once
  while (delivered < 100000) {
    now_ms += pacer.gap_ms(now_ms);
    const uint32_t size = pacer.budget() != 0 && pacer.budget() < buffer_size ? pacer.budget() : buffer_size;
    const uint32_t sent_ms = now_ms;
    const larder::Departure message = pacer.on_message(size, sent_ms);
    if (size <= 1000) {
      now_ms += round_trip_ms;
      pacer.on_receipt(pace, larder::Traffic::backlog, message, sent_ms, now_ms);
      delivered += size;
    } else {
      now_ms += pacer.timeout_ms(pace);
      pacer.on_dropped(message);  // on a real link, call this once a later message has been answered
      ++dropped;
    }
  }
  printf("100 kB in %" PRIu32 " s, with %" PRIu32 " messages dropped, and a budget of %" PRIu32 "\n", now_ms / 1000,
         dropped, pacer.budget());
}
