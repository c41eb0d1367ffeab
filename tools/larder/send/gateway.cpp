#include "send/gateway.hpp"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include <larder/forward/compact.hpp>
#include "common/failure.hpp"
#include "common/log.hpp"
#include "export/times.hpp"
#include "send/foreign_readings.hpp"
#include "status/wording.hpp"

namespace larder::cli {
namespace {

// Under the 128 KiB at which some hosted brokers hang up.
constexpr size_t send_buffer_size = size_t{64} << 10;

// Readings share a write up to this size. A group never spans sectors, so a larger one would waste more of each.
constexpr size_t append_group_size = 2048;
constexpr size_t journal_entry_overhead = detail::max_front_size + detail::crc_size;

struct AppendGroup {
  std::vector<Reading> readings;
  size_t size = journal_entry_overhead;  // for the mark that follows a mount
};

AppendGroup group_from(const std::deque<InputReading>& readings, size_t first, size_t end) {
  AppendGroup group;
  for (size_t i = first; i < end; ++i) {
    const InputReading& reading = readings[i];
    const size_t grown = group.size + journal_entry_overhead + reading.values.size();
    if (!group.readings.empty() && grown > append_group_size) break;
    group.size = grown;
    group.readings.push_back({reading.time.stamp, reading.time.is_guess ? estimated_json_kind : json_kind,
                              reading.values.data(), reading.values.size()});
  }
  return group;
}

MosquittoOptions mosquitto_options_for(const SendOptions& options, const BrokerAccess& broker) {
  MosquittoOptions result;
  result.host = broker.host;
  result.port = broker.port;
  result.mqtt5 = options.mqtt5;
  result.configure = [&broker](mosquitto* handle) { return broker.apply(handle); };
  return result;
}

Pace pace_for(const SendOptions& options) { return options.pace == "eager" ? eager_pace() : field_pace(); }

Encoder encoder_for(const SendOptions& options) {
  return options.wire == "compact" ? compact_encoder() : larder_encoder();
}

Config node_config_for(const SendOptions& options, const std::string& child_key) {
  Config config(options.device.c_str());
  config.prefix = options.prefix.c_str();
  config.pace = pace_for(options);
  config.encoder = encoder_for(options);
  config.max_message = options.max_message;
  config.retain = !options.no_retain;
  config.run_connection = true;
  config.tick_ran_on = true;
  if (!child_key.empty()) config.child_key = child_key.c_str();
  return config;
}

}  // namespace

Gateway::Gateway(const SendOptions& options, const BrokerAccess& broker, FileFlash& flash, std::string child_key)
    : options_(options),
      broker_(broker),
      flash_(flash),
      batched_(flash),
      child_key_(std::move(child_key)),
      adapter_(mosquitto_options_for(options, broker_)),
      buffer_(send_buffer_size),
      node_(batched_, adapter_, board_, buffer_.data(), buffer_.size()),
      pace_watch_(pace_for(options), encoder_for(options).density) {
  refuse_foreign_readings(flash_, options);
  const Status status = node_.begin(node_config_for(options, child_key_));
  if (status == Status::max_message_too_small) {
    throw Failure(EX_USAGE, "--max-message leaves no room for a reading beside the topic and the batch's own keys");
  }
  if (status == Status::flash_error) throw journal_failure(options_, EX_IOERR, flash_.error());
  if (status == Status::foreign || status == Status::bad_geometry)
    throw journal_failure(options_, EX_DATAERR, "is not a Larder journal");
  if (!status) throw journal_failure(options_, EX_DATAERR, std::string("is refused: ") + status.c_str());
  follow_system_clock();
  const Journal& journal = node_.journal();
  log_line(fmt::format("journal: stream {:016x}, head {}, pending {}", journal.stream(), journal.head(), pending()));
}

bool Gateway::can_append(const std::deque<InputReading>& readings) {
  // While receipts trickle in, the journal fills again and again. That is one episode, until it has drained.
  if (readings.empty() && pending() == 0) has_logged_full_ = false;
  if (flash_.is_deleted()) {
    if (outstanding() == 0 && !readings.empty())
      throw journal_failure(options_, EX_IOERR, "was deleted while in use; nothing was pending");
    if (!std::exchange(has_logged_deleted_, true))
      log_line("the journal was deleted: sending what it held, and no more");
    return false;
  }
  if (readings.empty()) return false;
  if (node_.ask_for_room(static_cast<uint32_t>(group_from(readings, 0, readings.size()).size))) return true;
  if (!std::exchange(has_logged_full_, true)) log_line("the journal is full: reading no more until receipts make room");
  return false;
}

size_t Gateway::append(std::deque<InputReading>& readings, size_t most, const OnAccepted& on_accepted) {
  size_t taken = 0;
  const uint32_t head = node_.journal().head();
  Status status = Status::ok;
  batched_.begin_batch();
  while (taken < most && status) {
    const AppendGroup group = group_from(readings, taken, most);
    // Ask first: a reading that waits is not one that was refused, and the heartbeat must not count it as one.
    if (!node_.ask_for_room(static_cast<uint32_t>(group.size))) break;
    status = node_.append_all_json(group.readings.data(), group.readings.size());
    if (status) taken += group.readings.size();
  }
  if (!batched_.end_batch()) throw journal_failure(options_, EX_IOERR, flash_.error());
  if (taken != 0) {
    readings.erase(readings.begin(), readings.begin() + static_cast<ptrdiff_t>(taken));
    on_accepted(taken, head + static_cast<uint32_t>(taken));
    log_pace(taken);
  }
  if (status || status == Status::full) return taken;
  throw journal_failure(options_, EX_IOERR, flash_.error().empty() ? status.c_str() : flash_.error());
}

SpoolState Gateway::state() const {
  const Journal& journal = node_.journal();
  return {journal.stream(),      journal.head(), journal.delivered(), pending(),
          node_.max_json_size(), is_stuck_,      logged_health_};
}

ReadMoment Gateway::now() {
  follow_system_clock();
  const Time time = node_.time();
  return {{node_.stamp()}, wall_clock_ms(), time.quality == TimeQuality::synced, system_lead_ms()};
}

// The receiver's word counts for more than a suggestion, so the disagreement is the system clock's lead.
int64_t Gateway::system_lead_ms() const { return node_.clock().disagreement_ms(); }

void Gateway::follow_system_clock() {
  node_.suggest_time(wall_clock_ms());
  const int64_t lead_ms = system_lead_ms();
  if (lead_ms == 0 || std::exchange(has_logged_clock_, true)) return;
  const auto lead = std::chrono::round<std::chrono::seconds>(std::chrono::milliseconds(std::abs(lead_ms)));
  log_line(fmt::format(
      "this machine's clock is {} {} the receiver's. Until they agree, lines without a time of their own get the "
      "receiver's time, flagged estimated",
      duration_text(lead.count() * second_ms), lead_ms > 0 ? "ahead of" : "behind"));
}

void Gateway::log_pace(size_t appended) {
  const int64_t now_ms = board_.tick.now().count();
  pace_watch_.on_append(appended, now_ms);
  if (!pace_watch_.is_outrun(now_ms) || std::exchange(has_logged_pace_, true)) return;
  log_line(
      fmt::format("the input outruns --pace {}, which sends about {} readings a second. The rest wait in the journal. "
                  "--pace eager goes as fast as receipts come",
                  options_.pace, pace_watch_.readings_per_s()));
}

std::chrono::milliseconds Gateway::poll() {
  const uint32_t was_pending = pending();
  node_.poll();
  const Health health = node_.health();
  const bool is_answered = health == Health::connected || health == Health::clocks_disagree;
  has_heard_receiver_ = has_heard_receiver_ || pending() < was_pending || (is_answered && node_.may_sleep());
  if (health != Health::offline) is_stuck_ = health == Health::stuck;
  follow_system_clock();
  log_given_up();
  log_health();
  if (pending() != was_pending) return std::chrono::milliseconds(0);  // there may be room for what waits
  // A connection attempt has no socket to wake on yet. The keep-alive and --timeout have none at all.
  const uint32_t longest_ms = adapter_.state() == LinkState::connecting ? 10 : 200;
  return std::chrono::milliseconds(std::min(node_.quiet_ms(), longest_ms));
}

void Gateway::close(uint32_t back_in_s) {
  node_.sleep(back_in_s);
  if (flash_.is_deleted() && pending() != 0) {
    throw journal_failure(options_, EX_IOERR, fmt::format("was deleted while in use, with {} pending", pending()));
  }
}

bool Gateway::has_checked_in() {
  if (node_.health() == Health::offline) return !adapter_.error().empty();
  return node_.health() == Health::no_receipts || node_.may_sleep();
}

void Gateway::log_given_up() {
  const uint32_t stuck = std::exchange(giving_up_seq_, node_.undeliverable_seq());
  if (stuck != 0 && stuck <= node_.journal().delivered()) {
    given_up_.push_back({stuck, "undeliverable"});
    log_line(fmt::format(
        "seq {} is declared undeliverable and will not be stored: it kept failing until the journal was full", stuck));
  }
  const uint32_t seq = node_.oversize_seq();
  if (seq == 0 || std::exchange(last_oversize_seq_, seq) == seq) return;
  given_up_.push_back({seq, "oversize"});
  log_line(
      fmt::format("seq {} is declared oversize and will not be stored: the broker carries only smaller messages", seq));
}

void Gateway::log_health() {
  Health health = node_.health();
  // follow_system_clock() says so once, and by how much.
  if (health == Health::clocks_disagree) health = Health::connected;
  const std::string why = explain(health);
  if (health == Health::offline && why.empty()) return;  // an attempt is under way
  std::string text = describe(health);
  if (!why.empty()) text += ": " + why;
  if (text != logged_health_) log_line(text);
  logged_health_ = std::move(text);
}

// Empty if there is nothing to add.
std::string Gateway::explain(Health health) const {
  const std::string& error = adapter_.error();
  if (!error.empty()) return health == Health::offline ? explain_offline(error) : error;
  switch (health) {
    case Health::no_receipts:
      return "is a receiver running, under the same prefix, and may this user publish as this device?";
    case Health::stuck:
      return std::string(stuck_advice);
    default:
      return {};
  }
}

// A broker that refuses retained messages may say so under MQTT 5. Otherwise it just hangs up, at the will or at the
// first retained message, so it never gets as far as passing on an answer.
std::string Gateway::explain_offline(const std::string& error) const {
  std::string why = broker_.explain(error);
  if (options_.no_retain || has_heard_receiver_) return why;
  const auto says = [&error](std::string_view text) {
    return error.find(text.substr(0, text.find('.'))) != std::string::npos;
  };
  if (says(mosquitto_reason_string(MQTT_RC_RETAIN_NOT_SUPPORTED))) return why + ". Give --no-retain";
  if (!says(mosquitto_strerror(MOSQ_ERR_CONN_LOST)) && !says(std::strerror(ECONNRESET))) return why;
  return why + ". If the broker allows no retained messages, give --no-retain";
}

}  // namespace larder::cli
