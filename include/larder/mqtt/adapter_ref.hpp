// An adapter without its type, so that the forwarder is compiled once and is no template.
#pragma once

#include "adapter.hpp"

namespace larder {
namespace detail {

class AdapterRef {
 public:
  template <class Adapter, class = typename Unless<Adapter, AdapterRef>::Type>
  explicit AdapterRef(Adapter& adapter)
      : adapter_(&adapter), dispatch_(pick<Adapter>(Bool<AdapterTraits<Adapter>::is_adapter>())) {
    static_assert(AdapterTraits<Adapter>::is_adapter,
                  "An MQTT adapter needs LinkState poll(Inbox&), bool subscribe(const char*) and "
                  "bool publish(const Message&): see larder/mqtt/adapter.hpp");
  }

  LinkState poll(Inbox& inbox) const { return static_cast<LinkState>(call(Call::poll, &inbox)); }
  bool subscribe(char* filter) const { return call(Call::subscribe, filter) != 0; }
  bool publish(Message& message) const { return call(Call::publish, &message) != 0; }
  bool can_connect() const { return call(Call::can_connect, nullptr) != 0; }
  void connect(Session& session) const { call(Call::connect, &session); }
  void disconnect() const { call(Call::disconnect, nullptr); }

 private:
  enum class Call : uint8_t { poll, subscribe, publish, can_connect, connect, disconnect };
  using Dispatch = int (*)(void*, Call, void*);

  int call(Call which, void* argument) const { return dispatch_(adapter_, which, argument); }

  template <class Adapter>
  static Dispatch pick(Bool<true> /*is_adapter*/) {
    return &dispatch<Adapter>;
  }
  template <class Adapter>
  static Dispatch pick(Bool<false> /*is_adapter*/) {
    return nullptr;
  }

  template <class Adapter>
  static int dispatch(void* object, Call which, void* argument) {
    Adapter& adapter = *static_cast<Adapter*>(object);
    switch (which) {
      case Call::poll:
        return static_cast<int>(adapter.poll(*static_cast<Inbox*>(argument)));
      case Call::subscribe:
        return adapter.subscribe(static_cast<const char*>(argument)) ? 1 : 0;
      case Call::publish:
        return adapter.publish(*static_cast<const Message*>(argument)) ? 1 : 0;
      default:
        return manage(adapter, which, argument, Bool<AdapterTraits<Adapter>::can_connect>());
    }
  }

  template <class Adapter>
  static int manage(Adapter& adapter, Call which, void* argument, Bool<true> /*can_connect*/) {
    if (which == Call::connect) adapter.connect(*static_cast<const Session*>(argument));
    if (which == Call::disconnect) adapter.disconnect();
    return 1;
  }
  template <class Adapter>
  static int manage(Adapter& /*adapter*/, Call /*which*/, void* /*argument*/, Bool<false> /*can_connect*/) {
    return 0;
  }

  void* adapter_;
  Dispatch dispatch_;
};

}  // namespace detail
}  // namespace larder
