#include "common/broker_url.hpp"

#include <charconv>
#include <string_view>

#include "common/failure.hpp"

namespace larder::cli {

BrokerUrl parse_broker_url(const std::string& url) {
  // The URL is not repeated in the message: a mistaken one may hold a password.
  const auto refuse = [](const std::string& why) { return Failure(EX_USAGE, "--broker " + why); };
  const bool tls = url.rfind("mqtts:", 0) == 0;
  const std::string_view scheme = tls ? "mqtts://" : "mqtt://";
  std::string_view rest = url;
  if (rest.substr(0, scheme.size()) != scheme) throw refuse("must look like mqtt://host:port or mqtts://host:port");
  rest.remove_prefix(scheme.size());
  if (!rest.empty() && rest.back() == '/') rest.remove_suffix(1);
  if (rest.find('@') != std::string_view::npos) throw refuse("takes no login: use --username and --password-file");
  if (rest.find_first_of("/? ") != std::string_view::npos) throw refuse("takes a host and a port, and nothing else");

  BrokerUrl broker{"", tls ? 8883 : 1883, tls};
  const size_t colon = rest.rfind(':');
  if (colon != std::string_view::npos && rest.back() != ']') {
    const char* end = rest.data() + rest.size();
    const auto parsed = std::from_chars(rest.data() + colon + 1, end, broker.port);
    if (parsed.ec != std::errc() || parsed.ptr != end || broker.port < 1 || broker.port > 65535) {
      throw refuse("has a port that is not a number from 1 to 65535");
    }
    rest = rest.substr(0, colon);
  }
  if (rest.size() >= 2 && rest.front() == '[' && rest.back() == ']') rest = rest.substr(1, rest.size() - 2);
  if (rest.empty()) throw refuse("names no host");
  broker.host = rest;
  return broker;
}

}  // namespace larder::cli
