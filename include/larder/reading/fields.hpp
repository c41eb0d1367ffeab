// How a struct describes itself. One description takes its values, names its kind, and writes it as JSON:
//
//   struct Soil {
//     int16_t temp_c;  // tenths
//     uint16_t ec;
//     void describe(larder::Fields& fields) const {
//       fields.fixed("temp_c", temp_c, 1);
//       fields.integer("ec_us_cm", ec, larder::none_if(0xFFFF));
//     }
//   };
//
// Fields are stored little-endian with no padding, whatever the CPU and the compiler do with the struct.
#pragma once

#include <string.h>

#include "../detail/bytes.hpp"
#include "../detail/crc32.hpp"
#include "../detail/traits.hpp"
#include "../json/double.hpp"
#include "../json/text.hpp"

namespace larder {

// Kinds below 256 are Larder's own. A struct's kind is a checksum of its description.
constexpr uint32_t bytes_kind = 0;
constexpr uint32_t json_kind = 1;
constexpr uint32_t estimated_json_kind = 2;  // JSON whose stamp is only a guess, so it never arrives as `synced`

constexpr uint32_t unsound_kind = 255;  // of a struct whose description append refuses

constexpr bool is_json_kind(uint32_t kind) { return kind == json_kind || kind == estimated_json_kind; }

// The value that stands for "no value" in an integer or fixed-point field. It is sent as null.
struct NoneIf {
  uint64_t value;
};

template <class Integer>
constexpr NoneIf none_if(Integer value) {
  return NoneIf{static_cast<uint64_t>(value)};
}

namespace detail {

template <class Value, bool IsEnum = __is_enum(Value)>
struct IntegerOf {
  using Type = Value;
};

template <class Enum>
struct IntegerOf<Enum, true> {
  using Type = __underlying_type(Enum);
};

}  // namespace detail

class Fields {
 public:
  template <class Integer>
  void integer(const char* name, Integer value) {
    fixed(name, value, 0);
  }

  template <class Integer>
  void integer(const char* name, Integer value, NoneIf none) {
    fixed(name, value, 0, none);
  }

  // An integer that counts tenths, hundredths and so on: 117 with one decimal is sent as 11.7.
  template <class Integer>
  void fixed(const char* name, Integer value, uint8_t decimals) {
    add_each(name, value, IntegerField{decimals, nullptr});
  }

  template <class Integer>
  void fixed(const char* name, Integer value, uint8_t decimals, NoneIf none) {
    add_each(name, value, IntegerField{decimals, &none.value});
  }

  // A float or a double. NaN and infinity are sent as null.
  template <class Real>
  void real(const char* name, Real value) {
    add_each(name, value, RealField());
  }

  void flag(const char* name, bool value) { add_each(name, value, FlagField()); }

  // Each of those also takes an array, which is sent as one.
  template <class Integer, size_t Count>
  void integer(const char* name, const Integer (&values)[Count]) {
    fixed(name, values, 0);
  }

  template <class Integer, size_t Count>
  void integer(const char* name, const Integer (&values)[Count], NoneIf none) {
    fixed(name, values, 0, none);
  }

  template <class Integer, size_t Count>
  void fixed(const char* name, const Integer (&values)[Count], uint8_t decimals) {
    add_each(name, values, IntegerField{decimals, nullptr});
  }

  template <class Integer, size_t Count>
  void fixed(const char* name, const Integer (&values)[Count], uint8_t decimals, NoneIf none) {
    add_each(name, values, IntegerField{decimals, &none.value});
  }

  template <class Real, size_t Count>
  void real(const char* name, const Real (&values)[Count]) {
    add_each(name, values, RealField());
  }

  template <size_t Count>
  void flag(const char* name, const bool (&values)[Count]) {
    add_each(name, values, FlagField());
  }

  // Text that ends at a zero or fills its array. A byte that is not part of UTF-8 is sent as U+FFFD.
  template <size_t Size>
  void text(const char* name, const char (&value)[Size]) {
    start_field(name, type_text | uint32_t{Size} << 16);
    add_text(value, Size);
  }

