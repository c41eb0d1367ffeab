#include "metrics/metrics_server.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <charconv>
#include <thread>

#include "common/failure.hpp"
#include "common/log.hpp"

namespace larder::cli {
namespace {

constexpr const char* metrics_default_host = "127.0.0.1";
constexpr int first_metrics_port = 19883;
constexpr int last_metrics_port = 19898;

std::pair<std::string, int> parse_metrics_address(const std::string& address) {
  const size_t colon = address.rfind(':');
  std::string host = colon == std::string::npos ? "" : address.substr(0, colon);
  if (host.size() > 2 && host.front() == '[' && host.back() == ']') host = host.substr(1, host.size() - 2);
  int port = 0;
  const char* end = address.data() + address.size();
  const auto parsed = std::from_chars(address.data() + (colon == std::string::npos ? 0 : colon + 1), end, port);
  if (parsed.ec != std::errc() || parsed.ptr != end || port < 1 || port > 65535) {
    throw Failure(EX_USAGE, "--metrics is off, PORT or HOST:PORT, with a port from 1 to 65535");
  }
  return {host.empty() ? metrics_default_host : host, port};
}

void configure_metrics_server(httplib::Server& server, std::function<std::string()> text) {
  // The library's default is SO_REUSEPORT, under which two receivers would share a port and answer in turns.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.new_task_queue = [] { return new httplib::ThreadPool(4); };
  server.set_keep_alive_max_count(1);
  // In place of a route, so that no request's body is ever read.
  server.set_pre_routing_handler(
      [text = std::move(text)](const httplib::Request& request, httplib::Response& response) {
        if (request.method == "GET" && request.path == "/metrics") {
          response.set_content(text(), "text/plain; version=0.0.4; charset=utf-8");
        } else {
          response.status = 404;
        }
        return httplib::Server::HandlerResponse::Handled;
      });
}

}  // namespace

MetricsServer::MetricsServer(const std::string& address, std::function<std::string()> text)
    : server_(std::make_shared<httplib::Server>()) {
  configure_metrics_server(*server_, std::move(text));
  if (!address.empty()) {
    const auto [host, port] = parse_metrics_address(address);
    if (listen_on(host, port)) return;
    throw Failure(EX_UNAVAILABLE, fmt::format("--metrics: {} port {} is in use, or not this machine's", host, port));
  }
  for (int port = first_metrics_port; port <= last_metrics_port; ++port) {
    if (listen_on(metrics_default_host, port)) return;
  }
  log_line(fmt::format("no metrics: ports {} to {} are in use; name one with --metrics", first_metrics_port,
                       last_metrics_port));
}

MetricsServer::~MetricsServer() { server_->stop(); }

bool MetricsServer::listen_on(const std::string& host, int port) {
  if (!server_->bind_to_port(host, port)) return false;
  // Never joined: a slow client, or a scrape that waits for the database, must not hold up a stop.
  std::thread([server = server_] { server->listen_after_bind(); }).detach();
  const bool is_ipv6 = host.find(':') != std::string::npos;
  log_line(fmt::format("metrics at http://{}:{}/metrics", is_ipv6 ? '[' + host + ']' : host, port));
  return true;
}

}  // namespace larder::cli
