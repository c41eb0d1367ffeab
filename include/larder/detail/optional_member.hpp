// Finds an optional member of an adapter, a driver or a board by its name alone. Without this, one with the wrong
// signature would pass for absent, and would never be called. Private members and plain data are not found.
#pragma once

#include "traits.hpp"

namespace larder {
namespace detail {

// Stands for an argument of any type.
struct Anything {
  template <class T>
  operator T&() const;  // NOLINT(google-explicit-constructor)
};

// Stands for a pointer to Target, and for no bool or void*.
template <class Target>
struct PointerTo {
  template <class T, class = typename Not<!IsOneOf<T, Target, const Target>::value>::Type>
  operator T*() const;  // NOLINT(google-explicit-constructor)
};

// Call<T, Arguments...> is an alias for the result of calling one member of T.
template <template <class, class...> class Call, class T, class... Arguments>
struct TakesOnly {
  template <class U>
  static Bool<true> test(decltype(void(some<Call<U, Arguments...> (*)()>()))*);
  template <class U>
  static Bool<false> test(...);
  static constexpr bool value = decltype(test<T>(nullptr))::value;
};

// Whether the member can be called with these arguments, and up to three more.
template <template <class, class...> class Call, class T, class... First>
struct Takes : Bool<TakesOnly<Call, T, First...>::value || TakesOnly<Call, T, First..., Anything>::value ||
                    TakesOnly<Call, T, First..., Anything, Anything>::value ||
                    TakesOnly<Call, T, First..., Anything, Anything, Anything>::value> {};

// A member that lacks the `const` which its object has is a mistake too.
template <template <class, class...> class Call, class T>
struct HasFunction : Takes<Call, T> {};
template <template <class, class...> class Call, class T>
struct HasFunction<Call, const T> : Takes<Call, T> {};

// Well-formed if Result is bool. An error code would convert to one, and then 0 for success would read as failure.
template <class Result>
using IfBool = typename Not<!IsOneOf<Result, bool, const bool, bool&, const bool&>::value>::Type;

}  // namespace detail
}  // namespace larder
