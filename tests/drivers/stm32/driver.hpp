// Stm32Flash as it is compiled for each chip, behind one interface.
#pragma once

#include <larder/flash/contract.hpp>

namespace larder::test {

class AnyStm32Flash {
 public:
  virtual ~AnyStm32Flash() = default;
  virtual FlashGeometry geometry() = 0;
  virtual bool read(uint32_t offset, void* out, size_t size) = 0;
  virtual bool program(uint32_t offset, const void* data, size_t size) = 0;
  virtual bool erase(uint32_t sector) = 0;
  virtual bool handle_nmi() = 0;
  virtual const char* refusal() = 0;
};

// The caller owns the result. Without <memory>, each chip compiles in a moment.
using MakeStm32Flash = AnyStm32Flash*(uint32_t address, uint32_t size);
MakeStm32Flash make_f429, make_f767, make_g0b1, make_g474, make_h743, make_h7a3, make_l072, make_l476, make_l4r5,
    make_u575, make_wb55;

}  // namespace larder::test
