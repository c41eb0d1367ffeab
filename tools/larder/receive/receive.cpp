#include "receive/receive.hpp"

#include <fmt/core.h>
#include <malloc.h>
#include <mosquitto.h>

#include <csignal>
#include <larder/server/queue_watch.hpp>
#include <larder/server/receiver.hpp>

#include "common/failure.hpp"
#include "common/log.hpp"
#include "common/mqtt_connection.hpp"
#include "common/stop_signal.hpp"
#include "common/trouble.hpp"
#include "export/times.hpp"
#include "feeds/feeds.hpp"
#include "metrics/receiver_metrics.hpp"
#include "receive/identity.hpp"
#include "receive/intake.hpp"
#include "receive/roll_call.hpp"
#include "receive/subscription_check.hpp"
#include "store/open_store.hpp"
#include "upgrade/upgrade.hpp"

namespace larder::cli {
namespace {

constexpr std::chrono::milliseconds receive_poll_wait{200};
constexpr std::chrono::milliseconds receive_retry_pause{500};
constexpr std::chrono::milliseconds flood_reading_time{50};
constexpr std::chrono::milliseconds longest_flood_reading_time{200};
constexpr std::chrono::milliseconds flood_poll_wait{5};
constexpr std::int64_t repeated_log_pause_ms = 60'000;
constexpr size_t longest_logged_id = 64;
constexpr int markers_before_warning = 15;

std::string subscription_under(const std::string& prefix) try {
  if (mosquitto_validate_utf8(prefix.data(), static_cast<int>(prefix.size())) != MOSQ_ERR_SUCCESS) {
    throw std::invalid_argument("a prefix is UTF-8 text without control characters");
  }
  return server::Topics(prefix).subscription();
} catch (const std::invalid_argument& error) {
  throw Failure(EX_USAGE, fmt::format("--prefix: {}", error.what()));
}

std::string share_of(const std::string& group) {
  if (group.empty()) return "";
  if (!server::is_name(group)) throw Failure(EX_USAGE, "--group must be 1 to 64 characters of A-Z a-z 0-9 _ . : -");
  return "$share/" + group + '/';
}

// Tries until it succeeds, or a stop is requested.
void wait_for_database(const std::function<void()>& attempt) {
  for (Trouble trouble; !stop_requested(); pause_unless_stopped(receive_retry_pause)) {
    try {
      return attempt();
    } catch (const server::StoreError& error) {
      trouble.report(fmt::format("waiting for the database: {}", error.what()));
    }
  }
}

class ReceiveLoop {
 public:
  ReceiveLoop(server::Receiver& receiver, SqlStore& store, const MqttSettings& settings, const ReceiveOptions& options,
              const ReceiverIdentity& identity, Metrics& metrics)
      : receiver_(receiver),
        settings_(settings),
        connection_(settings),
        watch_(settings.subscriptions.back()),
        check_(connection_, receiver.topics(), share_of(options.group), identity.marker_name()),
        roll_call_(connection_, store, receiver.topics().roll_call(), settings.client_id),
        intake_([&receiver](std::string_view device) { return receiver.longest_shape(device); },
                [this](const std::string& device) { note_dropped(device); }),
        feeds_(options.feeds, {connection_, store, options.db, options.prefix, settings.client_id}),
        metrics_(metrics) {
    receiver.set_budget(Intake::expansion_budget_bytes);
  }

  void run() {
    wait_for_database([this] { feeds_.start(); });
    while (!stop_requested()) {
      connection_.connect();
      serve_until_closed();
      if (stop_requested()) break;
      broker_trouble_.report(fmt::format("waiting for the broker at {}: {}", address(), connection_.error()));
      if (check_.note_hang_up()) {
        log_line(fmt::format("the broker hangs up on probes, so this receiver waits for a batch instead. {}",
                             access_advice()));
      }
      pause_unless_stopped(receive_retry_pause);
    }
    feeds_.finish();
  }

 private:
  using Verdict = SubscriptionCheck::Verdict;

  void serve_until_closed() {
    Verdict announced = Verdict::pending;
    watch_.restart();
    while (connection_.state() != MqttConnection::State::closed && !stop_requested()) {
      // What arrives during one commit shares the next, so commits grow with the load and add no delay without it.
      read_messages();
      serve();
      if (is_ready()) send_marker();
      if (!check_.is_on_trial()) feeds_.poll();
      const bool is_listening = is_ready() && check_.verdict() == Verdict::working;
      if (is_listening && !store_trouble_.is_present()) roll_call_.take_part();
      metrics_.set({is_listening, heard_up_to()});
      if (!is_ready() || check_.verdict() == announced) continue;
      announced = check_.verdict();
      announce(announced);
    }
  }

