#include "common/broker.hpp"

#include <fmt/core.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

#include "common/broker_url.hpp"
#include "common/failure.hpp"
#include "common/log.hpp"
#include "common/password.hpp"

namespace larder::cli {
namespace {

bool is_refused_login(const std::string& error) {
  const std::array<std::string_view, 4> refusals{mosquitto_connack_string(CONNACK_REFUSED_BAD_USERNAME_PASSWORD),
                                                 mosquitto_connack_string(CONNACK_REFUSED_NOT_AUTHORIZED),
                                                 mosquitto_reason_string(MQTT_RC_BAD_USERNAME_OR_PASSWORD),
                                                 mosquitto_reason_string(MQTT_RC_NOT_AUTHORIZED)};
  return std::any_of(refusals.begin(), refusals.end(), [&error](std::string_view refusal) {
    return error.find(refusal.substr(0, refusal.find('.'))) != std::string::npos;
  });
}

const char* login_advice(const std::optional<std::string>& password) {
  if (!password || password->empty()) return "give --password-file or set LARDER_PASSWORD";
  const auto is_blank = [](char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; };
  return is_blank(password->front()) || is_blank(password->back())
             ? "wrong user name or password; white space around the password counts as part of it"
             : "wrong user name or password";
}

bool is_this_machine(const std::string& host) { return host == "localhost" || host == "127.0.0.1" || host == "::1"; }

std::shared_ptr<const Tls> tls_for(const BrokerUrl& url, const TlsFiles& files) {
  if (!files.key.empty() && files.certificate.empty()) throw Failure(EX_USAGE, "--key-file needs --cert-file");
  if (url.tls) return std::make_shared<Tls>(url.host, files);
  if (!files.ca.empty() || !files.certificate.empty()) {
    throw Failure(EX_USAGE, "--ca-file and --cert-file need a --broker that begins mqtts://");
  }
  return nullptr;
}

}  // namespace

int BrokerAccess::apply(mosquitto* handle) const {
  const int result = tls ? tls->apply(handle) : MOSQ_ERR_SUCCESS;
  if (result != MOSQ_ERR_SUCCESS || username.empty()) return result;
  return mosquitto_username_pw_set(handle, username.c_str(), password ? password->c_str() : nullptr);
}

std::string BrokerAccess::explain(const std::string& error) const {
  if (is_refused_login(error)) {
    if (username.empty()) return "the broker refused the login: it wants a --username and a password";
    return fmt::format("the broker refused the login of {}: {}", username, login_advice(password));
  }
  const std::string problem = tls ? tls->problem(error).text : "";
  return problem.empty() ? error : problem;
}

bool BrokerAccess::is_refusal(const std::string& error) const {
  return is_refused_login(error) || (tls && tls->problem(error).is_refusal);
}

BrokerAccess resolve_broker(const BrokerOptions& options, const std::string& default_username) {
  const BrokerUrl url = parse_broker_url(options.url);
  BrokerAccess access{url.host, url.port, tls_for(url, options.tls), options.username,
                      find_password(options.password_file)};
  if (access.password && access.username.empty()) access.username = default_username;
  if (access.password && access.username.empty()) {
    throw Failure(EX_USAGE, "a password, from --password-file or LARDER_PASSWORD, needs --username");
  }
  if (mosquitto_validate_utf8(access.username.c_str(), static_cast<int>(access.username.size())) != MOSQ_ERR_SUCCESS) {
    throw Failure(EX_USAGE, "--username must be UTF-8 text without control characters");
  }
  if (access.password && !url.tls && !is_this_machine(url.host)) {
    log_line("the password crosses the network in the clear: use mqtts://");
  }
  return access;
}

}  // namespace larder::cli
