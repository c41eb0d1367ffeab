// `larder receive`: joins the receiver to a broker, a database and the system's clock.
#pragma once

#include <string>

#include "common/broker.hpp"
#include "feeds/feed_options.hpp"

namespace larder::cli {

struct ReceiveOptions {
  BrokerOptions broker;
  std::string db;
  std::string group;  // the shared subscription to join, if any
  std::string prefix = "larder";
  std::string client_id;  // if empty, one is derived that stays the same across restarts
  FeedOptions feeds;
  std::string metrics;  // [HOST:]PORT or "off"; if empty, a free port on loopback
  bool require_backup = false;
};

// Runs until SIGTERM or SIGINT. Throws Failure, also if it is given a group and the broker cannot share.
int run_receive(const ReceiveOptions& options);

}  // namespace larder::cli
