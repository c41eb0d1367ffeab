// Sends a node's next batch to a backend that answers with receipts. It keeps nothing between two batches.
#pragma once

#include "batch_builder.hpp"
#include "receipts.hpp"

namespace larder {
namespace detail {

class Sender {
 public:
  Sender(const Uplink& uplink, Timebase& timebase, Flow& flow, Receipts& receipts)
      : uplink_(uplink), timebase_(timebase), flow_(flow), receipts_(receipts) {}

  // Publishes one message at most. While the node `waits` for something else, only a probe or an alarm may go.
  void poll(bool waits) {
    ask_to_tell_refusals();
    const Send send = flow_.next(waits || receipts_.awaits_second_for_part());
    if (send.lane != nullptr && !publish(send, flow_.learnt().too_large)) send_in_parts(send);
  }

 private:
  // False if its first reading is too large to go whole.
  [[gnu::noinline]] bool publish(const Send& send, TooLarge too_large) {
    const uint32_t token = receipts_.next_token();
    LaneParts& lane = LaneParts::of(*send.lane);
    BatchBuilder batch(uplink_, timebase_, flow_, send,
                       uplink_.compose_batch(lane.store.options(), topic_suffix(too_large)), token, receipts_.shapes(),
                       too_large);
    if (!batch.fill(flow_.batch_size())) return false;
    if (RefusalNote* const note = lane.refusals.untold()) {
      note->state = batch.writer().add_refusal(note->as_told()) ? RefusalNote::State::sent : RefusalNote::State::grown;
      receipts_.await_for(*note);
    }
    batch.close();
    batch.publish(token, 0, uplink_.config().encoder.retain);
    return true;
  }

  void send_in_parts(Send send) {
    send.range.last = send.range.first;
    // The receiver keeps the parts of one reading for each lane, so only the backlog has any.
    if (send.traffic == Traffic::live) return send.lane->add_to_backlog(send.range.first);
    if (flow_.learnt().too_large == TooLarge::stop) {
      publish(send, TooLarge::split);
    } else if (send.lane->misses() == 0) {
      send.lane->probe_first();  // its receipt says whether the backend takes parts
    } else {
      send.lane->on_failure(send, 1, false);  // the backend may ignore probes, so the others must go ahead
    }
  }

  // A lane that has nothing else to send tells of them in a probe.
  void ask_to_tell_refusals() {
    for (LaneParts& lane : flow_.lanes()) {
      const RefusalNote* const note = lane.refusals.untold();
      if (note == nullptr || note->state != RefusalNote::State::owed) continue;
      lane.store.prepare_to_send(true);
      if (lane.store.journal().chain().has_sector()) lane.ask_for_receipt();
    }
  }

  const Uplink& uplink_;
  Timebase& timebase_;
  Flow& flow_;
  Receipts& receipts_;
};

}  // namespace detail
}  // namespace larder
