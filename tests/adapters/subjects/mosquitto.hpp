// The adapter for libmosquitto, with the real client.
#pragma once

#include <larder/mqtt/mosquitto.hpp>

namespace larder::test {

class MosquittoSubject {
 public:
  explicit MosquittoSubject(uint16_t port) : adapter_({"127.0.0.1", port, false, {}, {}}) {}

  MosquittoAdapter& adapter() { return adapter_; }
  void listen(Inbox& /*node*/) {}
  void pump() {}

 private:
  MosquittoAdapter adapter_;
};

}  // namespace larder::test
