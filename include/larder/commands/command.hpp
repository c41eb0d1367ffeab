// What a command handler is given, and what it returns.
#pragma once

#include "json_number.hpp"
#include "json_string.hpp"

namespace larder {

enum class CommandResult : uint8_t { done, failed };

// It points into the inbox, so it is valid only until the handler returns.
class Command {
 public:
  // `args` is a JSON object.
  Command(const char* name, JsonText args) : name_(name), args_(args) {}

  const char* name() const { return name_; }
  bool is(const char* name) const { return strcmp(name_, name) == 0; }

  // The whole object, for nested values and other JSON libraries; `{}` if the command had none. No NUL ends it.
  JsonText args() const { return args_; }

  // Each get() reads one member of the args. If that is absent, of another type, or does not fit, it returns false and
  // leaves `value` as it was. has() tells the first case from the others.
  bool has(const char* key) const { return member(key).size != 0; }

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

  // UTF-8 with a final NUL, which `capacity` must leave room for. A string is never cut short.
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
