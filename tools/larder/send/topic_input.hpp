// --topic: takes messages from a local broker, and acknowledges each only once it is in the journal.
#pragma once

#include "common/mqtt_connection.hpp"
#include "common/trouble.hpp"
#include "send/input.hpp"

namespace larder::cli {

class TopicInput final : public Input {
 public:
  // Throws Failure.
  explicit TopicInput(const SendOptions& options);

  [[nodiscard]] Source source() const override { return {"the session " + client_id_, true}; }
  void start_from(const std::string& place) override;
  [[nodiscard]] std::string place() const override;
  bool is_ready() override;
  [[nodiscard]] int descriptor() const override { return waiting().empty() ? connection_.descriptor() : -1; }
  size_t read(const ReadMoment& now) override;
  [[nodiscard]] bool has_leftovers() const override { return !waiting().empty() || !arrived_.empty(); }
  [[nodiscard]] std::string describe_rest() const override;

 private:
  void keep_connected();
  void watch_backlog(InputAge::Tick before);
  bool is_wanted(const MqttMessage& message);

  const SendOptions& options_;
  std::string client_id_;
  MqttConnection connection_;
  Trouble trouble_;
  Trouble own_topics_;
  InputAge::Tick next_dial_{};
  InputAge::Tick last_poll_{};
  std::optional<InputAge::Tick> asked_at_;  // when the round trip began, if no queued message has come since
  bool is_caught_up_ = false;               // the broker has no backlog for us
  size_t announced_ = 0;                    // connections that the log has told of
  std::vector<MqttMessage> arrived_;
  std::deque<uint32_t> recent_;  // checksums of the messages whose acknowledgements the broker may lack
  int64_t first_number_;         // so that no two runs have a place in common
  uint64_t messages_ = 0;
};

}  // namespace larder::cli
