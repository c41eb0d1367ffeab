// Shares each commit fairly between devices.
//
// A broker has one queue for the receiver, and drops what does not fit. One device that floods it would delay all the
// others' messages, or have them dropped. So a device gets only its share of a commit, and the rest waits here, where
// it is in nobody's way.
#pragma once

#include <deque>
#include <larder/server/message.hpp>
#include <map>
#include <vector>

namespace larder::cli {

class Intake {
 public:
  // False if the message was dropped, as its device has a flood waiting and the memory for that is used up.
  bool add(const std::string& device, server::Message message, server::UnixMs now);

  // Each device's share, in its order of arrival.
  std::vector<server::Message> take(server::UnixMs now);

  [[nodiscard]] bool is_empty() const { return queues_.empty(); }
  // True if a device has more waiting than one that waits for its receipts would have, and there is room to read on.
  [[nodiscard]] bool should_read_on() const;

 private:
  struct Waiting {
    server::Message message;
    server::UnixMs since;
  };
  struct Queue {
    std::deque<Waiting> messages;
    size_t bytes = 0;

    [[nodiscard]] bool is_flood() const;
  };

  std::map<std::string, Queue> queues_;
  size_t bytes_ = 0;
  size_t ordinary_bytes_ = 0;  // added since take(), and not part of a flood
  bool has_flood_ = false;
};

}  // namespace larder::cli
