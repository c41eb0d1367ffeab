#include "common/tls.hpp"

#include <fmt/core.h>
#include <mosquitto.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <utility>

#include "common/failure.hpp"

namespace larder::cli {
namespace {

// Belongs to the OpenSSL context, since a handshake runs on a thread that may outlive the Tls.
class HandshakeNotes {
 public:
  explicit HandshakeNotes(std::string host) : host_(std::move(host)) {}

  static int slot() {
    static const int index = SSL_CTX_get_ex_new_index(
        0, nullptr, nullptr, nullptr,
        [](void*, void* notes, CRYPTO_EX_DATA*, int, long, void*) { delete static_cast<HandshakeNotes*>(notes); });
    return index;
  }
  static HandshakeNotes& of(const SSL_CTX* context) {
    return *static_cast<HandshakeNotes*>(SSL_CTX_get_ex_data(context, slot()));
  }

  [[nodiscard]] const std::string& host() const { return host_; }

  void note(TlsProblem problem) {
    const std::lock_guard lock(mutex_);
    if (problem_.text.empty()) problem_ = std::move(problem);  // the first cause is the telling one
  }
  void clear() {
    const std::lock_guard lock(mutex_);
    problem_ = {};
    awaits_verdict = false;
  }
  TlsProblem problem() {
    const std::lock_guard lock(mutex_);
    return problem_;
  }

  // The broker has asked for a client certificate, and has not yet shown that it is content.
  std::atomic<bool> awaits_verdict{false};

 private:
  std::string host_;
  std::mutex mutex_;
  TlsProblem problem_;
};

constexpr const char* certificate_required = "the broker requires a client certificate; give one with --cert-file";

std::string explain_certificate(long verdict, const std::string& host) {
  switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return fmt::format("the broker's certificate is not for the host name {}", host);
    case X509_V_ERR_CERT_HAS_EXPIRED:
      return "the broker's certificate has expired, or its CA's has, or this machine's clock is wrong";
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return "the broker's certificate is not valid yet, or this machine's clock is wrong";
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_CERT_SIGNATURE_FAILURE:
      return "the broker's certificate is not signed by a trusted CA; name its CA with --ca-file";
    default:
      return fmt::format("the broker's certificate is refused: {}", X509_verify_cert_error_string(verdict));
  }
}

std::string explain_alert(int alert) {
  if (alert == SSL_AD_CERTIFICATE_REQUIRED) return certificate_required;
  if (alert == SSL_AD_UNKNOWN_CA) return "the broker does not trust the CA of the client certificate";
  if (alert == SSL_AD_CERTIFICATE_EXPIRED) return "the broker says that the client certificate has expired";
  return fmt::format("the broker refused the TLS connection: {}", SSL_alert_desc_string_long(alert));
}

void watch_handshake(const SSL* ssl, int where, int value) {
  HandshakeNotes& notes = HandshakeNotes::of(SSL_get_SSL_CTX(ssl));
  if (where == SSL_CB_READ_ALERT && value >> 8 == SSL3_AL_FATAL) {
    const int alert = value & 0xff;
    // OpenSSL sends a decode error when it finds the connection cut, which says nothing against us.
    if (alert != SSL_AD_DECODE_ERROR) notes.note({explain_alert(alert), alert != SSL_AD_INTERNAL_ERROR});
  }
  if (where != SSL_CB_CONNECT_EXIT || value > 0) return;
  if (const long verdict = SSL_get_verify_result(ssl); verdict != X509_V_OK) {
    return notes.note({explain_certificate(verdict, notes.host()), true});
  }
  const int error = SSL_get_error(ssl, value);
  if (error != SSL_ERROR_SSL && error != SSL_ERROR_SYSCALL) return;
  notes.note({"the TLS handshake broke off; does the broker speak TLS on this port?", false});
  // libmosquitto takes a failed system call for a handshake in progress, and would spin on the dead socket.
  if (error == SSL_ERROR_SYSCALL) ERR_raise(ERR_LIB_SSL, SSL_R_UNEXPECTED_EOF_WHILE_READING);
}

// Under TLS 1.3 a broker judges the client after the client's handshake is over. If it hangs up, our first write may
// fail before its alert is read.
void watch_verdict(int is_ours, int /*version*/, int type, const void* bytes, size_t size, SSL* ssl, void* /*unused*/) {
  if (is_ours != 0 || size == 0 || SSL_version(ssl) != TLS1_3_VERSION) return;
  const int kind = *static_cast<const unsigned char*>(bytes);
  std::atomic<bool>& awaits_verdict = HandshakeNotes::of(SSL_get_SSL_CTX(ssl)).awaits_verdict;
  if (type == SSL3_RT_HANDSHAKE && kind == SSL3_MT_CERTIFICATE_REQUEST) awaits_verdict = true;
  if (type == SSL3_RT_INNER_CONTENT_TYPE && kind == SSL3_RT_APPLICATION_DATA) awaits_verdict = false;
}

[[noreturn]] void refuse_tls_file(const char* option, const std::string& path, const char* fault) {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) {
    throw Failure(EX_NOINPUT, fmt::format("{} {}: {}", option, path, std::strerror(ERR_GET_REASON(error))));
  }
  throw Failure(EX_DATAERR, fmt::format("{} {} {}", option, path, fault));
}

