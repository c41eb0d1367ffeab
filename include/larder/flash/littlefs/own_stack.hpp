// Runs a flash driver's calls on a stack of their own, under the ESP8266's Arduino core.
//
// A sketch has 4 KiB of stack there, which no setting enlarges, and interrupts use it too. LittleFS and this driver
// need half of that below the node's deepest call, which leaves too little for the sketch. The core's own means of
// switching stacks is used, so a yield inside LittleFS comes back here, and is passed on.
#pragma once

#include <Arduino.h>
#include <cont.h>

#include "../contract.hpp"

namespace larder {
namespace detail {

class OwnStack {
 public:
  // Returns when `work` has.
  template <class Work>
  void run(Work work) {
    run([](void* context) { (*static_cast<Work*>(context))(); }, &work);
  }

 private:
  struct Task {
    cont_t cont;  // first, so that start() can find the rest
    void (*call)(void* context);
    void* context;
  };

  static constexpr size_t alignment = 16;

  static void start() {
    Task& task = *reinterpret_cast<Task*>(g_pcont);
    task.call(task.context);
    task.call = nullptr;
  }

  void run(void (*call)(void*), void* context) {
    void* const place = bytes_ + (0 - reinterpret_cast<uintptr_t>(bytes_)) % alignment;
    if (task_ != place) {
      task_ = static_cast<Task*>(place);
      cont_init(&task_->cont);
    }
    task_->call = call;
    task_->context = context;
    for (cont_t* const sketch = g_pcont;; optimistic_yield(0)) {
      g_pcont = &task_->cont;
      cont_run(g_pcont, start);
      g_pcont = sketch;
      if (task_->call == nullptr) return;
    }
  }

  uint8_t bytes_[sizeof(Task) + alignment] = {};  // aligned by hand, because the core's `new` does not
  Task* task_ = nullptr;
};

template <class Flash>
class OnOwnStack {
 public:
  template <class FileSystem>
  OnOwnStack(uint32_t new_size, FileSystem& system, const char* folder) : flash_(new_size, system, folder) {}

  FlashGeometry geometry() {
    FlashGeometry found = FlashGeometry();
    stack_.run([&] { found = flash_.geometry(); });
    return found;
  }

  const char* refusal() const { return flash_.refusal(); }

  bool read(uint32_t offset, void* out, size_t size) {
    return succeeds([&] { return flash_.read(offset, out, size); });
  }

  bool program(uint32_t offset, const void* data, size_t size) {
    return succeeds([&] { return flash_.program(offset, data, size); });
  }

  bool erase(uint32_t sector) {
    return succeeds([&] { return flash_.erase(sector); });
  }

  bool sync() {
    return succeeds([&] { return flash_.sync(); });
  }

  void close() {
    stack_.run([&] { flash_.close(); });
  }

 private:
  template <class Call>
  bool succeeds(Call call) {
    bool result = false;
    stack_.run([&] { result = call(); });
    return result;
  }

  Flash flash_;
  OwnStack stack_;
};

}  // namespace detail
}  // namespace larder
