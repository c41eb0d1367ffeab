// One attempt to connect a libmosquitto handle, made on a thread of its own.
//
// mosquitto_connect_async() will not do: it blocks on DNS, tries only a host's first address, and takes no MQTT 5
// properties. The blocking call has none of those faults, and cannot be cancelled, so an attempt is simply left behind.
#pragma once

#include <mosquitto.h>
#include <mqtt_protocol.h>

#include <chrono>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <utility>

namespace larder::detail {

struct MosquittoCloser {
  void operator()(mosquitto* handle) const {
    mosquitto_disconnect(handle);
    mosquitto_destroy(handle);
  }
};
using MosquittoHandle = std::unique_ptr<mosquitto, MosquittoCloser>;

// Call it at once: the text may come from errno.
inline std::string mosquitto_error(int result) {
  if (result == MOSQ_ERR_KEEPALIVE) return "the broker stopped answering";  // libmosquitto has no text for it
  return mosquitto_strerror(result);
}

class MosquittoDial {
 public:
  struct Target {
    std::string host;
    int port;
    int keep_alive_s;
    uint32_t session_expiry_s;  // 0 for none, and always under MQTT 3.1.1
  };

  struct Outcome {
    MosquittoHandle handle;  // with CONNECT sent; null if the attempt failed
    std::string error;
  };

  void start(MosquittoHandle handle, Target target) {
    std::packaged_task<Outcome(MosquittoHandle, const Target&)> task(connect);
    outcome_ = task.get_future();
    std::thread(std::move(task), std::move(handle), std::move(target)).detach();
  }

  bool is_started() const { return outcome_.valid(); }
  bool is_done() const {
    return is_started() && outcome_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  // Once is_done(). Another attempt may then start.
  Outcome take() { return outcome_.get(); }

 private:
  static Outcome connect(MosquittoHandle handle, const Target& target) {
    mosquitto_property* properties = nullptr;
    if (target.session_expiry_s != 0) {
      mosquitto_property_add_int32(&properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL, target.session_expiry_s);
    }
    const int result = mosquitto_connect_bind_v5(handle.get(), target.host.c_str(), target.port, target.keep_alive_s,
                                                 nullptr, properties);
    Outcome outcome =
        result == MOSQ_ERR_SUCCESS ? Outcome{std::move(handle), ""} : Outcome{nullptr, mosquitto_error(result)};
    mosquitto_property_free_all(&properties);
    return outcome;
  }

  std::future<Outcome> outcome_;
};

}  // namespace larder::detail
