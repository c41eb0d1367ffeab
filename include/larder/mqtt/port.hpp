// Fills an AdapterPort from any class that is an adapter, so that the node is compiled once and is no template.
#pragma once

#include "../detail/optional_member.hpp"
#include "adapter.hpp"

namespace larder {
namespace detail {

template <class Adapter>
using AdapterCalls = decltype(some<LinkState>() = some<Adapter>().poll(some<Inbox>()),
                              some<bool>() = some<Adapter>().subscribe(some<const char*>()),
                              some<bool>() = some<Adapter>().publish(some<const Message>()), void());
template <class Adapter>
using ConnectCalls = decltype(some<Adapter>().connect(some<const Session>()), some<Adapter>().disconnect(), void());
template <class Adapter>
using SetNeedsCall = decltype(void(some<Adapter>().set_needs(some<const Needs>())));
template <class Adapter>
using LimitsCall = decltype(void(some<AdapterLimits>() = some<Adapter>().limits()));
template <class Adapter>
using PubackFlag = typename Not<!Adapter::shows_puback>::Type;

// The optional members, whatever their signatures are.
template <class Adapter, class... Arguments>
using AnyConnect = decltype(void(some<Adapter>().connect(some<Arguments>()...)));
template <class Adapter, class... Arguments>
using AnyDisconnect = decltype(void(some<Adapter>().disconnect(some<Arguments>()...)));
template <class Adapter, class... Arguments>
using AnySetNeeds = decltype(void(some<Adapter>().set_needs(some<Arguments>()...)));
template <class Adapter, class... Arguments>
using AnyLimits = decltype(void(some<Adapter>().limits(some<Arguments>()...)));
template <class Adapter, class... Arguments>
using AnyShowsPuback = decltype(void(some<Adapter>().shows_puback(some<Arguments>()...)));
template <class Adapter>
using LimitsData = decltype(void(some<AdapterLimits>() = some<Adapter>().limits));
template <class Adapter>
using PubackData = decltype(void(some<bool>() = some<Adapter>().shows_puback));
template <class Adapter>
using PubackField = decltype(void(some<Adapter>().*&Adapter::shows_puback));
template <class Adapter>
using PubackConstant = Bool<!Adapter::shows_puback>;

// A function or a field is ruled out first, because gcc stops with an error of its own if one is read as a constant.
template <class Adapter, bool = HasFunction<AnyShowsPuback, Adapter>::value || Compiles<PubackField, Adapter>::value>
struct ShowsPuback : Compiles<PubackFlag, Adapter> {
  static constexpr bool is_mistaken = Compiles<PubackData, Adapter>::value && !Compiles<PubackConstant, Adapter>::value;
};
template <class Adapter>
struct ShowsPuback<Adapter, true> : Bool<false> {
  static constexpr bool is_mistaken = true;
};

template <class Adapter>
struct AdapterMistakes {
  // A connect() that takes no Session is the application's own, and so is the disconnect() that goes with it.
  static constexpr bool connect =
      !Compiles<ConnectCalls, Adapter>::value &&
      (Takes<AnyConnect, Adapter, Session>::value || Takes<AnyConnect, Adapter, PointerTo<Session>>::value ||
       (HasFunction<AnyDisconnect, Adapter>::value && !HasFunction<AnyConnect, Adapter>::value));
  static constexpr bool set_needs = !Compiles<SetNeedsCall, Adapter>::value && HasFunction<AnySetNeeds, Adapter>::value;
  static constexpr bool limits = !Compiles<LimitsCall, Adapter>::value &&
                                 (HasFunction<AnyLimits, Adapter>::value || Compiles<LimitsData, Adapter>::value);
  static constexpr bool shows_puback = ShowsPuback<Adapter>::is_mistaken;
};

template <class Adapter>
struct AdapterOpsOf {
  static Adapter& self(void* adapter) { return *static_cast<Adapter*>(adapter); }

