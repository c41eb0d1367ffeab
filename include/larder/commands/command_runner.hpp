// Takes a node's commands from arrival to result, and runs each at most once.
// docs/firmware/commands.md argues why that holds.
#pragma once

#include "../node/node_base.hpp"
#include "command_inbox.hpp"
#include "id_store.hpp"

namespace larder {
namespace detail {

class CommandRunner : private Extension {
 public:
  CommandRunner(const CommandRunner&) = delete;
  CommandRunner& operator=(const CommandRunner&) = delete;

  // Returns true while poll() has a command to run or a result to send. The node's may_sleep() is false meanwhile.
  bool is_busy() const override {
    return unsaved_ || (!lacks_time_ && next_waiting() != inbox_.end()) ||
           (node_.is_connected() && next_answered() != inbox_.end());
  }

  // Returns how many messages got no result, because they had no usable id or the inbox had no room.
  uint32_t ignored() const { return ignored_; }

  // Returns true if both copies of the ids were damaged. Any command might then be a repeat, so all are answered
  // `unknown` until the lost ones must have expired.
  bool has_lost_ids() const { return store_.is_loaded() && store_.table().lost_ms() != 0; }

  // Lets commands run again after the ids were lost, at the risk that one runs twice.
  void resume() {
    if (!has_lost_ids()) return;
    store_.table().set_lost_ms(0);
    unsaved_ = true;
  }

 protected:
  CommandRunner(NodeBase& node, uint32_t sectors, uint8_t* table, size_t table_size, char* inbox, size_t inbox_size)
      : node_(node),
        store_(table, table_size),
        partitions_{{store_.journal(0), "$commands.a", this}, {store_.journal(1), "$commands.b"}},
        inbox_(inbox, inbox_size) {
    node_.storage_.partitions().add(partitions_[0], sectors / 2);
    node_.storage_.partitions().add(partitions_[1], sectors - sectors / 2);
  }
  ~CommandRunner() = default;

  // Once the object is whole. A node that has begun has yet to give it its sectors.
  void begin_if_late() {
    if (node_.started_) node_.begin(node_.settings());
  }

  virtual CommandResult handle(const Command& command) = 0;

 private:
  static constexpr uint32_t clock_patience_ms = 10000;   // then the sender hears why nothing happens
  static constexpr uint32_t client_patience_ms = 10000;  // then a result that the client will not take is dropped

  // The true time is somewhere in here.
  struct Now {
    int64_t earliest_ms;
    int64_t latest_ms;
  };

  void on_start() override {
    inbox_.clear();
    unsaved_ = lacks_time_ = refused_ = false;
    store_.load();
  }

  void on_message(const char* level, const void* payload, size_t size) override {
    if (strcmp(level, "command") != 0) return;
    if (check(payload, size, node_.uplink_.names("/down/", level)) == Checksum::damaged) return;
    WireCommand command;
    if (!read_command(payload, size, command) || !receive(command)) ++ignored_;
    asked_time_ = false;
  }

  // Runs one command and sends one result at most.
  void poll() override {
    if (running_) return;  // the handler has called the node's poll()
    if (has_lost_ids()) bound_loss();
    const size_t waiting = next_waiting();
    if (waiting != inbox_.end()) attend(waiting);
    if (unsaved_) save();
    if (node_.is_connected()) {
      report();
    } else {
      asked_time_ = refused_ = false;
    }
  }

  // Copies of one command share a place in the inbox, so a burst of repeats takes no room.
  bool receive(const WireCommand& command) {
    IdTable& ids = store_.table();
    // Only the clock can tell whether a leap in the expiry is a mistake, which would take the slot for good.
    const bool leaps = command.well_formed && ids.would_leap(command.key, command.expires_ms);
    if (command.well_formed && !leaps && ids.prolong(command.key, command.expires_ms)) unsaved_ = true;
    const uint64_t key = command.key;
    const size_t at = inbox_.find([key](const Envelope& other) { return other.key == key; });
    if (at == inbox_.end()) {
      const Answer known = leaps ? Answer::none : ids.answer_for(key);
      return inbox_.add(command, known == Answer::none && !command.well_formed ? Answer::malformed : known);
    }
    Envelope envelope = inbox_.envelope(at);
    if (command.well_formed) envelope.expires_ms = larger(envelope.expires_ms, command.expires_ms);
    envelope.told_to_wait = false;
    inbox_.update(at, envelope);
    return true;
  }

  size_t next_waiting() const {
    return inbox_.find([](const Envelope& envelope) { return envelope.answer == Answer::none; });
  }

  size_t next_answered() const {
    return inbox_.find([](const Envelope& envelope) { return envelope.answer != Answer::none; });
  }

