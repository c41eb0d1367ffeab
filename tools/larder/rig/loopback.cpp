#include "rig/loopback.hpp"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

namespace larder::rig {
namespace {

Descriptor tcp_socket() { return Descriptor(checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")); }

sockaddr_in loopback_address(int port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(static_cast<uint16_t>(port));
  return address;
}

}  // namespace

Port::Port() : socket_(tcp_socket()) {
  sockaddr_in address = loopback_address(0);
  socklen_t size = sizeof address;
  checked(::bind(fd(), reinterpret_cast<sockaddr*>(&address), size), "bind to 127.0.0.1");
  checked(::getsockname(fd(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  number_ = ntohs(address.sin_port);
  // Only after the bind, which must not be given a port that another Port holds.
  const int on = 1;
  checked(::setsockopt(fd(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
}

std::optional<Descriptor> connect_to_loopback(int port) {
  Descriptor socket = tcp_socket();
  const sockaddr_in address = loopback_address(port);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return std::nullopt;
  return socket;
}

}  // namespace larder::rig
