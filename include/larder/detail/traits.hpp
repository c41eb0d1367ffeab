// The few type traits that the contracts need. Most cross compilers ship no <type_traits>.
#pragma once

namespace larder {
namespace detail {

template <bool Value>
struct Bool {
  static constexpr bool value = Value;
};

// For unevaluated expressions only.
template <class T>
T& some();

// Whether Probe<T>, an alias for the type of an expression, is well-formed.
template <template <class> class Probe, class T, class = void>
struct Compiles : Bool<false> {};
template <template <class> class Probe, class T>
struct Compiles<Probe, T, decltype(void(some<Probe<T>*>()))> : Bool<true> {};

template <class T, class... List>
struct IsOneOf : Bool<false> {};
template <class T, class First, class... Rest>
struct IsOneOf<T, First, Rest...> : IsOneOf<T, Rest...> {};
template <class T, class... Rest>
struct IsOneOf<T, T, Rest...> : Bool<true> {};

template <class Base>
Bool<true> converts_to(const Base*);
template <class Base>
Bool<false> converts_to(...);

template <bool>
struct Not {
  using Type = void;
};
template <>
struct Not<true> {};

// Keeps a converting constructor from standing in for the copy constructor of Self.
template <class T, class Self>
using Unless = Not<decltype(converts_to<Self>(some<T*>()))::value>;

}  // namespace detail
}  // namespace larder
