// A consumer of larder::plain_encoder's messages that drops their repeats. It prints the topic and payload of the rest.
//
//   plain-consumer HOST PORT FILTER
//
// It remembers in memory only, so a repeat that comes across a restart gets through. If you have a database, make
// topic, stream and seq a unique key instead. Nothing here holds a reading on the device: what comes while this is down
// is gone.
#include <mosquitto.h>
#include <unistd.h>

#include <iostream>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "repeats.hpp"

namespace {

struct Message {
  std::string topic;
  std::string payload;
};

// Your own work goes here.
void on_new_reading(Message message) {
  std::replace(message.payload.begin(), message.payload.end(), '\n', ' ');  // one line for each
  if (!(std::cout << message.topic << ' ' << message.payload << std::endl)) throw std::runtime_error("cannot print");
}

class Consumer {
 public:
  explicit Consumer(std::string filter) : filter_(std::move(filter)) {
    if (mosquitto_sub_topic_check(filter_.c_str()) != MOSQ_ERR_SUCCESS) throw std::invalid_argument("bad topic filter");
    mosquitto_connect_callback_set(client_.get(), [](mosquitto* client, void* self, int refusal) {
      if (refusal != 0) std::cerr << mosquitto_connack_string(refusal) << '\n';
      if (refusal == 0) mosquitto_subscribe(client, nullptr, static_cast<Consumer*>(self)->filter_.c_str(), 1);
    });
    mosquitto_subscribe_callback_set(client_.get(), [](mosquitto*, void*, int, int, const int* granted_qos) {
      std::cerr << (*granted_qos <= 2 ? "subscribed\n" : "the broker refuses the subscription\n");
    });
    // Only queues: an exception must not pass through libmosquitto.
    mosquitto_message_callback_set(client_.get(), [](mosquitto*, void* self, const mosquitto_message* message) {
      const auto* bytes = static_cast<const char*>(message->payload);
      static_cast<Consumer*>(self)->inbox_.push_back({message->topic, std::string(bytes, bytes + message->payloadlen)});
    });
  }

  [[noreturn]] void run(const char* host, int port) {
    for (;; ::sleep(1)) {
      int result = mosquitto_connect(client_.get(), host, port, 30);
      while (result == MOSQ_ERR_SUCCESS) {
        result = mosquitto_loop(client_.get(), 1000, 1);
        for (const Message& message : std::exchange(inbox_, {})) {
          topics_[message.topic].unless_repeat(message.payload, [&] { on_new_reading(message); });
        }
      }
      std::cerr << "no broker: " << mosquitto_strerror(result) << '\n';
    }
  }

 private:
  std::string filter_;
  std::vector<Message> inbox_;
  std::map<std::string, Repeats> topics_;
  std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_{mosquitto_new(nullptr, true, this), mosquitto_destroy};
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: plain-consumer HOST PORT FILTER");
  mosquitto_lib_init();
  Consumer(argv[3]).run(argv[1], std::stoi(argv[2]));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
