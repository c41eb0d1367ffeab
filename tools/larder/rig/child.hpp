// A child process that cannot outlive its parent, even a parent that is killed.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rig/descriptor.hpp"

namespace larder::rig {

class Child {
 public:
  // Runs `command`, whose first word is an absolute path, in `directory`. Its output is added to NAME.out and NAME.log
  // there. Linux ties a child to the thread that started it, so start it from one that outlives it.
  Child(const std::filesystem::path& directory, const std::string& name, std::vector<std::string> command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  // Gives its standard input as much as fits without waiting, and returns how many bytes that was.
  size_t offer(std::string_view input);
  // Gives it all of `input`. Throws if it exits first, or stops reading.
  void write(std::string_view input);
  void close_input() { input_ = Descriptor(); }

  void signal(int number);
  // kill -9, and returns once it is gone.
  void kill();
  // SIGTERM, then wait().
  int terminate();
  // Returns the exit status, or 128 plus the signal that ended it. Throws if it goes on running.
  int wait();
  [[nodiscard]] bool running();
  // Throws, with the end of its log, if it has exited.
  void require_running();
  // Returns once its log has `text`. Throws if it exits first, or never writes that.
  void await_log(const std::string& text);

  [[nodiscard]] pid_t pid() const { return pid_; }
  // What this process has written so far to standard output and to standard error.
  [[nodiscard]] std::string output() const { return output_.text(); }
  [[nodiscard]] std::string log() const { return log_.text(); }

  // Throws "the NAME `what`", with the end of its log.
  [[noreturn]] void fail(const std::string& what) const;

 private:
  struct Capture {
    explicit Capture(std::filesystem::path file);
    [[nodiscard]] std::string text() const;

    std::filesystem::path path;
    Descriptor descriptor;
    size_t start;
  };

  void reap(int options);

  std::string name_;
  Capture output_;
  Capture log_;
  Descriptor input_;
  pid_t pid_ = 0;
  std::optional<int> exit_status_;
};

// Looks on PATH, then where daemons are kept. Throws Failure if there is no such program.
std::string find_program(const std::string& name);

}  // namespace larder::rig
