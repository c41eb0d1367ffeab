// What Larder asks of an MQTT client. An adapter is any class with these members; it inherits from nothing.
//
//   LinkState poll(Inbox& inbox);          does a bounded amount of the client's work, and hands over what arrived
//   bool subscribe(const char* filter);    at QoS 1
//   bool publish(const Message& message);  false if the client did not take it; true promises nothing
//
// To let Larder run the connection:
//
//   void connect(const Session& session);  may block, or return at once and report `connecting`
//   void disconnect();                     cleanly if it can, so that the broker drops the will
//
// To let a node free readings on PUBACK:
//
//   static constexpr bool shows_puback = true;  and call inbox.on_puback(message.tag)
//
// Where the client has buffers or limits of its own:
//
//   void set_needs(const Needs& needs);  from the node's begin(): what will come in
//   AdapterLimits limits();              what may go out on the present connection
//
// Larder calls the others from poll() and sleep() only. What they are given is valid during the call only. After a
// connection ends, poll() reports `down` or `connecting` at least once. The journal is the only queue: an adapter keeps
// nothing for a later connection, and refuses a message while its client is still behind with earlier ones.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "../detail/socket_macros.hpp"

namespace larder {

enum class LinkState : uint8_t { down, connecting, up };

struct Message {
  const char* topic;
  const char* payload;
  size_t size;
  uint32_t expiry_s;  // message expiry, for a client that has MQTT 5; 0 for none
  uint32_t tag;       // not 0: send at QoS 1, and report the PUBACK. 0: QoS 0 is enough
  bool retain;
};

// The session is persistent. The will goes at QoS 0, which every broker allows.
struct Session {
  constexpr Session() : Session(nullptr, nullptr, nullptr, 0, 0) {}
  constexpr Session(const char* id, const char* topic, const char* payload, uint32_t expiry, uint16_t keep_alive,
                    bool retain = true)
      : client_id(id),
        will_topic(topic),
        will_payload(payload),
        expiry_s(expiry),
        keep_alive_s(keep_alive),
        retain_will(retain) {}

  const char* client_id;
  const char* will_topic;  // null for no will
  const char* will_payload;
  uint32_t expiry_s;  // session expiry, for a client that has MQTT 5
  uint16_t keep_alive_s;
  bool retain_will;
};

// Where an adapter hands over what arrives. Neither call publishes or touches flash.
class Inbox {
 public:
  // True if the message was for Larder. `topic` ends in a NUL.
  virtual bool on_message(const char* topic, const void* payload, size_t size) = 0;
  // The broker accepted the message with this tag.
  virtual void on_puback(uint32_t tag) = 0;
  // In place of on_message(), for an echo that the adapter has no room to keep: the CRC-32 of its topic and payload.
  virtual void on_echo(uint32_t /*checksum*/) {}

 protected:
  ~Inbox() = default;
};

enum class MessageKind : uint8_t { not_ours, answer, command, echo };

// What a node expects to come in, for an adapter that has to make room for it.
struct Needs {
  // Sorts a message by its topic, which need not end in a NUL. It may be called from any task.
  MessageKind (*kind_of)(const void* context, const char* topic, size_t topic_size);
  const void* context;
  // The most that an answer's topic and payload add up to, beyond the length of the filter.
  size_t answer_size;
  // Each message that is published comes back, and has to be handed over.
  bool has_echoes;
};

// In each, 0 is no limit.
struct AdapterLimits {
  uint32_t max_message;    // bytes in a whole MQTT packet
  uint8_t max_unanswered;  // messages whose answer or PUBACK the adapter can wait for at once
};

namespace detail {
// The most that a PUBLISH packet adds to its topic and payload: headers, packet id and message expiry.
constexpr size_t max_publish_overhead = 13;
}  // namespace detail

// An adapter as plain functions. adapter_port() in port.hpp fills these from a class, and C code can fill them itself.
struct AdapterOps {
  LinkState (*poll)(void* adapter, Inbox& inbox);
  bool (*subscribe)(void* adapter, const char* filter);
  bool (*publish)(void* adapter, const Message& message);
  // The rest may be null. config.run_connection needs both of the next two.
  void (*connect)(void* adapter, const Session& session);
  void (*disconnect)(void* adapter);
  void (*set_needs)(void* adapter, const Needs& needs);
  AdapterLimits (*limits)(void* adapter);
};

struct AdapterPort {
  void* adapter;
  const AdapterOps* ops;
};

}  // namespace larder
