// A connection's state as a client's own task reports it. poll() sees every end, even if the client is back at once.
#pragma once

#include "adapter.hpp"
#include "shared_value.hpp"

namespace larder {
namespace detail {

class LinkWatch {
 public:
  // From the client's task, or from another while that one has nothing to report.
  void set(LinkState state) {
    if (now() == LinkState::up && state != LinkState::up) ends_.increment();
    state_.set(static_cast<uint32_t>(state));
  }

  LinkState now() const { return static_cast<LinkState>(state_.get()); }

  // Whether the connection that poll() last reported is still up.
  bool is_up() const { return now() == LinkState::up && ends_.get() == reported_ends_; }

  LinkState report() {
    const LinkState state = now();
    const uint32_t ends = ends_.get();
    const bool has_ended = ends != reported_ends_;
    reported_ends_ = ends;
    return has_ended && state == LinkState::up ? LinkState::down : state;
  }

 private:
  SharedValue state_;
  SharedValue ends_;
  uint32_t reported_ends_ = 0;
};

}  // namespace detail
}  // namespace larder
