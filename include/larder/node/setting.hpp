// A setting that needs code of its own. It is set and read as a plain value, and only firmware that sets it links that
// code, since the node calls it through the setting.
#pragma once

namespace larder {
namespace detail {

template <class Value, class Part>
class Setting {
 public:
  Setting() = default;
  constexpr Setting(Value value) : part_(&Part::calls), value_(value) {}  // NOLINT(google-explicit-constructor)

  constexpr operator Value() const { return value_; }  // NOLINT(google-explicit-constructor)

  // Unless the value is 0.
  const Part& part() const { return part_(); }

 private:
  const Part& (*part_)() = nullptr;
  Value value_ = Value();
};

}  // namespace detail
}  // namespace larder
