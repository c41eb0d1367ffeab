// A bad link: a TCP proxy on loopback that stalls, goes down and resets on demand.
#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "rig/loopback.hpp"

namespace larder::rig {

class Link {
 public:
  // Forwards each connection to that loopback port. It starts up.
  explicit Link(int server_port);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  [[nodiscard]] int port() const { return port_.number(); }
  [[nodiscard]] std::string url() const { return port_.mqtt_url(); }

  // Goes on taking bytes, so that writes succeed, but delivers none.
  void stall() { set(Flow::held, Flow::held); }
  // The same towards the client only: what it sends arrives, and it hears nothing back.
  void stall_replies() { set(Flow::open, Flow::held); }
  // Resets every connection and drops the bytes held, then refuses new connections.
  void go_down() { set(Flow::cut, Flow::cut); }
  // Works again, and delivers whatever a stall still holds.
  void come_up() { set(Flow::open, Flow::open); }
  // Down and at once up again.
  void reset();

  // Bytes taken and not delivered yet, from clients and from the server.
  [[nodiscard]] std::string held_requests() const;
  [[nodiscard]] std::string held_replies() const;

 private:
  enum class Flow { open, held, cut };

  // One end of a connection, with what was read from it and has yet to be written to the other.
  struct End {
    Descriptor socket;
    std::string unsent;
    bool closed = false;
  };
  struct Connection {
    End client;
    End server;
  };

  void set(Flow requests, Flow replies);
  void run();
  void wait_for_traffic() const;
  void accept_connection();
  static bool relay(End& from, End& to, Flow flow);

  const int server_port_;
  Port port_;
  mutable std::mutex mutex_;
  Flow requests_ = Flow::open;
  Flow replies_ = Flow::open;
  std::list<Connection> connections_;
  std::atomic<bool> stopping_{false};
  std::thread thread_;
};

}  // namespace larder::rig
