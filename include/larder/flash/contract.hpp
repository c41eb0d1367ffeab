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

#include "../detail/socket_macros.hpp"

namespace larder {

constexpr uint32_t max_program_size = 256;

struct FlashGeometry {
  uint32_t sector_size;   // the erase unit: 512 bytes or more, and a multiple of program_size
  uint32_t sector_count;  // 0 if the driver could not find its region
  uint16_t program_size;  // the program unit: a power of two up to max_program_size
  uint8_t erased_value;   // 0xFF or 0x00
};

// A driver as plain functions. flash_port() in port.hpp fills these from a class, and C code can fill them itself.
struct FlashOps {
  FlashGeometry (*geometry)(void* driver);
  bool (*read)(void* driver, uint32_t offset, void* out, size_t size);
  bool (*program)(void* driver, uint32_t offset, const void* data, size_t size);
  bool (*erase)(void* driver, uint32_t sector);
  bool (*is_blank)(void* driver, uint32_t offset, size_t size);  // may be null
  bool (*sync)(void* driver);                                    // may be null
};

struct FlashPort {
  void* driver;
  const FlashOps* ops;
};

}  // namespace larder
