// A part of a node that most firmware does without, such as commands. The node knows only this much of it, so it costs
// nothing where it is not used.
#pragma once

#include <stddef.h>

namespace larder {
namespace detail {

class Extension {
 public:
  // After every begin(), once its journal is open.
  virtual void on_start() = 0;
  // A message on PREFIX/DEVICE/down/`level`. This may run inside the client's callback: it must not publish.
  virtual void on_message(const char* level, const void* payload, size_t size) = 0;
  // From every poll(), connected or not.
  virtual void poll() = 0;
  virtual void on_sleep() {}
  // Whether the device should stay awake for it.
  virtual bool is_busy() const = 0;

 protected:
  ~Extension() = default;
};

}  // namespace detail
}  // namespace larder
