#include "forget/retained_view.hpp"

#include <fmt/core.h>

#include "command/order.hpp"
#include "common/failure.hpp"

namespace larder::cli {
namespace {

constexpr std::chrono::seconds forget_echo_time{1};
constexpr int forget_echo_tries = 3;

MqttSettings view_settings(const RetainedView::Target& target, TopicSet filters) {
  filters.insert(target.notice.topic);
  return {target.broker, "larder-" + random_hex_id(), false, {filters.begin(), filters.end()}};
}

}  // namespace

template <typename Condition>
void RetainedView::wait_until(const Condition& condition) {
  while (!condition()) {
    for (const MqttMessage& message : connection_.poll(std::chrono::milliseconds(20))) {
      if (message.retained && !message.payload.empty()) retained_.insert(message.topic);
      heard_.emplace(message.topic, message.payload);
    }
    if (connection_.state() == MqttConnection::State::closed) fail_on_close();
    if (Steady::now() > target_.deadline) {
      throw Failure(EX_UNAVAILABLE, "not forgotten: the broker did not answer in time");
    }
  }
}

RetainedView::RetainedView(const Target& target, TopicSet filters)
    : target_(target), connection_(view_settings(target, std::move(filters))) {
  connection_.connect();
  wait_until([this] { return connection_.state() == MqttConnection::State::ready; });
  is_first_in_doubt_ = true;
  publish_and_hear(target_.notice);
  is_first_in_doubt_ = false;
}

// A broker drops the echo while a gateway's retained messages fill its queue for us.
void RetainedView::publish_and_hear(const MqttMessage& message) {
  const auto is_heard = [&] { return heard_.count({message.topic, message.payload}) != 0; };
  for (int tries = 0; tries < forget_echo_tries; ++tries) {
    publish(message);
    const Steady::time_point end = Steady::now() + forget_echo_time;
    wait_until([&] { return is_heard() || Steady::now() > end; });
    if (is_heard()) return;
  }
  throw Failure(EX_NOPERM, fmt::format("the broker does not let this user read and write {}", message.topic));
}

void RetainedView::publish(const MqttMessage& message) {
  const int id = connection_.publish_for_ack(message);
  wait_until([&] { return !connection_.awaits_ack(id); });
}

void RetainedView::fail_on_close() const {
  if (is_first_in_doubt_ && target_.notice.retained) {
    throw Failure(EX_NOPERM, fmt::format("not forgotten: the broker hung up on a retained message to {}. If it retains "
                                         "nothing, give --no-retain; otherwise let this user retain there",
                                         target_.notice.topic));
  }
  throw Failure(connection_.was_refused() ? EX_NOPERM : EX_UNAVAILABLE, "not forgotten: " + connection_.error());
}

}  // namespace larder::cli
