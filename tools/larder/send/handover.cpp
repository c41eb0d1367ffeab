#include "send/handover.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>
#include <nlohmann/json.hpp>

namespace larder::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, name, is_lasting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Terms, version, device, broker, prefix, child_key, source, interval_s)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadingTime, stamp, is_guess)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputReading, time, values, source_place)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HandoverRequest, terms, readings, place, refused)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Bookmark, place, last_seq, namesakes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SpoolState, stream, head, delivered, pending, max_reading_size, is_stuck, health)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadMoment, time, system_ms, is_system_clock_proven, system_lead_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GivenUp, seq, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HandoverAnswer, exit_status, error, is_farewell, bookmark, taken, state, now,
                                   given_up)

namespace {

// Above a parcel, and below what Linux lets a socket hold.
constexpr size_t largest_handover_packet = size_t{128} << 10;

bool send_packet(int socket, const nlohmann::json& message) {
  const std::vector<uint8_t> packet = nlohmann::json::to_cbor(message);
  if (::send(socket, packet.data(), packet.size(), MSG_DONTWAIT | MSG_NOSIGNAL) >= 0) return true;
  if (errno == EMSGSIZE)
    throw Failure(EX_OSERR, "this system's limit on a socket's buffer is too low to share a journal");
  return false;
}

template <class Message>
std::optional<Message> receive_packet(int socket) try {
  std::array<uint8_t, largest_handover_packet> packet;
  const auto receive = [&] { return ::recv(socket, packet.data(), packet.size(), MSG_DONTWAIT); };
  ssize_t size = receive();
  // A side that leaves a packet unread resets the connection. That is reported first, and what it had sent follows.
  if (size < 0 && errno == ECONNRESET) size = receive();
  if (size <= 0) return std::nullopt;
  return nlohmann::json::from_cbor(packet.data(), packet.data() + size).get<Message>();
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace

Terms terms_of(const SendOptions& options, const BrokerAccess& broker, Source source) {
  Terms terms;
  terms.device = options.device;
  terms.broker = fmt::format("{}://{}:{}", broker.tls ? "mqtts" : "mqtt", broker.host, broker.port);
  terms.prefix = options.prefix;
  terms.child_key = options.child_key;
  terms.source = std::move(source);
  terms.interval_s = options.interval_s;
  return terms;
}

std::string disagreement(const Terms& host, const Terms& guest) {
  const auto differs = [](const char* option, const std::string& value) {
    return fmt::format("is in use by a send with {}{} {}. Give both the same, or give this one a journal of its own",
                       value.empty() ? "no " : "", option, value.empty() ? "at all" : value);
  };
  if (guest.version != host.version) return "is in use by another release of larder. Restart that one";
  if (guest.device != host.device) return differs("--device", host.device);
  if (guest.broker != host.broker) return differs("--broker", host.broker);
  if (guest.prefix != host.prefix) return differs("--prefix", host.prefix);
  if (!guest.child_key.empty() && guest.child_key != (host.child_key.empty() ? "none" : host.child_key))
    return differs("--child-key", host.child_key);
  return "";
}

bool send_message(int socket, const HandoverRequest& request) { return send_packet(socket, request); }
bool send_message(int socket, const HandoverAnswer& answer) { return send_packet(socket, answer); }

std::optional<HandoverRequest> receive_request(int socket) { return receive_packet<HandoverRequest>(socket); }
std::optional<HandoverAnswer> receive_answer(int socket) { return receive_packet<HandoverAnswer>(socket); }

}  // namespace larder::cli
