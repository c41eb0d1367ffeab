// What a guest and its host say to each other. The guest asks, and waits for the answer. Each message is one packet.
#pragma once

#include <optional>

#include "send/spool.hpp"

namespace larder::cli {

// What a run says of itself. Its readings would go astray if the host's terms were others.
struct Terms {
  int version = 2;
  std::string device;
  std::string broker;
  std::string prefix;
  std::string child_key;
  Source source;
  uint32_t interval_s = 0;
};

Terms terms_of(const SendOptions& options, const BrokerAccess& broker, Source source);

// Why the host cannot take that guest's readings, or empty.
std::string disagreement(const Terms& host, const Terms& guest);

struct HandoverRequest {
  Terms terms;  // in the first request
  std::deque<InputReading> readings;
  std::string place;  // to keep, if not empty
  uint32_t refused = 0;
};

struct HandoverAnswer {
  int exit_status = 0;  // if not 0, the guest has to end, and nothing else but `error` counts
  std::string error;
  bool is_farewell = false;  // the host is ending, and has not done what was asked
  Bookmark bookmark;         // in the first answer
  size_t taken = 0;          // they end at the state's head
  SpoolState state;
  ReadMoment now;
  std::vector<GivenUp> given_up;
};

// False if the other side has gone. Neither waits.
bool send_message(int socket, const HandoverRequest& request);
bool send_message(int socket, const HandoverAnswer& answer);

// Call when the socket is readable. Nothing if the other side has gone, or sent something else.
std::optional<HandoverRequest> receive_request(int socket);
std::optional<HandoverAnswer> receive_answer(int socket);

}  // namespace larder::cli
