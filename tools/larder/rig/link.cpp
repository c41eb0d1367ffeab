#include "rig/link.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <vector>

namespace larder::rig {
namespace {

// Past this a stalled link stops reading, and the sender's own socket fills.
constexpr size_t link_holds_bytes = size_t{1} << 20;
// How soon the link acts on a change of state, or retries a write, when no traffic wakes it.
constexpr int link_tick_ms = 10;

void close_with_reset(const Descriptor& socket) {
  const linger at_once{1, 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

void add_no_delay(const Descriptor& socket) {
  const int on = 1;
  ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Link::Link(int server_port) : server_port_(server_port) {
  checked(::fcntl(port_.fd(), F_SETFL, O_NONBLOCK), "fcntl");
  checked(::listen(port_.fd(), SOMAXCONN), "listen");
  thread_ = std::thread([this] { run(); });
}

Link::~Link() {
  stopping_ = true;
  thread_.join();
}

void Link::reset() {
  go_down();
  come_up();
}

std::string Link::held_requests() const {
  const std::lock_guard lock(mutex_);
  std::string held;
  for (const Connection& connection : connections_) held += connection.client.unsent;
  return held;
}

std::string Link::held_replies() const {
  const std::lock_guard lock(mutex_);
  std::string held;
  for (const Connection& connection : connections_) held += connection.server.unsent;
  return held;
}

void Link::set(Flow requests, Flow replies) {
  const std::lock_guard lock(mutex_);
  requests_ = requests;
  replies_ = replies;
  if (requests != Flow::cut) return;
  for (const Connection& connection : connections_) {
    close_with_reset(connection.client.socket);
    close_with_reset(connection.server.socket);
  }
  connections_.clear();
}

void Link::run() {
  while (!stopping_) {
    wait_for_traffic();
    const std::lock_guard lock(mutex_);
    accept_connection();
    connections_.remove_if([this](Connection& connection) {
      const bool client_has_more = relay(connection.client, connection.server, requests_);
      const bool server_has_more = relay(connection.server, connection.client, replies_);
      return !client_has_more || !server_has_more;
    });
  }
}

void Link::wait_for_traffic() const {
  std::vector<pollfd> watched{{port_.fd(), POLLIN, 0}};
  {
    const std::lock_guard lock(mutex_);
    for (const Connection& connection : connections_) {
      for (const End* end : {&connection.client, &connection.server}) {
        if (!end->closed && end->unsent.size() < link_holds_bytes) watched.push_back({end->socket.get(), POLLIN, 0});
      }
    }
  }
  ::poll(watched.data(), watched.size(), link_tick_ms);
}

void Link::accept_connection() {
  Descriptor client(::accept4(port_.fd(), nullptr, nullptr, SOCK_CLOEXEC));
  if (client.get() < 0) return;
  std::optional<Descriptor> server = requests_ == Flow::cut ? std::nullopt : connect_to_loopback(server_port_);
  if (!server) {
    close_with_reset(client);
    return;
  }
  add_no_delay(client);
  add_no_delay(*server);
  connections_.push_back({{std::move(client), {}, false}, {std::move(*server), {}, false}});
}

// Returns false once `from` has closed and the other end has had all of its bytes. A stall hides the close as well.
bool Link::relay(End& from, End& to, Flow flow) {
  if (!from.closed && from.unsent.size() < link_holds_bytes) {
    std::array<char, 65536> bytes;
    const ssize_t size = ::recv(from.socket.get(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (size > 0) from.unsent.append(bytes.data(), static_cast<size_t>(size));
    from.closed = size == 0 || (size < 0 && !would_block());
  }
  if (flow != Flow::open) return true;
  if (!from.unsent.empty()) {
    const ssize_t sent = ::send(to.socket.get(), from.unsent.data(), from.unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) from.unsent.erase(0, static_cast<size_t>(sent));
    if (sent < 0 && !would_block()) from.unsent.clear();
  }
  return !from.closed || !from.unsent.empty();
}

}  // namespace larder::rig