void trust_authorities(SSL_CTX* context, const std::string& file) {
  if (file.empty()) {
    SSL_CTX_set_default_verify_paths(context);
  } else if (SSL_CTX_load_verify_file(context, file.c_str()) != 1) {
    refuse_tls_file("--ca-file", file, "holds no certificate in PEM form");
  }
}

void require_host(SSL_CTX* context, const std::string& host) {
  X509_VERIFY_PARAM* checks = SSL_CTX_get0_param(context);
  X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  if (X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) != 1 &&
      X509_VERIFY_PARAM_set1_host(checks, host.data(), host.size()) != 1) {
    throw Failure(EX_USAGE, "--broker names a host that no certificate can");
  }
}

void show_certificate(SSL_CTX* context, const TlsFiles& files) {
  // Without this, an encrypted key would stop a service at a prompt.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()) != 1) {
    refuse_tls_file("--cert-file", files.certificate, "holds no usable certificate in PEM form");
  }
  const std::string& key = files.key.empty() ? files.certificate : files.key;
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    refuse_tls_file("--key-file", key, "does not hold this certificate's key, unencrypted and in PEM form");
  }
}

SSL_CTX* new_tls_context() {
  // An abandoned attempt to connect may still be inside OpenSSL as the program exits.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
  SSL_CTX* context = SSL_CTX_new(TLS_client_method());
  if (context == nullptr) throw Failure(EX_SOFTWARE, "OpenSSL cannot be set up");
  return context;
}

}  // namespace

Tls::Tls(const std::string& host, const TlsFiles& files) : context_(new_tls_context(), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  SSL_CTX_set_ex_data(context, HandshakeNotes::slot(), new HandshakeNotes(host));
  SSL_CTX_set_info_callback(context, watch_handshake);
  SSL_CTX_set_msg_callback(context, watch_verdict);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  trust_authorities(context, files.ca);
  if (!files.certificate.empty()) show_certificate(context, files);
  require_host(context, host);
  ERR_clear_error();
}

int Tls::apply(mosquitto* handle) const {
  HandshakeNotes::of(context_.get()).clear();
  const int result = mosquitto_int_option(handle, MOSQ_OPT_SSL_CTX_WITH_DEFAULTS, 0);
  return result != MOSQ_ERR_SUCCESS ? result : mosquitto_void_option(handle, MOSQ_OPT_SSL_CTX, context_.get());
}

TlsProblem Tls::problem(const std::string& error) const {
  HandshakeNotes& notes = HandshakeNotes::of(context_.get());
  TlsProblem noted = notes.problem();
  // This is how libmosquitto reports any failed read or write under TLS.
  if (!noted.text.empty() || error != std::strerror(EPROTO)) return noted;
  if (!notes.awaits_verdict) return {"the TLS connection was lost", false};
  if (SSL_CTX_get0_certificate(context_.get()) == nullptr) return {certificate_required, true};
  return {"the broker hung up on the client certificate: it has expired, or the broker does not trust the CA", true};
}

}  // namespace larder::cli
