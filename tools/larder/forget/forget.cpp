#include "forget/forget.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "command/order.hpp"
#include "common/failure.hpp"
#include "common/mqtt_connection.hpp"

namespace larder::cli {
namespace {

// A broker acknowledges a message that its access rules deny. So each round looks at what the last one left.
class Forgetter {
 public:
  using Steady = std::chrono::steady_clock;
  using TopicSet = std::set<std::string>;

  Forgetter(const MqttSettings& settings, std::string link_topic, std::chrono::seconds timeout)
      : connection_(settings), link_topic_(std::move(link_topic)), deadline_(Steady::now() + timeout) {}

  // Clears what the broker retains, and returns those topics.
  TopicSet clear_retained() {
    retained_.clear();
    connection_.connect();
    wait_until([this] { return connection_.state() == MqttConnection::State::ready; });
    clear_link();
    TopicSet found = retained_;
    for (const std::string& topic : found) {
      if (topic != link_topic_) clear(topic);
    }
    return found;
  }

 private:
  static constexpr std::chrono::seconds echo_time{3};

  // Even if none is retained: this tells receivers that the device is retired. It comes back to us behind the retained
  // messages, which shows that we have them all.
  void clear_link() {
    has_echo_ = false;
    clear(link_topic_);
    const Steady::time_point end = Steady::now() + echo_time;
    wait_until([&] { return has_echo_ || Steady::now() > end; });
    if (!has_echo_) {
      throw Failure(EX_NOPERM, fmt::format("the broker does not let this user read and write {}", link_topic_));
    }
  }

  void clear(const std::string& topic) {
    const int id = connection_.publish_for_ack({topic, "", true});
    wait_until([&] { return !connection_.awaits_ack(id); });
  }

  template <typename Condition>
  void wait_until(const Condition& condition) {
    do {
      for (const MqttMessage& message : connection_.poll(std::chrono::milliseconds(20))) {
        if (message.retained && !message.payload.empty()) retained_.insert(message.topic);
        has_echo_ = has_echo_ || (message.topic == link_topic_ && message.payload.empty());
      }
      if (connection_.state() == MqttConnection::State::closed) {
        throw Failure(connection_.was_refused() ? EX_NOPERM : EX_UNAVAILABLE, "not forgotten: " + connection_.error());
      }
      if (Steady::now() > deadline_) throw Failure(EX_UNAVAILABLE, "not forgotten: the broker did not answer in time");
    } while (!condition());
  }

  MqttConnection connection_;
  std::string link_topic_;
  Steady::time_point deadline_;
  TopicSet retained_;
  bool has_echo_ = false;
};

}  // namespace

void run_forget(const ForgetOptions& options) {
  constexpr int rounds = 3;
  const std::string root = device_root(options.prefix, options.device);
  const MqttSettings settings{
      resolve_broker(options.broker), "larder-" + random_hex_id(), false, {root + "up/link", root + "latest/+"}};
  Forgetter forgetter(settings, root + "up/link", std::chrono::seconds(options.timeout_s));

  Forgetter::TopicSet cleared;
  for (int round = 1;; ++round) {
    const Forgetter::TopicSet found = forgetter.clear_retained();
    if (found.empty()) break;
    if (round == rounds) {
      throw Failure(EX_NOPERM, fmt::format("{} is still retained: this user may not write it, or the device is active",
                                           *found.begin()));
    }
    cleared.insert(found.begin(), found.end());
  }
  for (const std::string& topic : cleared) fmt::print("cleared {}\n", topic);
  if (cleared.empty()) fmt::print("nothing was retained for {}\n", options.device);
}

}  // namespace larder::cli
