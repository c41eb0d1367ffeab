// What a journal needs to know of readings in order to pack them. A journal that is given none stores them as they are.
#pragma once

#include "../byte_sink.hpp"
#include "../byte_source.hpp"
#include "../reading/reading.hpp"

namespace larder {
namespace detail {

class Packing {
 public:
  // A number from 1 to 16,383 that readings share if they can share a base, or 0 for one that is never packed.
  // `size` becomes the bytes of its shape.
  virtual uint16_t shape_of(const Reading& reading, uint16_t& size) const = 0;

  // The kind, below 256, that its text has. If that is not its own kind, only a base makes it readable by all.
  virtual uint32_t kind_of_text(const Reading& reading) const = 0;

  virtual void write_text(const Reading& reading, ByteSink& text) const = 0;

  // False if the base has another shape after all.
  virtual bool pack(const Reading& reading, ByteSource& base, ByteSink& packed) const = 0;

 protected:
  ~Packing() = default;
};

}  // namespace detail
}  // namespace larder
