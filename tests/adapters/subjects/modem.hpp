// A cellular modem's own MQTT, which takes payloads of 1 KiB at most. PubSubClient does the talking.
#pragma once

#include <algorithm>

#include "pubsubclient.hpp"

namespace larder::test {

// `Declared` is what its adapter gives as the limit on a message.
template <uint32_t Declared>
class ModemSubject : public PubSubSubject {
 public:
  using PubSubSubject::PubSubSubject;

  ModemSubject& adapter() { return *this; }

  static AdapterLimits limits() { return {Declared, 0}; }
  bool publish(const Message& message) {
    largest_offered = std::max(largest_offered, message.size);
    return message.size <= 1024 && inner().publish(message);
  }

  void set_needs(const Needs& needs) { inner().set_needs(needs); }
  void connect(const Session& session) { inner().connect(session); }
  void disconnect() { inner().disconnect(); }
  LinkState poll(Inbox& inbox) { return inner().poll(inbox); }
  bool subscribe(const char* filter) { return inner().subscribe(filter); }

  size_t largest_offered = 0;

 private:
  PubSubClientAdapter& inner() { return PubSubSubject::adapter(); }
};

}  // namespace larder::test
