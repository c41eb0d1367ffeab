// How a lane's readings are packed: JSON as it is, and a struct as the JSON that it would be sent as. So the flash
// holds all that is needed to send a struct, whatever firmware comes later.
#pragma once

#include "../journal/packing.hpp"
#include "../reading/pack.hpp"
#include "../reading/values.hpp"

namespace larder {
namespace detail {

class LanePacking final : public Packing {
 public:
  explicit LanePacking(Decoder decoder) : decoder_(decoder) {}

  uint16_t shape_of(const Reading& reading, uint16_t& size) const override {
    if (reading.kind == bytes_kind) return 0;
    ByteSink counter(nullptr, 0);
    ShapeWriter shape(counter, kind_of_text(reading));
    ByteSink text = sink_for(shape);
    write_text(reading, text);
    size = static_cast<uint16_t>(counter.size());
    return static_cast<uint16_t>(shape.checksum() % 0x3FFF + 1);
  }

  uint32_t kind_of_text(const Reading& reading) const override {
    return is_json_kind(reading.kind) ? reading.kind : json_kind;
  }

  void write_text(const Reading& reading, ByteSink& text) const override {
    JsonWriter json(text);
    write_values(reading, decoder_, json);
    text.rewind(json.size());
  }

  bool pack(const Reading& reading, ByteSource& base, ByteSink& packed) const override {
    Packer packer(base, packed);
    ByteSink text = sink_for(packer);
    write_text(reading, text);
    return packer.finish();
  }

 private:
  Decoder decoder_;
};

}  // namespace detail
}  // namespace larder