  // An enum or an integer that is sent as the name with its number. One that has none is sent as its number.
  template <class Enum, size_t Count>
  void choice(const char* name, Enum value, const char* const (&names)[Count]) {
    start_field(name, uint32_t{sizeof(Enum)} | type_choice);
    using Integer = typename detail::IntegerOf<Enum>::Type;
    add_choice(uint32_t{sizeof(Enum)} | sign_of<Integer>(), static_cast<uint64_t>(value), names, Count);
  }

  // Takes the described values into `packed`. It also looks for a later field with the name of field number `watched`.
  [[gnu::noinline]] Fields(uint8_t* packed, size_t capacity, size_t watched = ~size_t{0})
      : packed_(packed), capacity_(capacity), watched_(watched) {}

  // Ignores the described values, and writes those in `stored` as the members of an object.
  Fields(const uint8_t* stored, size_t size, JsonWriter& json) : stored_(stored), json_(&json), capacity_(size) {}

  uint32_t kind() const { return crc_ < 256 ? crc_ + 256 : crc_; }
  size_t size() const { return size_; }
  size_t count() const { return count_; }
  bool has_repeated_name() const { return has_repeated_name_; }

 private:
  // A type is the size in bytes, these flags, the decimals in the second byte and an array's length above that. It is
  // part of the kind.
  static constexpr uint32_t type_size = 0x0F;
  static constexpr uint32_t type_signed = 0x10;
  static constexpr uint32_t type_float = 0x20;
  static constexpr uint32_t type_flag = 0x40;
  static constexpr uint32_t type_choice = 0x80;
  static constexpr uint32_t type_text = 0xC0;

  template <class Integer>
  static constexpr uint32_t sign_of() {
    return static_cast<Integer>(-1) < static_cast<Integer>(1) ? type_signed : 0;
  }

  template <class Integer>
  static constexpr uint32_t type_of(uint8_t decimals) {
    static_assert(!detail::IsOneOf<Integer, float, double, long double, bool>::value && sizeof(Integer) <= 8,
                  "integer() and fixed() store integers: use real() for a float and flag() for a bool");
    return uint32_t{sizeof(Integer)} | sign_of<Integer>() | uint32_t{decimals} << 8;
  }

  struct IntegerField {
    uint8_t decimals;
    const uint64_t* none;

    template <class Integer>
    uint32_t type(Integer /*value*/) const {
      return type_of<Integer>(decimals);
    }
    template <class Integer>
    void add(Fields& fields, Integer value) const {
      fields.add_integer(type(value), static_cast<uint64_t>(value), none);
    }
  };

  struct RealField {
    template <class Real>
    static uint32_t type(Real /*value*/) {
      static_assert(detail::IsOneOf<Real, float, double>::value,
                    "real() stores a float or a double: use fixed() for an integer");
      return uint32_t{sizeof(Real)} | type_float;
    }
    template <class Real>
    static void add(Fields& fields, Real value) {
      fields.add_real(value, detail::Bool<sizeof(Real) == 4>());
    }
  };

  struct FlagField {
    static uint32_t type(bool /*value*/) { return 1 | type_flag; }
    static void add(Fields& fields, bool value) {
      const bool is_set = fields.add_value(1, value ? 1 : 0) != 0;
      fields.write(is_set ? "true" : "false");
    }
  };

  template <class Value, class Field>
  void add_each(const char* name, Value value, const Field& field) {
    start_field(name, field.type(value));
    field.add(*this, value);
  }

  template <class Value, size_t Count, class Field>
  void add_each(const char* name, const Value (&values)[Count], const Field& field) {
    start_field(name, field.type(values[0]) | uint32_t{Count} << 16);
    for (size_t i = 0; i < Count; ++i) {
      write(i == 0 ? "[" : ",");
      field.add(*this, values[i]);
    }
    write("]");
  }

  void write(const char* raw) const {
    if (json_ != nullptr) json_->raw(raw);
  }

  // A source file that is not in UTF-8 must not get every reading rejected.
  static JsonWriter& write_name(JsonWriter& json, const char* name) {
    detail::write_text(json, reinterpret_cast<const uint8_t*>(name), strlen(name));
    return json;
  }

  // Writing JSON needs no kind, and a check of the names needs nothing else.
  bool finds_kind() const { return json_ == nullptr && watched_ == ~size_t{0}; }

