#include <larder/forward/compact.hpp>
#include <larder/node/node.hpp>
#include <larder/plain/encoder.hpp>
#include <larder/testing/insight.hpp>

#include <larder/testing/sim/plain_consumer.hpp>
#include <larder/testing/sim/wiretap.hpp>
#include "simulate/firmware.hpp"

namespace larder::sim {
namespace {

// Power that fails inside a flash operation cannot stop the call that is running, so this keeps the rest of it silent.
// It also shows the witness what passes.
class Radio final : private Inbox {
 public:
  static constexpr bool shows_puback = true;

  Radio(Build& build, bool hides_receipts)
      : client_(build.hardware.client),
        flash_(build.hardware.flash()),
        witness_(build.hardware.witness),
        on_publish_(build.on_publish),
        hides_receipts_(hides_receipts) {}

  LinkState poll(Inbox& inbox) {
    inbox_ = &inbox;
    return client_.poll(*this);
  }

  bool subscribe(const char* filter) { return flash_.has_power() && client_.subscribe(filter); }

  bool publish(const Message& message) {
    on_publish_(message);
    return flash_.has_power() && client_.publish(message);
  }

  void connect(const Session& session) {
    witness_.on_new_connection();
    if (flash_.has_power()) client_.connect(session);
  }

  void disconnect() {
    if (flash_.has_power()) client_.disconnect();
  }

 private:
  bool on_message(const char* topic, const void* payload, size_t size) override {
    if (hides_receipts_ && std::string_view(topic).find("/down/receipt") != std::string_view::npos) return true;
    const bool is_answer = std::string_view(topic).find("/down/") != std::string_view::npos;
    const std::string_view text(static_cast<const char*>(payload), size);
    if (is_answer && !is_damaged(topic, text)) witness_.on_heard(text);
    return inbox_->on_message(topic, payload, size);
  }

  void on_puback(uint32_t tag) override { inbox_->on_puback(tag); }

  testing::VirtualClient& client_;
  const testing::StrictFlash& flash_;
  TimeWitness& witness_;
  const std::function<void(const Message&)>& on_publish_;
  bool hides_receipts_;  // a queue that frees on PUBACK has none, and a node would learn from them what is missing
  Inbox* inbox_ = nullptr;
};

LaneOptions options_of(const LanePlan& plan) {
  return {plan.name.c_str(), plan.max_age_s, plan.priority, plan.drop_oldest};
}

class NodeFirmware final : public Firmware {
 public:
  template <class Flash>
  NodeFirmware(Build& build, Flash& flash, bool frees_on_puback)
      : scenario_(build.scenario),
        hardware_(build.hardware),
        awake_ms_(build.awake_ms),
        between_wakes_ms_(build.between_wakes_ms),
        radio_(build, frees_on_puback),
        buffer_(scenario_.device.buffer_bytes),
        node_(flash, radio_, hardware_.board, buffer_.data(), buffer_.size(), options_of(scenario_.device.lanes[0])) {
    set_up(frees_on_puback);
  }

  Status begin(bool tick_ran_on) override {
    Config config(hardware_.name.c_str());
    config.pace = scenario_.pace;
    config.tick = scenario_.clock.declared;
    config.max_message = scenario_.device.max_message;
    if (scenario_.device.wire == Wire::compact) config.encoder = compact_encoder();
    if (scenario_.device.is_plain()) config.encoder = plain_encoder(plain_topic_.c_str(), PlainConsumer::keys);
    if (scenario_.device.has_history) config.encoder.history_topic = history_topic_.c_str();
    if (scenario_.device.children != 0) config.child_key = Remote::child_key;
    config.run_connection = true;
    config.tick_ran_on = tick_ran_on;
    const Status status = node_.begin(config);
    if (scenario_.device.awake_ms != 0 && scenario_.device.carry) start_wake();
    return status;
  }

  Status append(size_t lane, const Sample& sample) override {
    Lane<Weather, Soil, Remote>& target = lane == 0 ? node_ : others_[lane - 1];
    if (const auto* soil = std::get_if<Soil>(&sample.value)) return target.append(*soil);
    if (const auto* weather = std::get_if<Weather>(&sample.value)) return target.append(*weather);
    if (const auto* remote = std::get_if<Remote>(&sample.value)) return target.append(*remote);
    if (const auto* bytes = std::get_if<Bytes>(&sample.value)) return target.append_bytes(bytes->data(), bytes->size());
    return target.append_json(sample.json.c_str());
  }

  void set_time(int64_t unix_ms) override { node_.set_time(unix_ms); }

  uint32_t poll() override {
    std::fill(buffer_.begin(), buffer_.end(), '#');  // the application has other uses for it
    if (wake_) {
      is_wake_over_ = is_wake_over_ || !wake_->poll();
    } else {
      node_.poll();
    }
    return wake_ ? std::min(node_.quiet_ms(), 1000U) : node_.quiet_ms();  // a wake has deadlines of its own
  }

