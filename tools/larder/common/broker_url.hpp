// The value of --broker.
#pragma once

#include <string>

namespace larder::cli {

struct BrokerUrl {
  std::string host;
  int port = 0;
  bool tls = false;
};

// Reads mqtt://host[:port] or mqtts://host[:port], where an IPv6 host is in brackets. Throws Failure for anything else.
BrokerUrl parse_broker_url(const std::string& url);

}  // namespace larder::cli
