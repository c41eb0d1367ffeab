// A queue in RAM in front of a lane, so that another task or an interrupt can take readings without waiting for the
// flash or the network. The node's poll() appends them, and until then a power cut loses them.
//
//   larder::Handover<Soil, 16> handover(node);
//   handover.put(soil, board.tick_ms());
#pragma once

#include "handover_base.hpp"
#include "lane.hpp"

namespace larder {

// For one writer. Give each task or interrupt its own; a lane can have any number.
template <class T, size_t Capacity>
class Handover final : public HandoverBase {
  static_assert(Capacity >= 1, "A hand-over needs room for one reading at least");
  static_assert(__is_trivially_copyable(T), "A reading is handed over as its bytes, so it must be a plain struct");

 public:
  // Before the node's task or the writer runs. The lane keeps a pointer to this, so it must last as long as the node.
  template <class... Types>
  explicit Handover(Lane<Types...>& its_lane)
      : HandoverBase(its_lane, slots_, Capacity, &value_, sizeof(T)), append_to_(&append_to<Lane<Types...>>) {}

  // Copies the reading, which was taken when the board's tick_ms() was `tick_ms`. It takes no lock and has no loop.
  // False if the queue is full.
  [[gnu::always_inline]] bool put(const T& value, uint32_t tick_ms) { return put_bytes(&value, tick_ms); }

 private:
  template <class ItsLane>
  static Status append_to(LaneBase& base, const T& value, Stamp when) {
    return static_cast<ItsLane&>(base).append(value, when);
  }

  Status append(Stamp when) override { return append_to_(lane(), value_, when); }

  Status (*append_to_)(LaneBase&, const T&, Stamp);
  T value_;
  uint8_t slots_[Capacity * detail::TickRing::slot_size(sizeof(T))];
};

}  // namespace larder
