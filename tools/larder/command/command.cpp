#include "command/command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <larder/server/checksums.hpp>
#include <nlohmann/json.hpp>

#include "command/order.hpp"
#include "common/failure.hpp"
#include "common/log.hpp"
#include "common/mqtt_connection.hpp"
#include "common/stop_signal.hpp"

namespace larder::cli {
namespace {

constexpr size_t pubsubclient_buffer_size = 256;
constexpr std::int64_t longest_command_timeout_s = 366 * std::int64_t{86400};

// An outcome's place here is the exit status.
constexpr std::array<std::string_view, 4> final_outcomes = {"done", "failed", "expired", "unknown"};

std::int64_t command_clock_ms() {
  return std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

std::string text_member(const nlohmann::json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

// As one word for a POSIX shell.
std::string as_shell_word(const std::string& text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string explain_result(const std::string& why) {
  if (why == "interrupted") return "power failed, or the device was reset, as the command ran";
  if (why == "forgotten") return "the device cannot tell any more whether it ran this command, and will not run it now";
  if (why == "malformed") return "the device could not read the command";
  if (why == "too_large") return "the command is larger than the device's inbox";
  if (why == "inbox_full") return "other commands are waiting to run";
  if (why == "ids_full") return "it has no room for another id until an earlier command expires";
  if (why == "expiry_too_far") return "by its clock, the expiry is over 31 days ahead";
  if (why == "no_clock") return "its clock is not synced; is `larder receive` running?";
  if (why == "flash_error") return "it cannot write its flash";
  return why.empty() ? "it gave no reason" : why;
}

class CommandSender {
 public:
  using Steady = std::chrono::steady_clock;

  CommandSender(CommandOrder order, const MqttSettings& settings, std::chrono::milliseconds timeout)
      : order_(std::move(order)),
        connection_(settings),
        deadline_(Steady::now() + timeout),
        // A broker queues every copy for a sleeping device, and drops other commands once that queue is full.
        longest_pause_(std::max<std::chrono::milliseconds>(std::chrono::seconds(15), timeout / 50)) {}

  int run() {
    while (!is_over()) {
      connection_.connect();
      repeat_soon(std::chrono::milliseconds(0));  // the broker may have restarted, and the result may have been missed
      while (!is_over() && connection_.state() != MqttConnection::State::closed) step();
      if (is_over()) break;
      if (connection_.was_refused() && copies_ == 0) break;
      note("waiting for the broker: " + connection_.error());
      pause_unless_stopped(std::chrono::milliseconds(500));
    }
    return exit_status_ ? *exit_status_ : give_up();
  }

 private:
  static constexpr std::chrono::milliseconds first_pause{2000};

  [[nodiscard]] bool is_over() const { return exit_status_ || stop_requested() || Steady::now() >= deadline_; }

  void repeat_soon(std::chrono::milliseconds wait) {
    next_copy_ = Steady::now() + wait;
    pause_ = first_pause;
  }

  void step() {
    // Only once subscribed, or the result could pass unheard.
    if (connection_.state() == MqttConnection::State::ready && Steady::now() >= next_copy_) {
      if (copies_++ == 0) log_line(fmt::format("sending {} to {}", order_.payload, order_.command_topic));
      connection_.publish(order_.command_topic, order_.payload, 1, false);
      next_copy_ = Steady::now() + pause_;
      pause_ = std::min(2 * pause_, longest_pause_);
    }
    for (const MqttMessage& message : connection_.poll(std::chrono::milliseconds(50))) {
      if (exit_status_) return;
      if (server::check(message.topic.substr(order_.prefix_size), message.payload) == server::Checksum::damaged) {
        note("a message from the device failed its checksum, and was ignored");
        continue;
      }
      const auto body = nlohmann::json::parse(message.payload, nullptr, false);
      if (message.topic == order_.link_topic) {
        on_link(text_member(body, "state"), message.retained);
        if (link_state_ == "sleeping") on_sleep(body);
      } else if (text_member(body, "id") == order_.id) {
        on_result(text_member(body, "outcome"), text_member(body, "why"));
      }
    }
  }

  // A device without a persistent session hears only what is sent while it is awake. It subscribes just after this.
  void on_link(const std::string& state, bool retained) {
    link_state_ = state;
    if (state == "online" && !retained) repeat_soon(std::chrono::milliseconds(200));
  }

  // The message does not say when the sleep began, so all of it may lie ahead.
  void on_sleep(const nlohmann::json& link) {
    const auto wake_in_s = link.find("wake_in_s");
    if (has_warned_of_sleep_ || wake_in_s == link.end() || !wake_in_s->is_number_unsigned()) return;
    const std::int64_t sleep_s = wake_in_s->get<std::uint32_t>();
    const std::int64_t left_s = (order_.expires_ms - command_clock_ms() + 999) / 1000;
    if (left_s <= 0 || left_s >= sleep_s) return;
    has_warned_of_sleep_ = true;
    log_line(
        fmt::format("the device has announced a sleep of {0} s, and the command expires in {1} s, so it may expire "
                    "before the device wakes. To be sure, give --expires-in more than {0}",
                    sleep_s, left_s));
  }

  void on_result(const std::string& outcome, const std::string& why) {
    if (outcome == "busy") {
      busy_reason_ = explain_result(why);
      note("the device is busy: " + busy_reason_);
    }
    const auto* found = std::find(final_outcomes.begin(), final_outcomes.end(), outcome);
    if (found == final_outcomes.end()) return;
    if (!why.empty()) log_line(explain_result(why));
    fmt::print("{}\n", outcome);
    exit_status_ = static_cast<int>(found - final_outcomes.begin());
  }

  // Says a thing once, however often it happens in a row.
  void note(const std::string& text) {
    if (text != last_note_) log_line(text);
    last_note_ = text;
  }

  [[nodiscard]] int give_up() const {
    if (copies_ == 0) {
      const std::string& error = connection_.error();
      log_line("the command was not sent: " + (error.empty() ? "the broker did not answer" : error));
      return EX_UNAVAILABLE;
    }
    std::string heard = "the device did not answer";
    if (!link_state_.empty()) heard += fmt::format(", and was last {}", link_state_);
    if (!busy_reason_.empty()) heard = fmt::format("the device last answered busy ({})", busy_reason_);
    log_line(fmt::format("no outcome: {}", heard));
    const std::int64_t left_ms = order_.expires_ms - command_clock_ms();
    log_line(left_ms > 0
                 ? fmt::format("the command may have run, or may start in the next {} s", (left_ms + 999) / 1000)
                 : "the command may have run; it has expired, so it will not start now");
    log_line("the receiver records a later outcome in the table command_results");
    log_line(fmt::format("to ask again without a second run, repeat it with --id={} --expires-at={}",
                         as_shell_word(order_.id), order_.expires_ms));
    return EX_TEMPFAIL;
  }

  CommandOrder order_;
  MqttConnection connection_;
  Steady::time_point deadline_;
  std::chrono::milliseconds longest_pause_;
  std::chrono::milliseconds pause_ = first_pause;
  Steady::time_point next_copy_;
  size_t copies_ = 0;
  std::string link_state_;
  bool has_warned_of_sleep_ = false;
  std::string busy_reason_;
  std::string last_note_;
  std::optional<int> exit_status_;
};

std::chrono::milliseconds command_timeout(const CommandOptions& options, std::int64_t life_ms) {
  if (!options.timeout_s) return std::chrono::milliseconds(std::max<std::int64_t>(life_ms, 0) + 30000);
  if (*options.timeout_s < 1 || *options.timeout_s > longest_command_timeout_s) {
    throw Failure(EX_USAGE, fmt::format("--timeout is 1 to {} seconds", longest_command_timeout_s));
  }
  return std::chrono::seconds(*options.timeout_s);
}

}  // namespace

int run_command(const CommandOptions& options) {
  const std::int64_t now_ms = command_clock_ms();
  CommandOrder order = compose_order(options, now_ms);
  const std::chrono::milliseconds timeout = command_timeout(options, order.expires_ms - now_ms);
  MqttSettings settings;
  settings.broker = resolve_broker(options.broker);
  settings.client_id = "larder-" + random_hex_id();
  settings.persistent_session = false;
  settings.subscriptions = {order.result_topic, order.link_topic};
  if (order.packet_size() > pubsubclient_buffer_size) {
    log_line(
        fmt::format("this command takes {} bytes: PubSubClient drops it silently unless its buffer was raised from {}",
                    order.packet_size(), pubsubclient_buffer_size));
  }
  catch_stop_signals();
  return CommandSender(std::move(order), settings, timeout).run();
}

}  // namespace larder::cli