  void mix(uint32_t value) {
    uint8_t bytes[4];
    detail::store32(bytes, value);
    crc_ = detail::crc32(crc_, bytes, sizeof bytes);
  }

  void mix(const char* name) {
    if (finds_kind()) crc_ = detail::crc32(crc_, name, strlen(name) + 1);
  }

  void start_field(const char* name, uint32_t type) {
    mix(name);
    if (finds_kind()) mix(type);
    if (json_ != nullptr) write_name(count_ == 0 ? *json_ : json_->put(','), name).put(':');
    // By its checksum, since the name may be in a buffer that the next field uses again.
    if (count_ >= watched_) {
      const uint32_t name_crc = detail::crc32(0, name, strlen(name));
      if (count_ == watched_) crc_ = name_crc;
      has_repeated_name_ = has_repeated_name_ || (count_ > watched_ && name_crc == crc_);
    }
    ++count_;
  }

  // Takes `value`, or returns the stored one.
  uint64_t add_value(uint32_t type, uint64_t value) {
    const size_t start = size_;
    size_ += static_cast<uint8_t>(type & type_size);
    if (size_ > capacity_) return 0;
    if (json_ == nullptr) {
      for (size_t i = start; i < size_; ++i, value >>= 8) packed_[i] = static_cast<uint8_t>(value);
      return 0;
    }
    value = (type & type_signed) != 0 && stored_[size_ - 1] >= 0x80 ? ~uint64_t{0} : 0;
    for (size_t i = size_; i > start; --i) value = value << 8 | stored_[i - 1];
    return value;
  }

  void add_integer(uint32_t type, uint64_t value, const uint64_t* none) {
    value = add_value(type, value);
    if (none != nullptr && finds_kind()) {
      mix(static_cast<uint32_t>(*none));
      mix(static_cast<uint32_t>(*none >> 32));
    }
    // Only the field's own bytes count, so none_if(-1) and none_if(0xFFFF) both suit 16 bits.
    if (none != nullptr && (value ^ *none) << (64 - 8 * (type & type_size)) == 0) return write("null");
    write_integer(type, value);
  }

  void write_integer(uint32_t type, uint64_t value) const {
    if (json_ == nullptr) return;
    const size_t decimals = static_cast<size_t>(type >> 8);
    (type & type_signed) != 0 ? json_->signed_number(static_cast<int64_t>(value), decimals)
                              : json_->number(value, decimals);
  }

  // On some chips a double is a float.
  template <class Real>
  void add_real(Real value, detail::Bool<true> /*is_single*/) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = static_cast<uint32_t>(add_value(sizeof bits, bits));
    if (json_ != nullptr) detail::write_float(*json_, bits);
  }

  template <class Real>
  void add_real(Real value, detail::Bool<false> /*is_single*/) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits = add_value(sizeof bits, bits);
    if (json_ != nullptr) detail::write_double(*json_, bits);
  }

  void add_text(const char* value, size_t size) {
    size_ += size;
    if (size_ > capacity_) return;
    if (json_ != nullptr) return detail::write_text(*json_, stored_ + size_ - size, size);
    bool has_ended = false;
    for (size_t i = 0; i < size; ++i) {
      has_ended = has_ended || value[i] == 0;
      packed_[size_ - size + i] = has_ended ? 0 : static_cast<uint8_t>(value[i]);
    }
  }

  void add_choice(uint32_t type, uint64_t value, const char* const* names, size_t count) {
    for (size_t i = 0; i < count; ++i) mix(names[i] != nullptr ? names[i] : "");
    value = add_value(type, value);
    if (value >= count || names[value] == nullptr) return write_integer(type, value);
    if (json_ != nullptr) write_name(*json_, names[value]);
  }

  uint8_t* packed_ = nullptr;
  const uint8_t* stored_ = nullptr;
  JsonWriter* json_ = nullptr;
  size_t capacity_;
  size_t watched_ = ~size_t{0};
  size_t size_ = 0;
  size_t count_ = 0;
  uint32_t crc_ = 0;
  bool has_repeated_name_ = false;
};

}  // namespace larder
