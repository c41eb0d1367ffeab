// What an mqtts:// connection trusts and shows, and why its handshake failed.
//
// The context is ours and not libmosquitto's, which reports every failure as "a TLS error occurred".
#pragma once

#include <memory>
#include <string>

struct mosquitto;
struct ssl_ctx_st;

namespace larder::cli {

struct TlsFiles {
  std::string ca;  // if empty, the system's store
  std::string certificate;
  std::string key;  // if empty, it is in the certificate's file
};

struct TlsProblem {
  std::string text;         // empty if there was none
  bool is_refusal = false;  // one side rejected the other, so trying again will not help
};

class Tls {
 public:
  // The broker's certificate must name `host`. Reads the files now, and throws Failure if one is unusable.
  Tls(const std::string& host, const TlsFiles& files);

  // Prepares a new handle, and forgets the last one's problem. Returns a MOSQ_ERR_ code.
  int apply(mosquitto* handle) const;

  // What the handshake showed, for a connection that libmosquitto has ended with `error`.
  [[nodiscard]] TlsProblem problem(const std::string& error) const;

 private:
  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
};

}  // namespace larder::cli
