#include "feeds/feeds.hpp"

#include <fmt/core.h>

#include <larder/server/receiver.hpp>

#include "common/log.hpp"

namespace larder::cli {
namespace {

constexpr std::chrono::seconds feeds_finishing_time{5};
constexpr std::chrono::seconds feeds_retry_pause{2};

}  // namespace

Feeds::Feeds(const FeedOptions& options, const FeedSite& site)
    : options_(options),
      connection_(site.connection),
      topics_(site.prefix),
      prefix_(site.prefix),
      newest_(site.db),
      latest_(site.connection, site.prefix, newest_),
      children_(site, !options.no_latest),
      retain_(!options.no_retain) {
  if (options.republish.is_on) stored_.emplace(options.republish, site);
}

void Feeds::start() {
  if (stored_) stored_->start();
}

void Feeds::note(const std::vector<server::Message>& messages, const server::Outcome& outcome) {
  for (const server::Settled& batch : outcome.settled) {
    if (batch.newest && !options_.no_latest) latest_.check(batch.key.device);
    const auto has_child = [](const server::Reading& reading) { return !reading.child.empty(); };
    if (std::any_of(batch.stored.begin(), batch.stored.end(), has_child)) children_.keeper().note_reading();
  }
  for (const std::string& device : outcome.redated) {
    if (!options_.no_latest) latest_.check(device);
  }
  for (const server::Message& message : messages) {
    if (auto notice = forget_notice_in(message, prefix_)) children_.keeper().forget(std::move(*notice));
    if (!message.payload.empty() || options_.no_latest) continue;
    const server::Topic topic = topics_.parse(message.topic);
    if (topic.kind != server::Topic::Kind::link) continue;
    latest_.check(std::string(topic.device));
    children_.latest().check_all();  // on some brokers, `larder forget` cannot find their topics
  }
}

void Feeds::poll() try {
  if (connection_.state() != MqttConnection::State::ready) return;
  if (std::exchange(connections_seen_, connection_.accepted()) != connection_.accepted()) restart();
  if (retry_at_ && std::chrono::steady_clock::now() < *retry_at_) return;
  if (!options_.no_latest) poll_latest();
  if (stored_) stored_->poll(limit_.bytes(std::chrono::steady_clock::now()));
  children_.poll(limit_.bytes(std::chrono::steady_clock::now()), retain_.retains(), latest_.has_had_ack());
  retry_at_.reset();
} catch (const server::StoreError& error) {
  if (!retry_at_) log_line(fmt::format("the feeds wait for the database: {}", error.what()));
  retry_at_ = std::chrono::steady_clock::now() + feeds_retry_pause;
}

void Feeds::finish() try {
  const auto end = std::chrono::steady_clock::now() + feeds_finishing_time;
  const auto has_work = [this] {
    return !retry_at_ && (!latest_.is_idle() || !children_.is_idle() || (stored_ && !stored_->is_idle()));
  };
  latest_.stop_restoring();
  children_.latest().stop_restoring();
  while (has_work() && connection_.state() == MqttConnection::State::ready && std::chrono::steady_clock::now() < end) {
    connection_.poll(std::chrono::milliseconds(20));  // a batch that arrives now gets no receipt, and will come again
    poll();
  }
  if (stored_) stored_->stop();
} catch (const server::StoreError& error) {
  log_line(fmt::format("the last readings will be republished again at the next start: {}", error.what()));
}

void Feeds::restart() {
  const bool was_first_in_doubt = latest_.is_first_in_doubt();
  const bool is_too_large =
      limit_.note_hang_up(std::max({latest_.restart(), children_.latest().restart(), stored_ ? stored_->restart() : 0}),
                          std::chrono::steady_clock::now());
  retain_.note_hang_up(was_first_in_doubt && !is_too_large);
  if (is_too_large) {
    log_line(
        fmt::format("the broker hangs up on large messages, so those over {} bytes go without their values for an hour",
                    limit_.bytes(std::chrono::steady_clock::now())));
  }
}

void Feeds::poll_latest() {
  latest_.poll(limit_.bytes(std::chrono::steady_clock::now()), retain_.retains());
  if (latest_.has_had_ack() && retain_.note_accepted()) {
    log_line(
        "the broker hangs up on retained messages, so the latest topics are not retained on this connection. "
        "Let this receiver retain them, or give --no-retain");
  }
}

}  // namespace larder::cli
