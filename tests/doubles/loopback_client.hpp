// An Arduino Client over TCP. Whatever host it is given, it connects to 127.0.0.1.
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "Client.h"

namespace doubles {

class LoopbackClient final : public Client {
 public:
  LoopbackClient() = default;
  LoopbackClient(const LoopbackClient&) = delete;
  LoopbackClient& operator=(const LoopbackClient&) = delete;
  ~LoopbackClient() { stop(); }

  // The next write of more than this many bytes stops there, as when a chip's TCP stack runs out of memory.
  void cut_next_write_at(size_t size) { cut_at_ = size; }

  // Every write sends this many bytes at most, and reports that it sent all, as Arduino's Ethernet does.
  void truncate_writes_at(size_t size) { truncate_at_ = size; }

  int connect(const char* /*host*/, uint16_t port) override {
    stop();
    socket_ = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const int on = 1;
    const timeval write_timeout{0, 500000};
    ::setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    ::setsockopt(socket_, SOL_SOCKET, SO_SNDTIMEO, &write_timeout, sizeof write_timeout);
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    if (::connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) stop();
    return socket_ >= 0 ? 1 : 0;
  }

  size_t write(const uint8_t* data, size_t size) override {
    if (size > truncate_at_) return ::send(socket_, data, truncate_at_, MSG_NOSIGNAL) > 0 ? size : 0;
    const size_t allowed = std::min(size, cut_at_);
    if (allowed < size) cut_at_ = SIZE_MAX;
    return static_cast<size_t>(std::max<ssize_t>(::send(socket_, data, allowed, MSG_NOSIGNAL), 0));
  }

  int available() override {
    int size = 0;
    return ::ioctl(socket_, FIONREAD, &size) == 0 ? size : 0;
  }

  int read() override {
    uint8_t byte = 0;
    return ::recv(socket_, &byte, 1, MSG_DONTWAIT) == 1 ? byte : -1;
  }

  void stop() override {
    if (socket_ >= 0) ::close(socket_);
    socket_ = -1;
  }

  uint8_t connected() override {
    uint8_t byte = 0;
    const ssize_t size = ::recv(socket_, &byte, 1, MSG_DONTWAIT | MSG_PEEK);
    return size > 0 || (size < 0 && errno == EAGAIN) ? 1 : 0;
  }

 private:
  int socket_ = -1;
  size_t cut_at_ = SIZE_MAX;
  size_t truncate_at_ = SIZE_MAX;
};

}  // namespace doubles