  bool may_sleep() override { return wake_ ? is_wake_over_ : node_.may_sleep(); }

  // The next reading wakes the device, so how long a Wake would have it sleep is of no use here.
  void sleep() override {
    if (wake_) {
      wake_->finish();
    } else {
      node_.sleep(period_s());
    }
  }

  [[nodiscard]] Stamp now() const override { return node_.clock().now(); }
  [[nodiscard]] bool has_lane(size_t lane) const override { return lane <= others_.size(); }

  [[nodiscard]] std::optional<LaneView> view(size_t lane) const override {
    const Journal& journal = journal_of(lane);
    if (!journal.is_open()) return std::nullopt;
    return LaneView{journal.stream(),
                    journal.head(),
                    journal.delivered(),
                    room_of(lane),
                    journal.chain().newest.ordinal,
                    journal.chain().newest.place,
                    journal.head() - journal.firm_head(),
                    has_lane(lane) ? tried_in(lane) : 0,
                    journal.chain().newest.first_seq,
                    is_on_trust(journal)};
  }

 private:
  void set_up(bool frees_on_puback) {
    const std::vector<LanePlan>& plans = scenario_.device.lanes;
    for (size_t i = 1; i < plans.size() - (hardware_.is_rolled_back ? 1 : 0); ++i)
      others_.emplace_back(options_of(plans[i]));
    for (size_t i = 1; i <= others_.size(); ++i) {
      const size_t lane = hardware_.is_updated ? others_.size() + 1 - i : i;
      node_.add(others_[lane - 1], plans[lane].sectors);
    }
    if (frees_on_puback || scenario_.device.wire == Wire::plain_puback) node_.free_on_puback(radio_);
    if (scenario_.device.wire == Wire::plain_echo) node_.free_on_echo();
    dropped_ = &larder::detail::Insight::dropped_journal(node_);
  }

  [[nodiscard]] const Journal& journal_of(size_t lane) const {
    return lane == 0 ? node_.journal() : has_lane(lane) ? others_[lane - 1].journal() : *dropped_;
  }

  [[nodiscard]] uint32_t tried_in(size_t lane) const {
    const LaneBase& base = lane == 0 ? node_ : others_[lane - 1];
    return base.lane_parts().obstacle().top();
  }

  // The sectors that it has when the firmware has all its lanes.
  [[nodiscard]] uint32_t share_of(size_t lane) const {
    const std::vector<LanePlan>& plans = scenario_.device.lanes;
    if (lane != 0) return plans[lane].sectors;
    return node_.journal().chain().quota - (has_lane(plans.size() - 1) ? 0 : plans.back().sectors);
  }

  // Only a rollback lets the main lane outgrow its share. To ask takes a search of the flash.
  [[nodiscard]] uint32_t room_of(size_t lane) const {
    if (lane == 0 || scenario_.device.rollbacks.every_ms == 0) return share_of(lane);
    const larder::detail::Chain& main = journal_of(0).chain();
    const uint32_t held = larder::detail::oldest_needed(main).sectors_held + (main.has_unused_top() ? 1 : 0);
    return share_of(lane) - std::min(share_of(lane), held - std::min(held, share_of(0)));
  }

  // A node whose tick restarts has only its firmware's word for how long it has slept.
  [[nodiscard]] uint32_t period_s() const {
    const int64_t ms = scenario_.device.tick_restarts ? between_wakes_ms_ : scenario_.device.lanes[0].every_ms;
    return static_cast<uint32_t>(std::min<int64_t>(ms / 1000, 86400));
  }

  void start_wake() {
    WakePlan plan;
    plan.period_s = period_s();
    plan.budget_ms = static_cast<uint32_t>(awake_ms_);
    is_wake_over_ = !wake_.emplace(node_, hardware_.carry, plan).is_due();
  }

  const Scenario& scenario_;
  Hardware& hardware_;
  int64_t awake_ms_;
  int64_t between_wakes_ms_;
  std::string plain_topic_ = PlainConsumer::topic_of(hardware_.name);
  std::string history_topic_ = PlainConsumer::history_topic_of(hardware_.name);
  Radio radio_;
  std::vector<char> buffer_;
  std::deque<Lane<Weather, Soil, Remote>> others_;
  Node<Weather, Soil, Remote> node_;
  const Journal* dropped_ = nullptr;
  std::optional<Wake> wake_;
  bool is_wake_over_ = false;
};

}  // namespace

std::unique_ptr<Firmware> node_firmware(Build& build, bool frees_on_puback) {
  return std::visit(
      [&](auto& flash) -> std::unique_ptr<Firmware> {
        return std::make_unique<NodeFirmware>(build, flash, frees_on_puback);
      },
      build.hardware.chip);
}

}  // namespace larder::sim