  static LinkState poll(void* adapter, Inbox& inbox) { return self(adapter).poll(inbox); }
  static bool subscribe(void* adapter, const char* filter) { return self(adapter).subscribe(filter); }
  static bool publish(void* adapter, const Message& message) { return self(adapter).publish(message); }
  static void connect(void* adapter, const Session& session) { self(adapter).connect(session); }
  static void disconnect(void* adapter) { self(adapter).disconnect(); }
  static void set_needs(void* adapter, const Needs& needs) { self(adapter).set_needs(needs); }
  static AdapterLimits limits(void* adapter) { return self(adapter).limits(); }

  static constexpr decltype(AdapterOps::connect) connect_if(Bool<true> /*has_it*/) { return &connect; }
  static constexpr decltype(AdapterOps::disconnect) disconnect_if(Bool<true> /*has_it*/) { return &disconnect; }
  static constexpr decltype(AdapterOps::set_needs) set_needs_if(Bool<true> /*has_it*/) { return &set_needs; }
  static constexpr decltype(AdapterOps::limits) limits_if(Bool<true> /*has_it*/) { return &limits; }
  static constexpr decltype(nullptr) connect_if(Bool<false> /*has_it*/) { return nullptr; }
  static constexpr decltype(nullptr) disconnect_if(Bool<false> /*has_it*/) { return nullptr; }
  static constexpr decltype(nullptr) set_needs_if(Bool<false> /*has_it*/) { return nullptr; }
  static constexpr decltype(nullptr) limits_if(Bool<false> /*has_it*/) { return nullptr; }

  static const AdapterOps* get(Bool<false> /*is_adapter*/) { return nullptr; }
  static const AdapterOps* get(Bool<true> /*is_adapter*/) {
    using Connects = Compiles<ConnectCalls, Adapter>;
    static constexpr AdapterOps ops = {&poll,
                                       &subscribe,
                                       &publish,
                                       connect_if(Connects()),
                                       disconnect_if(Connects()),
                                       set_needs_if(Compiles<SetNeedsCall, Adapter>()),
                                       limits_if(Compiles<LimitsCall, Adapter>())};
    return &ops;
  }
};

}  // namespace detail

template <class Adapter>
struct AdapterTraits {
  static constexpr bool is_adapter = detail::Compiles<detail::AdapterCalls, Adapter>::value;
  static constexpr bool can_connect = detail::Compiles<detail::ConnectCalls, Adapter>::value;
  // A mistaken flag counts, so that adapter_port() alone reports it.
  static constexpr bool shows_puback = detail::ShowsPuback<Adapter>::value || detail::ShowsPuback<Adapter>::is_mistaken;
};

template <class Adapter>
AdapterPort adapter_port(Adapter& adapter) {
  using IsAdapter = detail::Compiles<detail::AdapterCalls, Adapter>;
  static_assert(IsAdapter::value,
                "An MQTT adapter needs LinkState poll(Inbox&), bool subscribe(const char*) and "
                "bool publish(const Message&): see larder/mqtt/adapter.hpp");
  using Mistakes = detail::AdapterMistakes<Adapter>;
  static_assert(!IsAdapter::value || !Mistakes::connect,
                "An adapter that connects needs both void connect(const Session&) and void disconnect(): "
                "write both so, or rename a member that is not meant for Larder");
  static_assert(!IsAdapter::value || !Mistakes::set_needs,
                "An adapter's set_needs must be void set_needs(const Needs&): "
                "write it so, or rename it if it is not meant for Larder");
  static_assert(!IsAdapter::value || !Mistakes::limits,
                "An adapter's limits must be AdapterLimits limits(), which returns {max_message, max_unanswered}: "
                "write it so, or rename it if it is not meant for Larder");
  static_assert(!IsAdapter::value || !Mistakes::shows_puback,
                "An adapter's shows_puback must be a constant: write static constexpr bool shows_puback = true");
  return AdapterPort{&adapter, detail::AdapterOpsOf<Adapter>::get(IsAdapter())};
}

inline AdapterPort adapter_port(AdapterPort& port) { return port; }
inline AdapterPort adapter_port(const AdapterPort& port) { return port; }

}  // namespace larder
