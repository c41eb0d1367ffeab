// Learns from a node itself what its firmware has appended, and when, so that the firmware need not say.
#pragma once

#include "../insight.hpp"
#include "device.hpp"

namespace larder::sim {

class Harvest {
 public:
  Harvest(World& world, Hardware& hardware, std::deque<Checker>& checkers)
      : world_(world), hardware_(hardware), checkers_(checkers) {}

  // Null once it is gone.
  void follow(NodeBase* node) {
    node_ = node;
    has_seen_clock_ = false;
    for (auto& [name, lane] : lanes_) lane.is_mounted = false;
  }

  [[nodiscard]] NodeBase* node() const { return node_; }

  // Call before time moves, before each flash operation, and when power has failed.
  void look() {
    if (node_ == nullptr) return;
    const Stamp now = node_->clock().now();
    if (now != 0) note_time_of(now);
    if (!hardware_.flash().has_power()) return;
    for (const Parts& parts : Insight::lanes(*node_)) {
      if (parts.store.is_started() && parts.store.journal().is_open()) look_at(parts);
    }
  }

  // The firmware goes on taking readings, and the run has to end.
  void demand_no_more() {
    is_healed_ = true;
    for (Checker& checker : checkers_) checker.demand_no_more();
  }

 private:
  using Insight = larder::detail::Insight;
  using Parts = larder::detail::LaneParts;

  struct Followed {
    Checker& checker;
    std::string topic = {};  // these two for plain messages
    std::string history_topic = {};
    bool is_mounted = false;        // in this boot
    std::set<uint32_t> spent = {};  // seqs of appends that a cut ended. Each boot may read them differently
  };

  // A boot that stored nothing leaves its stamps to the next.
  void note_time_of(Stamp now) {
    if (!std::exchange(has_seen_clock_, true)) {
      true_ms_.erase(true_ms_.lower_bound(now), true_ms_.end());
      hardware_.witness.forget_from(now);
    }
    if (true_ms_.emplace(now, world_.timeline.unix_ms()).second) hardware_.witness.on_stamp(now);
  }

  void look_at(const Parts& parts) {
    const Journal& journal = parts.store.journal();
    Followed& lane = followed(parts);
    const uint32_t known = lane.checker.view().head;
    const larder::detail::Sector& newest = journal.chain().newest;
    lane.checker.observe({journal.stream(), journal.head(), journal.delivered(), 0, newest.ordinal, newest.place, 0, 0,
                          newest.first_seq, is_on_trust(journal)});
    lane.checker.before_append();
    const bool was_mounted = std::exchange(lane.is_mounted, true);
    for (uint32_t seq = known + 1; seq <= journal.head(); ++seq) {
      const std::optional<Truth> truth = was_mounted ? read(parts, seq) : std::nullopt;
      if (!truth) {
        lane.spent.insert(seq);
        continue;
      }
      world_.note(hardware_.name, "appends {} to {}, as seq {}", truth->values, parts.store.options().name, seq);
      lane.checker.on_accepted(seq, *truth);
    }
    if (was_mounted) return;
    for (const uint32_t seq : lane.spent) {
      if (const std::optional<Truth> truth = read(parts, seq)) lane.checker.on_found(seq, *truth);
    }
  }

  Followed& followed(const Parts& parts) {
    const LaneOptions& options = parts.store.options();
    const LanePlan plan = {options.name, 0, 0, options.max_age_s, options.priority, options.drop_oldest};
    auto found = lanes_.find(plan.name);
    if (found == lanes_.end()) found = lanes_.emplace(plan.name, add(plan, options)).first;
    found->second.checker.allow(plan);
    return found->second;
  }

  Followed add(const LanePlan& plan, const LaneOptions& options) {
    const larder::detail::Uplink& uplink = Insight::uplink(*node_);
    const Config& config = uplink.config();
    const bool is_plain = !uplink.speaks_larder();
    if (is_plain && (!config.encoder.is_plain || config.encoder.keys.seq == nullptr))
      throw std::invalid_argument("the fuzz test reads Larder's own wires, and plain messages that have a seq");
    if (!is_plain && config.prefix != world_.scenario.receivers.at(0).options.prefix)
      throw std::invalid_argument(words("set the fuzz test's prefix to the firmware's, which is {}", config.prefix));
    Checker& checker =
        checkers_.emplace_back(config.device, plan,
                               Setting{world_.timeline, hardware_.witness, world_.scenario.receivers.size(), SIZE_MAX,
                                       !is_plain, is_plain, false, false},
                               world_.result);
    if (is_healed_) checker.demand_no_more();
    if (!is_plain) return {checker};
    read_plain(config.encoder);
    return {checker, text_of(larder::detail::state_topic(uplink, options)),
            text_of(larder::detail::history_topic(uplink, options))};
  }

  static std::string text_of(const larder::detail::PlainTopic& topic) {
    return topic.level == nullptr ? topic.base : words("{}/{}", topic.base, topic.level);
  }

  // What is on other topics is the firmware's own affair.
  void read_plain(const Encoder& encoder) {
    world_.read_plain = [this, keys = encoder.keys](std::string_view topic,
                                                    std::string_view payload) -> std::optional<PlainConsumer::Plain> {
      std::optional<PlainConsumer::Plain> plain = PlainConsumer::read_payload(keys, payload);
      for (const auto& [name, lane] : lanes_) {
        const bool is_history = topic == lane.history_topic && topic != lane.topic;
        if (!plain || (topic != lane.topic && !is_history)) continue;
        plain->key = lane.checker.key();
        plain->is_history = is_history;
        return plain;
      }
      return std::nullopt;
    };
  }

  std::optional<Truth> read(const Parts& parts, uint32_t seq) {
    JournalItem item;
    if (!JournalReader(parts.store.journal(), seq).next(item, stored_.data(), stored_.size()) || item.gap != Gap::none)
      return std::nullopt;
    std::string values(larder::detail::json_size_of(item.reading, parts.store.decoder()), ' ');
    JsonWriter json(values.data(), values.size());
    larder::detail::write_values(item.reading, parts.store.decoder(), json);
    return Truth{true_ms_of(item.reading.stamp), values};
  }

  // A time that the firmware gave is taken to be true. stamp_at() gives stamps between those that were seen.
  [[nodiscard]] int64_t true_ms_of(Stamp stamp) const {
    const auto after = true_ms_.lower_bound(stamp);
    if (epoch_of(stamp) == 0 || after == true_ms_.end()) return larder::detail::ms_of(stamp);
    if (after == true_ms_.begin() || epoch_of(std::prev(after)->first) != epoch_of(stamp))
      return after->second - static_cast<int64_t>(after->first - stamp);
    const auto& [before, before_ms] = *std::prev(after);
    return before_ms + (after->second - before_ms) * static_cast<int64_t>(stamp - before) /
                           static_cast<int64_t>(after->first - before);
  }

  World& world_;
  Hardware& hardware_;
  std::deque<Checker>& checkers_;
  std::vector<char> stored_ = std::vector<char>(size_t{hardware_.flash().geometry().sector_size} + 4096);
  NodeBase* node_ = nullptr;
  std::map<std::string, Followed> lanes_;
  std::map<Stamp, int64_t> true_ms_;
  bool has_seen_clock_ = false;  // in this boot
  bool is_healed_ = false;
};

}  // namespace larder::sim
