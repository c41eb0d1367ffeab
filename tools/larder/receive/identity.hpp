// The names that a receiver goes by at its broker. They stay the same across restarts, and differ between receivers,
// since clients that share an id evict each other.
#pragma once

#include <string>

#include "receive/receive.hpp"

namespace larder::cli {

class ReceiverIdentity {
 public:
  explicit ReceiverIdentity(const ReceiveOptions& options);
  ReceiverIdentity(const ReceiverIdentity&) = delete;
  ReceiverIdentity& operator=(const ReceiverIdentity&) = delete;
  ~ReceiverIdentity();

  [[nodiscard]] const std::string& client_id() const { return client_id_; }
  // One topic level, whatever the client id holds.
  [[nodiscard]] std::string marker_name() const;

 private:
  void take_seat(const std::string& group);

  std::string client_id_;
  int seat_ = -1;
};

}  // namespace larder::cli
