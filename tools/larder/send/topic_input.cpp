#include "send/topic_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <larder/detail/crc32.hpp>
#include <set>
#include <sstream>

#include "common/broker_url.hpp"
#include "common/failure.hpp"
#include "common/password.hpp"
#include "export/times.hpp"
#include "send/topic_reading.hpp"

namespace larder::cli {
namespace {

// One poll's messages may be unacknowledged while the acknowledgements of the one before are on their way.
constexpr size_t most_recent_messages = 2 * MqttConnection::most_deferred;
constexpr std::chrono::seconds local_redial_pause{1};

// The shared code names the options of --broker.
std::string with_local_options(std::string text) {
  for (const std::string_view option : {"--broker", "--username", "--password-file"}) {
    if (const size_t at = text.find(option); at != std::string::npos) text.insert(at + 2, "local-");
  }
  return text.substr(0, text.find(" or set LARDER_PASSWORD"));
}

// The broker keeps a session for each id. Other topics need another, or the old ones would go on arriving.
std::string local_client_id(const SendOptions& options) {
  const std::string topics = fmt::format("{}", fmt::join(std::set(options.topics.begin(), options.topics.end()), "\n"));
  return fmt::format("larder-{}-{:08x}", options.device, detail::crc32(0, topics.data(), topics.size()));
}

// LARDER_PASSWORD is for the other broker, so resolve_broker() will not do.
MqttSettings local_settings(const SendOptions& options, const std::string& client_id) try {
  for (const std::string& filter : options.topics) {
    if (mosquitto_sub_topic_check(filter.c_str()) != MOSQ_ERR_SUCCESS ||
        mosquitto_validate_utf8(filter.c_str(), static_cast<int>(filter.size())) != MOSQ_ERR_SUCCESS) {
      throw Failure(EX_USAGE, "--topic must be UTF-8 text in which + is a whole level, and # the whole last one");
    }
  }
  const BrokerOptions& local = options.local_broker;
  const BrokerUrl url = parse_broker_url(local.url);
  BrokerAccess access{url.host, url.port, url.tls ? std::make_shared<Tls>(url.host, local.tls) : nullptr,
                      local.username, local.password_file.empty() ? std::nullopt : find_password(local.password_file)};
  return {std::move(access), client_id, true, options.topics, true};
} catch (const Failure& failure) {
  throw Failure(failure.exit_status(), with_local_options(failure.what()));
}

uint32_t checksum_of_message(const MqttMessage& message) {
  const std::string front = fmt::format("{} {} ", message.id, message.topic);
  return detail::crc32(detail::crc32(0, front.data(), front.size()), message.payload.data(), message.payload.size());
}

}  // namespace

TopicInput::TopicInput(const SendOptions& options)
    : Input(options),
      options_(options),
      client_id_(local_client_id(options)),
      connection_(local_settings(options, client_id_)),
      first_number_(wall_clock_ms() * 1000) {}

void TopicInput::start_from(const std::string& place) {
  if (messages_ != 0) return;  // this run knows more
  recent_.clear();
  std::istringstream text(place);
  text.ignore(static_cast<std::streamsize>(place.size()), ' ');
  for (uint32_t checksum = 0; text >> std::hex >> checksum;) recent_.push_back(checksum);
}

std::string TopicInput::place() const {
  return fmt::format("{} {:x}", first_number_ + static_cast<int64_t>(messages_), fmt::join(recent_, " "));
}

void TopicInput::keep_connected() {
  if (connection_.state() != MqttConnection::State::closed) return;
  is_caught_up_ = false;
  asked_at_.reset();
  if (!connection_.error().empty()) trouble_.report("local broker: " + with_local_options(connection_.error()));
  if (tick() < next_dial_) return;
  next_dial_ = tick() + local_redial_pause;
  connection_.connect();
}

// A broker sends its backlog a few messages at a time, as they are acknowledged, so an empty socket proves nothing.
// It has none left once a whole round trip brings no message that it could have queued.
void TopicInput::watch_backlog(InputAge::Tick before) {
  if (!InputAge::is_recent(std::exchange(last_poll_, before), before)) is_caught_up_ = false;
  if (connection_.state() != MqttConnection::State::ready) return;
  if (std::any_of(arrived_.begin(), arrived_.end(), [](const MqttMessage& message) { return message.id != 0; })) {
    asked_at_.reset();
  }
  if (is_caught_up_ && arrived_.empty()) on_empty(before);
  if (is_caught_up_ || connection_.awaits_round_trip()) return;
  if (!asked_at_) {
    asked_at_ = before;
    return connection_.start_round_trip();
  }
  is_caught_up_ = true;
  on_empty(*std::exchange(asked_at_, std::nullopt));
  trouble_.clear();
  if (std::exchange(announced_, connection_.accepted()) != connection_.accepted()) {
    log_line(fmt::format("local broker: subscribed to {} as {}", fmt::join(options_.topics, ", "), client_id_));
  }
}

// The poll acknowledges all that was taken before, so there is none while any of that waits for the journal.
bool TopicInput::is_ready() {
  if (!waiting().empty()) return false;
  if (!arrived_.empty()) return true;
  keep_connected();
  const InputAge::Tick before = tick();
  const size_t sessions = connection_.new_sessions();
  arrived_ = connection_.poll({});
  if (connection_.new_sessions() != sessions) recent_.clear();  // the broker numbers its messages afresh
  watch_backlog(before);
  return !arrived_.empty();
}

// A retained message comes again with each subscription, and an empty one only clears a retained one.
bool TopicInput::is_wanted(const MqttMessage& message) {
  if (message.retained || message.payload.empty()) return false;
  if (message.topic.rfind(options_.prefix + '/', 0) == 0) {
    own_topics_.report(
        fmt::format("local broker: messages under {}/ are Larder's own, and are skipped", options_.prefix));
    return false;
  }
  if (message.id == 0) return true;
  const uint32_t checksum = checksum_of_message(message);
  if (message.is_repeated && std::find(recent_.begin(), recent_.end(), checksum) != recent_.end()) return false;
  recent_.push_back(checksum);
  if (recent_.size() > most_recent_messages) recent_.pop_front();
  return true;
}

size_t TopicInput::read(const ReadMoment& now) {
  size_t bytes = 0;
  for (const MqttMessage& message : arrived_) bytes += message.topic.size() + message.payload.size();
  begin_read(bytes, false);
  for (const MqttMessage& message : std::exchange(arrived_, {})) {
    if (!is_wanted(message)) continue;
    const InputPlace place{++messages_, 0, message.topic};
    const bool is_too_long = message.payload.size() > ItemSplitter::max_item_size;
    take({place, is_too_long ? "" : reading_of_message(message.topic, message.payload),
          is_too_long ? fmt::format("longer than {} bytes", ItemSplitter::max_item_size) : ""});
  }
  end_read(now, false, false);
  return bytes;
}

std::string TopicInput::describe_rest() const {
  return "the local broker keeps the messages of QoS 1 and 2 that are not in the journal, for a later run";
}

}  // namespace larder::cli
