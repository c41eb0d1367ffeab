#include "rig/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <sstream>

#include "common/failure.hpp"
#include "rig/files.hpp"
#include "rig/wait.hpp"

namespace larder::rig {
namespace {

// Runs between fork and exec in a process that had other threads, so it may only make system calls.
[[noreturn]] void become_child(pid_t parent, const char* directory, std::array<int, 3> streams, char* const* argv) {
  bool ready = ::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() == parent && ::chdir(directory) == 0;
  int number = STDIN_FILENO;
  for (const int stream : streams) ready = ready && ::dup2(stream, number++) >= 0;
  // libmosquitto's sockets are not close-on-exec, and a copy here would hold their connections open.
  ::closefrom(STDERR_FILENO + 1);
  if (ready) ::execv(argv[0], argv);
  ::_exit(127);
}

}  // namespace

Child::Capture::Capture(std::filesystem::path file)
    : path(std::move(file)),
      descriptor(checked(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), path.string())),
      start(std::filesystem::file_size(path)) {}

std::string Child::Capture::text() const { return read_file(path).substr(start); }

Child::Child(const std::filesystem::path& directory, const std::string& name, std::vector<std::string> command)
    : name_(name), output_(directory / (name + ".out")), log_(directory / (name + ".log")) {
  // A socket, unlike a pipe, can be written to without SIGPIPE when the child has gone.
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  input_ = Descriptor(ends[0]);
  const Descriptor child_input(ends[1]);

  std::vector<char*> argv(command.size() + 1, nullptr);
  std::transform(command.begin(), command.end(), argv.begin(), [](std::string& word) { return word.data(); });

  const pid_t parent = ::getpid();
  pid_ = checked(::fork(), "fork");
  if (pid_ == 0) {
    become_child(parent, directory.c_str(), {child_input.get(), output_.descriptor.get(), log_.descriptor.get()},
                 argv.data());
  }
}

size_t Child::offer(std::string_view input) {
  const ssize_t sent = ::send(input_.get(), input.data(), input.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  return sent < 0 ? 0 : static_cast<size_t>(sent);
}

void Child::write(std::string_view input) {
  const bool written = eventually([&] {
    input.remove_prefix(offer(input));
    if (!input.empty()) require_running();
    return input.empty();
  });
  if (!written) fail("stopped reading its input");
}

void Child::signal(int number) {
  if (running()) ::kill(pid_, number);
}

void Child::kill() {
  signal(SIGKILL);
  while (!exit_status_) reap(0);
}

int Child::terminate() {
  signal(SIGTERM);
  return wait();
}

int Child::wait() {
  if (!eventually([this] { return !running(); })) fail("did not exit");
  return *exit_status_;
}

bool Child::running() {
  if (!exit_status_) reap(WNOHANG);
  return !exit_status_;
}

void Child::require_running() {
  if (!running()) fail(fmt::format("exited with status {}", *exit_status_));
}

void Child::await_log(const std::string& text) {
  const auto logged = [&] { return log().find(text) != std::string::npos; };
  if (!eventually([&] { return logged() || !running(); }) || !logged()) fail("did not say '" + text + "'");
}

void Child::reap(int options) {
  int status = 0;
  const pid_t reaped = ::waitpid(pid_, &status, options);
  if (reaped == pid_) {
    exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  } else if (reaped < 0 && errno != EINTR) {
    exit_status_ = -1;  // SIGCHLD is ignored, so the system took the status.
  }
}

void Child::fail(const std::string& what) const {
  constexpr size_t shown_bytes = 2000;
  const std::string text = log();
  const std::string end = text.substr(text.size() - std::min(text.size(), shown_bytes));
  throw cli::Failure(EX_SOFTWARE, fmt::format("the {} {}. The end of {}:\n{}", name_, what, log_.path.string(), end));
}

std::string find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::istringstream directories(fmt::format("{}:/usr/local/sbin:/usr/sbin", path != nullptr ? path : "/usr/bin"));
  for (std::string directory; std::getline(directories, directory, ':');) {
    const std::filesystem::path candidate = std::filesystem::path(directory) / name;
    if (candidate.is_absolute() && ::access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  throw cli::Failure(EX_UNAVAILABLE, fmt::format("{} is not installed: it is neither on PATH nor in /usr/sbin", name));
}

}  // namespace larder::rig
