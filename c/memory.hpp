// Builds a C++ object in the memory that a C struct sets aside for it, and finds it there again.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace larder {
namespace c {

struct Place {
  void* address;
};

template <class Object, class Memory>
Place place_for(Memory* memory) {
  static_assert(alignof(Object) <= alignof(uint64_t), "LARDER_MEMORY is aligned only for a uint64_t");
  static_assert(sizeof(Object) <= sizeof(Memory),
                "This object has outgrown its struct: raise its LARDER_MEMORY in the C header");
  return Place{memory};
}

template <class Object, class Memory>
Object& object_in(Memory* memory) {
  return *reinterpret_cast<Object*>(memory);
}

}  // namespace c
}  // namespace larder

// Most cross compilers ship no <new>.
inline void* operator new(size_t /*size*/, larder::c::Place place) { return place.address; }
inline void operator delete(void* /*object*/, larder::c::Place /*place*/) {}