  bool read_clock(Now& now) {
    node_.timebase_.advance();
    // Where sync points disagree, a command has to be in time by both.
    const Estimate estimate = node_.clock().estimate();
    now.earliest_ms = estimate.unix_ms + smaller<int64_t>(estimate.lead_ms, 0) - estimate.error_ms;
    now.latest_ms = estimate.unix_ms + larger<int64_t>(estimate.lead_ms, 0) + estimate.error_ms;
    return estimate.error_ms <= synced_within_ms;
  }

  bool save() {
    unsaved_ = false;
    return store_.save();
  }

  // No lost id can outlive a command that is accepted now.
  void bound_loss() {
    IdTable& ids = store_.table();
    Now now;
    if (!read_clock(now)) return;
    if (ids.lost_ms() == end_of_time_ms) {
      ids.set_lost_ms(now.latest_ms + max_command_life_ms);
      unsaved_ = true;
    } else if (ids.lost_ms() < now.earliest_ms) {
      ids.forget_until(ids.lost_ms());
      resume();
    }
  }

  void attend(size_t at) {
    Now now;
    if (!read_clock(now)) return await_time();
    lacks_time_ = false;
    const Answer answer = decide(at, now);
    Envelope envelope = inbox_.envelope(at);
    envelope.answer = answer;
    inbox_.update(at, envelope);
  }

  // Asks once for each message and connection, so that a missing receiver cannot keep the device awake.
  void await_time() {
    if (!lacks_time_) clock_wait_.start(node_.clock().now_ms(), clock_patience_ms);
    lacks_time_ = true;
    if (!asked_time_) node_.time_request_.want();
    asked_time_ = true;
  }

  Answer decide(size_t at, const Now& now) {
    if (!store_.is_loaded() && !store_.load()) return Answer::no_flash;
    IdTable& ids = store_.table();
    const Envelope envelope = inbox_.envelope(at);
    const bool is_too_far = envelope.expires_ms > now.earliest_ms + max_command_life_ms;
    if (!is_too_far && ids.prolong(envelope.key, envelope.expires_ms)) unsaved_ = true;
    if (ids.answer_for(envelope.key) != Answer::none) return ids.answer_for(envelope.key);
    if (ids.may_have_forgotten(envelope.expires_ms)) return Answer::forgotten;
    if (is_too_far) return Answer::too_far;
    if (envelope.expires_ms <= now.latest_ms) {
      // This is recorded too, so that it stays true when the clock gets better or steps back.
      if (!ids.add(envelope.key, envelope.expires_ms, Answer::expired, now.earliest_ms)) {
        ids.forget_until(envelope.expires_ms);
      }
      unsaved_ = true;
      return Answer::expired;
    }
    if (!ids.add(envelope.key, envelope.expires_ms, Answer::interrupted, now.earliest_ms)) return Answer::ids_full;
    if (!save()) {
      ids.remove(envelope.key);
      return Answer::no_flash;
    }
    const Answer answer = run(at);
    ids.set_answer(envelope.key, answer);
    unsaved_ = true;
    return answer;
  }

  Answer run(size_t at) {
    Now now;
    read_clock(now);  // again, as an erase can take seconds
    if (inbox_.envelope(at).expires_ms <= now.latest_ms) return Answer::expired;
    running_ = true;
    const CommandResult result = handle(inbox_.command(at));
    running_ = false;
    return result == CommandResult::done ? Answer::done : Answer::failed;
  }

  void report() {
    const size_t at = next_answered();
    if (at == inbox_.end()) {
      refused_ = false;
      return report_wait();
    }
    const uint32_t now_ms = node_.clock().now_ms();
    if (!refused_) client_wait_.start(now_ms, client_patience_ms);
    refused_ = !publish(at, inbox_.envelope(at).answer);
    if (!refused_ || client_wait_.is_due(now_ms)) inbox_.remove(at);
  }

  void report_wait() {
    if (!lacks_time_ || !clock_wait_.is_due(node_.clock().now_ms())) return;
    const size_t at = inbox_.find([](const Envelope& envelope) { return !envelope.told_to_wait; });
    if (at == inbox_.end()) return;
    Envelope envelope = inbox_.envelope(at);
    envelope.told_to_wait = true;
    inbox_.update(at, envelope);
    publish(at, Answer::no_clock);
  }

  bool publish(size_t at, Answer answer) const {
    JsonWriter json = node_.uplink_.compose("up/result");
    return node_.flow_.publish(write_result(json, inbox_.id(at), answer));
  }

  NodeBase& node_;
  IdStore store_;
  Partition partitions_[2];
  CommandInbox inbox_;
  Timer clock_wait_;
  Timer client_wait_;
  uint32_t ignored_ = 0;
  bool unsaved_ = false;  // the table has changed since it was last written
  bool running_ = false;
  bool lacks_time_ = false;
  bool asked_time_ = false;
  bool refused_ = false;  // the client did not take the last result
};

}  // namespace detail
}  // namespace larder