  void announce(Verdict verdict) {
    const std::string& filter = settings_.subscriptions.front();
    broker_trouble_.clear();
    if (verdict == Verdict::working) {
      log_line(fmt::format("subscribed to {} at {} as {}", filter, address(), settings_.client_id));
    } else if (verdict == Verdict::silent) {
      log_line(fmt::format("no batch or probe has come through {}, so this receiver does not count as listening. {}",
                           filter, access_advice()));
    } else if (verdict == Verdict::not_shared) {
      throw Failure(EX_CONFIG, fmt::format("the broker at {} does not support shared subscriptions: it confirms {} and "
                                           "delivers nothing. Run one receiver, without --group",
                                           address(), filter));
    }
  }

  [[nodiscard]] std::string access_advice() const {
    const server::Topics& topics = receiver_.topics();
    const bool is_in_group = settings_.subscriptions.front() != topics.subscription();
    return fmt::format("The broker's access rules must let it read {} and write {}{}", topics.subscription(),
                       topics.probe("+"), is_in_group ? ", and --group needs shared subscriptions" : "");
  }

  void send_marker() {
    const std::optional<server::Message> marker = watch_.marker_due(wall_clock_ms());
    if (!marker) return;
    check_.start_round();
    connection_.publish(marker->topic, marker->payload, 1);
    markers_unanswered_ = watch_.caught_up_to() == 0 ? markers_unanswered_ + 1 : 0;
    if (markers_unanswered_ == markers_before_warning) {
      log_line(
          fmt::format("nothing sent to {} has come back, so no device counts as heard. "
                      "Unless its queue is long, the broker's access rules do not let this receiver write and read it",
                      watch_.topic()));
    }
  }

  // During a flood, at least half of the time goes to emptying the broker's queue, since other devices' messages are
  // behind it.
  void read_messages() {
    if (!intake_.has_room()) return;
    const std::chrono::milliseconds idle_wait =
        feeds_.is_behind() || receiver_.has_work() ? flood_poll_wait : receive_poll_wait;
    admit(connection_.poll(intake_.is_empty() ? idle_wait : std::chrono::milliseconds(0)));
    const auto end = std::chrono::steady_clock::now() + std::max(flood_reading_time, commit_time_);
    while (intake_.should_read_on() && std::chrono::steady_clock::now() < end) {
      std::vector<MqttMessage> more = connection_.poll(flood_poll_wait);
      if (more.empty()) return;
      admit(std::move(more));
    }
  }

  void admit(std::vector<MqttMessage> arrived) {
    const server::UnixMs now = wall_clock_ms();
    std::vector<server::Message> time_requests;
    for (MqttMessage& raw : arrived) {
      server::Message message{std::move(raw.topic), std::move(raw.payload), raw.retained};
      if (!watch_.admit(message, now)) {
        check_.note_marker();
        roll_call_.note_marker();
        continue;
      }
      if (!roll_call_.admit(message) || !check_.admit(message)) continue;
      const server::Topic topic = receiver_.topics().parse(message.topic);
      if (topic.kind == server::Topic::Kind::time) {
        time_requests.push_back(std::move(message));
      } else {
        const std::string device(topic.device.substr(0, longest_logged_id));
        intake_.add(device, std::move(message), now);
      }
    }
    receiver_.set_other_databases(roll_call_.other_databases());
    // At once, as a commit would count in the round trip, and so in the error of the device's clock.
    if (!time_requests.empty()) act_on(time_requests, receiver_.handle(time_requests, read_clock()));
  }

  void note_dropped(const std::string& device) {
    metrics_.count_dropped();
    if (!is_due(flood_logged_at_)) return;
    log_line(fmt::format("the device \"{}\" sends faster than it can be stored, so some of its messages get no receipt",
                         device));
  }

  void note_damaged(const server::Outcome& outcome) {
    for (const auto& [device, messages] : outcome.damaged) damaged_unlogged_ += messages;
    if (outcome.damaged.empty() || !is_due(damage_logged_at_)) return;
    log_line(
        fmt::format("a message under the id \"{}\" failed its checksum, and was ignored; all devices have had {} since "
                    "the last such "
                    "line. larder status counts them for each device",
                    outcome.damaged.rbegin()->first, std::exchange(damaged_unlogged_, 0)));
  }

  // True once a minute at most, for a line that could otherwise fill the log.
  static bool is_due(server::UnixMs& logged_at) {
    const server::UnixMs now = wall_clock_ms();
    if (std::abs(now - logged_at) < repeated_log_pause_ms) return false;
    logged_at = now;
    return true;
  }

