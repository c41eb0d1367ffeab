// Where the broker is and how to get in: the same for every command that connects to one.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/tls.hpp"

namespace larder::cli {

// As on the command line.
struct BrokerOptions {
  std::string url;
  TlsFiles tls;
  std::string username;
  std::string password_file;
};

struct BrokerAccess {
  std::string host;
  int port = 0;
  std::shared_ptr<const Tls> tls{};  // null for mqtt://
  std::string username{};
  std::optional<std::string> password{};

  // Prepares a new handle, and returns a MOSQ_ERR_ code.
  int apply(mosquitto* handle) const;

  // libmosquitto's reason why that handle's connection ended, in words that name the cause.
  [[nodiscard]] std::string explain(const std::string& error) const;

  // True if that reason is a rejected login or certificate, which trying again will not cure.
  [[nodiscard]] bool is_refusal(const std::string& error) const;
};

// Reads the files that the options name. `default_username` is used if there is a password and no --username.
// Throws Failure.
BrokerAccess resolve_broker(const BrokerOptions& options, const std::string& default_username = "");

}  // namespace larder::cli
