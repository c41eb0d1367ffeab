// Serves GET /metrics from threads of its own.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace httplib {
class Server;
}

namespace larder::cli {

class MetricsServer {
 public:
  // `address` is [HOST:]PORT, and the host is loopback if absent. Throws Failure if it cannot listen there. With no
  // address it takes the first free one of a few loopback ports, or only logs that there is none.
  // `text` may be called after this object has gone, so it must own what it uses.
  MetricsServer(const std::string& address, std::function<std::string()> text);
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;
  ~MetricsServer();

 private:
  bool listen_on(const std::string& host, int port);

  std::shared_ptr<httplib::Server> server_;
};

}  // namespace larder::cli
