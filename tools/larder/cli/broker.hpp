// The options of every command that connects to a broker.
#pragma once

#include <CLI/CLI.hpp>

#include "common/broker.hpp"

namespace larder::cli {

// An unset shell variable must not quietly mean the default, which for --ca-file trusts far more.
inline std::string is_given_text(const std::string& text) { return text.empty() ? "is empty" : ""; }

inline void add_broker_options(CLI::App& command, BrokerOptions& options) {
  const auto add = [&command](const char* name, std::string& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->check(is_given_text)->group("Broker");
  };
  add("--broker", options.url, "URL", "mqtt://host:port, or mqtts://host:port for TLS")->required();
  add("--ca-file", options.tls.ca, "FILE", "Trust these CAs (PEM) in place of the system's");
  add("--cert-file", options.tls.certificate, "FILE", "A client certificate (PEM)");
  add("--key-file", options.tls.key, "FILE", "Its key (default: in the certificate's file)");
  add("--username", options.username, "NAME", "The user to log in as");
  add("--password-file", options.password_file, "FILE", "Holds the password (default: $LARDER_PASSWORD)");

  // Hidden. As an unknown option, it would be repeated in the error along with its value.
  const auto refuse = [](const std::string&) {
    throw CLI::ValidationError("--password", "other users can see it: use --password-file or LARDER_PASSWORD");
  };
  command.add_option_function<std::string>("--password", refuse)->group("");
}

}  // namespace larder::cli
