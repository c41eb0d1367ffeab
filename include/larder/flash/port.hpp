// Fills a FlashPort from any class that is a flash driver, so that the journal is compiled once and is no template.
#pragma once

#include "../detail/optional_member.hpp"
#include "contract.hpp"

namespace larder {
namespace detail {

template <class Flash>
using FlashCalls = decltype(void(some<FlashGeometry>() = some<Flash>().geometry()),
                            some<bool>() = some<Flash>().read(uint32_t(), some<void*>(), size_t()),
                            some<bool>() = some<Flash>().program(uint32_t(), some<const void*>(), size_t()),
                            some<bool>() = some<Flash>().erase(uint32_t()), void());
template <class Flash>
using IsBlankCall = IfBool<decltype(some<Flash>().is_blank(uint32_t(), size_t()))>;
template <class Flash>
using SyncCall = IfBool<decltype(some<Flash>().sync())>;

// The optional members, whatever their signatures are.
template <class Flash, class... Arguments>
using AnyIsBlank = decltype(void(some<Flash>().is_blank(some<Arguments>()...)));
template <class Flash, class... Arguments>
using AnySync = decltype(void(some<Flash>().sync(some<Arguments>()...)));

template <class Flash>
struct FlashMistakes {
  static constexpr bool is_blank = !Compiles<IsBlankCall, Flash>::value && HasFunction<AnyIsBlank, Flash>::value;
  static constexpr bool sync = !Compiles<SyncCall, Flash>::value && HasFunction<AnySync, Flash>::value;
};

template <class Flash>
struct FlashOpsOf {
  static Flash& self(void* driver) { return *static_cast<Flash*>(driver); }

  static FlashGeometry geometry(void* driver) { return self(driver).geometry(); }
  static bool read(void* driver, uint32_t offset, void* out, size_t size) {
    return self(driver).read(offset, out, size);
  }
  static bool program(void* driver, uint32_t offset, const void* data, size_t size) {
    return self(driver).program(offset, data, size);
  }
  static bool erase(void* driver, uint32_t sector) { return self(driver).erase(sector); }
  static bool is_blank(void* driver, uint32_t offset, size_t size) { return self(driver).is_blank(offset, size); }
  static bool sync(void* driver) { return self(driver).sync(); }

  static constexpr decltype(FlashOps::is_blank) is_blank_if(Bool<true> /*has_it*/) { return &is_blank; }
  static constexpr decltype(FlashOps::sync) sync_if(Bool<true> /*has_it*/) { return &sync; }
  static constexpr decltype(nullptr) is_blank_if(Bool<false> /*has_it*/) { return nullptr; }
  static constexpr decltype(nullptr) sync_if(Bool<false> /*has_it*/) { return nullptr; }

  static const FlashOps* get(Bool<false> /*is_driver*/) { return nullptr; }
  static const FlashOps* get(Bool<true> /*is_driver*/) {
    static constexpr FlashOps ops = {&geometry,
                                     &read,
                                     &program,
                                     &erase,
                                     is_blank_if(Compiles<IsBlankCall, Flash>()),
                                     sync_if(Compiles<SyncCall, Flash>())};
    return &ops;
  }
};

}  // namespace detail

template <class Flash>
FlashPort flash_port(Flash& flash) {
  using IsDriver = detail::Compiles<detail::FlashCalls, Flash>;
  static_assert(IsDriver::value,
                "A flash driver needs FlashGeometry geometry(), bool read(offset, out, size), "
                "bool program(offset, data, size) and bool erase(sector): see larder/flash/contract.hpp");
  static_assert(!IsDriver::value || !detail::FlashMistakes<Flash>::is_blank,
                "A flash driver's is_blank must be bool is_blank(uint32_t offset, size_t size): "
                "write it so, or rename it if it is not meant for Larder");
  static_assert(!IsDriver::value || !detail::FlashMistakes<Flash>::sync,
                "A flash driver's sync must be bool sync(), which returns true for success: "
                "write it so, or rename it if it is not meant for Larder");
  return FlashPort{&flash, detail::FlashOpsOf<Flash>::get(IsDriver())};
}

inline FlashPort flash_port(FlashPort& port) { return port; }
inline FlashPort flash_port(const FlashPort& port) { return port; }

}  // namespace larder
