#include "send/door.hpp"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstring>

#include "common/log.hpp"
#include "send/beside_journal.hpp"
#include "send/spool.hpp"

namespace larder::cli {
namespace {

constexpr const char* door_suffix = ".socket";

// Binds or connects a new socket. An address holds only 107 bytes, so a longer path goes by way of its folder.
template <class Call>
std::optional<Descriptor> socket_at(const std::filesystem::path& path, Call call) {
  sockaddr_un address{AF_UNIX, {}};
  const Descriptor folder(::open(path.parent_path().c_str(), O_PATH | O_CLOEXEC));
  const std::string name = path.native().size() < sizeof address.sun_path
                               ? path.native()
                               : fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string());
  errno = ENAMETOOLONG;
  if (name.size() >= sizeof address.sun_path) return std::nullopt;
  name.copy(address.sun_path, name.size());
  Descriptor socket(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return std::nullopt;
  return socket;
}

// In a folder that others can write to, anyone could have made the socket.
bool is_of_a_journal_writer(const struct stat& socket, const struct stat& journal) {
  return socket.st_uid == 0 || socket.st_uid == ::geteuid() || socket.st_uid == journal.st_uid ||
         (socket.st_gid == journal.st_gid && (journal.st_mode & S_IWGRP) != 0) || (journal.st_mode & S_IWOTH) != 0;
}

}  // namespace

Door::Door(const SendOptions& options) : path_(beside_journal(options.journal, door_suffix)) {
  struct stat file {};
  if (::lstat(path_.c_str(), &file) == 0 && S_ISSOCK(file.st_mode)) ::unlink(path_.c_str());  // a killed run's
  std::optional<Descriptor> socket = socket_at(path_, ::bind);
  // Before it listens, so that nobody gets in by the umask.
  if (socket) give_rights_of_journal(options.journal, path_);
  if (!socket || ::lstat(path_.c_str(), &file) != 0 || ::listen(socket->get(), SOMAXCONN) != 0) {
    log_line(
        fmt::format("no other send can share this journal: cannot make {}: {}", path_.string(), std::strerror(errno)));
    return;
  }
  socket_ = std::move(*socket);
  inode_ = file.st_ino;
}

// If the journal was deleted, the name may by now be that of another run's socket.
Door::~Door() {
  struct stat file {};
  if (socket_.get() >= 0 && ::lstat(path_.c_str(), &file) == 0 && file.st_ino == inode_) ::unlink(path_.c_str());
}

std::optional<Descriptor> Door::admit() const {
  const int socket = ::accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  return socket < 0 ? std::nullopt : std::optional(Descriptor(socket));
}

std::optional<Descriptor> knock(const SendOptions& options) {
  const std::filesystem::path path = beside_journal(options.journal, door_suffix);
  std::optional<Descriptor> socket = socket_at(path, ::connect);
  struct stat file {};
  struct stat journal {};
  if (!socket || ::lstat(path.c_str(), &file) != 0 || ::stat(options.journal.c_str(), &journal) != 0)
    return std::nullopt;
  if (is_of_a_journal_writer(file, journal)) return socket;
  throw journal_failure(
      options, EX_UNAVAILABLE,
      fmt::format("is in use, and {} belongs to a user who may not write the journal", path.string()));
}

}  // namespace larder::cli