  // Unlike a steady_clock, CLOCK_BOOTTIME counts through suspend.
  server::UnixMs read_clock() {
    timespec since_boot{};
    ::clock_gettime(CLOCK_BOOTTIME, &since_boot);
    const server::UnixMs now = wall_clock_ms();
    receiver_.watch_clock(now, std::int64_t{since_boot.tv_sec} * 1000 + since_boot.tv_nsec / 1'000'000);
    return now;
  }

  void serve() {
    const server::UnixMs now = read_clock();
    const auto start = std::chrono::steady_clock::now();
    intake_.serve(now, [this, now](const std::vector<server::Message>& messages) {
      server::Outcome outcome = receiver_.handle(messages, now, listening_due());
      act_on(messages, outcome);
      return std::move(outcome.postponed);
    });
    const auto took = std::chrono::steady_clock::now() - start;
    feeds_.note_commit_time(took);
    commit_time_ = std::min(std::chrono::duration_cast<std::chrono::milliseconds>(took), longest_flood_reading_time);
  }

  // Markers have a subscription of their own, so they say nothing until the readings' is seen to work. 0 if not known.
  [[nodiscard]] server::UnixMs heard_up_to() const {
    return check_.verdict() == Verdict::working ? watch_.caught_up_to() : 0;
  }

  server::UnixMs listening_due() {
    const server::UnixMs caught_up_to = heard_up_to();
    if (caught_up_to == 0 || std::abs(caught_up_to - listening_noted_) < server::listening_renewal_ms) return 0;
    return listening_noted_ = caught_up_to;
  }

  void act_on(const std::vector<server::Message>& messages, const server::Outcome& outcome) {
    feeds_.note(messages, outcome);
    metrics_.count(messages.size() - outcome.postponed.size(), outcome);
    note_damaged(outcome);
    for (const std::string& notice : outcome.notices) log_line(notice);
    if (outcome.store_error) {
      store_trouble_.report("cannot write the database, so sending no receipts: " + *outcome.store_error);
    } else if (outcome.committed && store_trouble_.clear()) {
      log_line("the database can be written again");
    }
    // Neither a failed batch nor a failed reply is kept: the device's journal is the queue, and it will ask again.
    for (const server::Message& reply : outcome.replies) {
      connection_.publish(reply.topic, reply.payload, 0, reply.retained);
    }
  }

  [[nodiscard]] bool is_ready() const { return connection_.state() == MqttConnection::State::ready; }

  [[nodiscard]] std::string address() const {
    return fmt::format("{} port {}", settings_.broker.host, settings_.broker.port);
  }

  server::Receiver& receiver_;
  const MqttSettings& settings_;
  MqttConnection connection_;
  server::QueueWatch watch_;
  SubscriptionCheck check_;
  RollCall roll_call_;
  Intake intake_;
  Feeds feeds_;
  Metrics& metrics_;
  server::UnixMs listening_noted_ = 0;
  std::chrono::milliseconds commit_time_{};
  server::UnixMs flood_logged_at_ = 0;
  server::UnixMs damage_logged_at_ = 0;
  std::int64_t damaged_unlogged_ = 0;
  std::int64_t markers_unanswered_ = 0;
  Trouble broker_trouble_;
  Trouble store_trouble_;
};

}  // namespace

int run_receive(const ReceiveOptions& options) {
  MqttSettings settings;
  settings.broker = resolve_broker(options.broker);
  settings.subscriptions = {share_of(options.group) + subscription_under(options.prefix)};
  // A broker goes on dealing a share to a dead member's session, and each batch dealt to it would cost a time-out.
  settings.persistent_session = options.group.empty();
#ifdef M_ARENA_MAX
  // Otherwise glibc reserves 64 MiB for each thread, and a limit on address space is used up before any message comes.
  mallopt(M_ARENA_MAX, 1);
#endif
  catch_stop_signals();
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));  // a limit on file size is then a failed write, like a full disk

  std::unique_ptr<SqlStore> store;
  wait_for_database([&] {
    if (options.require_backup) refuse_upgrade_without_backup(options.db);
    store = open_store(options.db, Access::write);
  });
  if (store) {
    const ReceiverIdentity identity(options);
    settings.client_id = identity.client_id();
    server::Receiver receiver(*store, options.prefix);
    settings.subscriptions.push_back(receiver.topics().marker(identity.marker_name()));
    ReceiverMetrics served(options.metrics, settings.client_id, options.db);
    ReceiveLoop(receiver, *store, settings, options, identity, served.metrics()).run();
  }
  log_line("stopped");
  return EX_OK;
}

}  // namespace larder::cli
