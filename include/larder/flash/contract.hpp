// What Larder asks of a flash driver. A driver is any class with these members; it inherits from nothing.
//
//   FlashGeometry geometry();
//   bool read(uint32_t offset, void* out, size_t size);           any offset, size and alignment
//   bool program(uint32_t offset, const void* data, size_t size);  whole units; `data` is aligned to 8
//   bool erase(uint32_t sector);
//
// and, where the medium needs them:
//
//   bool is_blank(uint32_t offset, size_t size);  whole units; for flash whose blank bytes read as garbage
//   bool sync();                                  makes all earlier calls durable; for media with a cache
//
// Offsets and sectors count from the start of the driver's region. A call returns false if it failed. Larder programs a
// unit only while it reads blank, in rising order within one write, at most 256 bytes a call, and checks the result.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "../detail/traits.hpp"

namespace larder {

constexpr uint32_t max_program_size = 256;

struct FlashGeometry {
  uint32_t sector_size;   // the erase unit: 512 bytes or more, and a multiple of program_size
  uint32_t sector_count;  // 0 if the driver could not find its region
  uint16_t program_size;  // the program unit: a power of two up to max_program_size
  uint8_t erased_value;   // 0xFF or 0x00
};

namespace detail {

template <class Flash>
using FlashCalls = decltype(void(some<FlashGeometry>() = some<Flash>().geometry()),
                            some<bool>() = some<Flash>().read(uint32_t(), some<void*>(), size_t()),
                            some<bool>() = some<Flash>().program(uint32_t(), some<const void*>(), size_t()),
                            some<bool>() = some<Flash>().erase(uint32_t()), void());
template <class Flash>
using IsBlankCall = decltype(void(some<Flash>().is_blank(uint32_t(), size_t())));
template <class Flash>
using SyncCall = decltype(void(some<Flash>().sync()));

// A driver without its type, so that the journal is compiled once and is no template.
class FlashRef {
 public:
  enum Operation : uint8_t { geometry, read, program, erase, is_blank, sync };

  FlashRef() = default;

  template <class Flash, class = typename Unless<Flash, FlashRef>::Type>
  explicit FlashRef(Flash& flash) : driver_(&flash), dispatch_(pick<Flash>(Compiles<FlashCalls, Flash>())) {
    static_assert(Compiles<FlashCalls, Flash>::value,
                  "A flash driver needs FlashGeometry geometry(), bool read(offset, out, size), "
                  "bool program(offset, data, size) and bool erase(sector): see larder/flash/contract.hpp");
  }

  // `is_blank` is false from a driver that has none, with *data set to true to say "read it yourself".
  bool call(Operation operation, uint32_t at, void* data, size_t size) const {
    return dispatch_(driver_, operation, at, data, size);
  }

 private:
  using Dispatch = bool (*)(void*, Operation, uint32_t, void*, size_t);

  template <class Flash>
  static Dispatch pick(Bool<true> /*is_driver*/) {
    return &dispatch<Flash>;
  }
  template <class Flash>
  static Dispatch pick(Bool<false> /*is_driver*/) {
    return nullptr;
  }

  template <class Flash>
  static bool dispatch(void* driver, Operation operation, uint32_t at, void* data, size_t size) {
    Flash& flash = *static_cast<Flash*>(driver);
    switch (operation) {
      case geometry:
        *static_cast<FlashGeometry*>(data) = flash.geometry();
        return true;
      case read:
        return flash.read(at, data, size);
      case program:
        return flash.program(at, data, size);
      case erase:
        return flash.erase(at);
      case is_blank:
        return ask_blank(flash, at, data, size, Compiles<IsBlankCall, Flash>());
      default:
        return ask_sync(flash, Compiles<SyncCall, Flash>());
    }
  }

  template <class Flash>
  static bool ask_blank(Flash& flash, uint32_t at, void* /*data*/, size_t size, Bool<true> /*has_it*/) {
    return flash.is_blank(at, size);
  }
  template <class Flash>
  static bool ask_blank(Flash& /*flash*/, uint32_t /*at*/, void* data, size_t /*size*/, Bool<false> /*has_it*/) {
    *static_cast<bool*>(data) = true;
    return false;
  }

  template <class Flash>
  static bool ask_sync(Flash& flash, Bool<true> /*has_it*/) {
    return flash.sync();
  }
  template <class Flash>
  static bool ask_sync(Flash& /*flash*/, Bool<false> /*has_it*/) {
    return true;
  }

  void* driver_ = nullptr;
  Dispatch dispatch_ = nullptr;
};

}  // namespace detail
}  // namespace larder
