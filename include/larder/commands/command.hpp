// What a command handler is given, and what it returns.
#pragma once

#include "json_number.hpp"
#include "json_string.hpp"

namespace larder {

enum class CommandResult : uint8_t { done, failed };

// A command points into the inbox, so it is valid only until the handler returns.
class Command {
 public:
  // `args` is a JSON object.
  Command(const char* name, JsonText args) : name_(name), args_(args) {}

  const char* name() const { return name_; }
  bool is(const char* name) const { return strcmp(name_, name) == 0; }

  // Returns the args as JSON text, for nested values or another JSON library. It is `{}` if the command had none, and
  // does not end in a NUL.
  JsonText args() const { return args_; }

  // Returns true if the args have this key, whatever its value.
  bool has(const char* key) const { return member(key).size != 0; }

  // Each get() reads one member of the args. If the member is absent, has another type or does not fit, it returns
  // false and leaves `value` unchanged. For an integer, 30.0 and 3e1 count as whole numbers.
  template <class Integer>
  bool get(const char* key, Integer& value) const {
    return detail::JsonNumber(member(key)).to_integer(value);
  }

  bool get(const char* key, float& value) const { return detail::JsonNumber(member(key)).to_real(value); }
  bool get(const char* key, double& value) const { return detail::JsonNumber(member(key)).to_real(value); }

  bool get(const char* key, bool& value) const {
    const JsonText text = member(key);
    if (!text.is("true") && !text.is("false")) return false;
    value = text.is("true");
    return true;
  }

  // Reads a string as unescaped UTF-8 with a final NUL. Returns false if it does not fit in `capacity` bytes.
  bool get(const char* key, char* value, size_t capacity) const {
    const JsonText text = member(key);
    size_t length = 0;
    if (!detail::measure_string(text, length) || length >= capacity) return false;
    detail::copy_string(text, value);
    return true;
  }

  template <size_t Capacity>
  bool get(const char* key, char (&value)[Capacity]) const {
    return get(key, value, Capacity);
  }

 private:
  JsonText member(const char* key) const { return detail::find_member(args_, key); }

  const char* name_;
  JsonText args_;
};

}  // namespace larder
