// Sees steps of the receiver's own clock against one that is never set. Once a new setting has outlasted all others,
// the points that were given by those can be put right.
#pragma once

#include <array>
#include <cstdlib>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "evidence.hpp"

namespace larder::server {

class OwnClock {
 public:
  // Both clocks, read together.
  void watch(UnixMs now, std::int64_t steady_ms) {
    const std::int64_t offset_ms = now - steady_ms;
    if (settings_.empty() || !is_same(settings_.back().offset_ms, offset_ms)) {
      if (!settings_.empty()) settings_.back().until = steady_ms + settings_.back().offset_ms;
      if (settings_.size() == most_settings) settings_.pop_front();
      settings_.push_back({offset_ms, now});
    }
    settings_.back().until = now;
    const bool has_won = std::all_of(settings_.begin(), settings_.end(), [&](const Setting& other) {
      return is_same(other.offset_ms, offset_ms) || lasted_ms(other.offset_ms) < lasted_ms(offset_ms);
    });
    for (Setting& setting : settings_) {
      const std::int64_t correction_ms =
          is_same(setting.offset_ms, offset_ms) ? 0 : settings_.back().offset_ms - setting.offset_ms;
      if (!has_won || is_same(setting.correction_ms, correction_ms)) continue;
      setting.correction_ms = correction_ms;
      for (const auto& [key, stamps] : setting.stamps) due_.insert(key);
    }
  }

  // The device has been told that it is `now`.
  void note_answer(const std::string& device, UnixMs now) {
    if (settings_.empty() || (answers_.size() == most_clocks && answers_.count(device) == 0)) return;
    Answers& answers = answers_[device];
    if (answers.back() == now) return;
    std::rotate(answers.begin(), answers.begin() + 1, answers.end());
    answers.back() = now;
  }

  // For each point of a batch, with its arrival. Two settings may have shown the same time, and then the later one
  // counts.
  void note(const ClockKey& key, const Point& point) {
    const auto setting = std::find_if(settings_.rbegin(), settings_.rend(),
                                      [&point](const Setting& each) { return each.showed(point); });
    if (setting == settings_.rend() || (setting->stamps.size() == most_clocks && setting->stamps.count(key) == 0))
      return;
    Stamps& stamps = setting->stamps.try_emplace(key, Stamps{point.stamp}).first->second;
    if (point.source == Source::receiver) {
      if (point.stamp <= stamps.last_answer) return;
      stamps.last_answer = point.stamp;
      const auto answers = answers_.find(key.device);
      stamps.hears_others |=
          answers == answers_.end() || std::count(answers->second.begin(), answers->second.end(), point.unix_ms) == 0;
    }
    stamps.first = std::min(stamps.first, point.stamp);
    stamps.last = std::max(stamps.last, point.stamp);
    if (setting->correction_ms != 0) due_.insert(key);
  }

  // A clock whose points have to be corrected, or null.
  [[nodiscard]] const ClockKey* next_due() const { return due_.empty() ? nullptr : &*due_.begin(); }
  void done(const ClockKey& key) { due_.erase(key); }

  // The newest of its points that this concerns.
  [[nodiscard]] Stamp last_stamp(const ClockKey& key) const {
    Stamp last = 0;
    for (const Setting& setting : settings_) {
      const auto found = setting.stamps.find(key);
      if (found != setting.stamps.end() && &setting != &settings_.back()) last = std::max(last, found->second.last);
    }
    return last;
  }

  // True if that changes the point.
  bool correct(const ClockKey& key, Point& point) const {
    for (auto setting = settings_.rbegin(); setting != settings_.rend(); ++setting) {
      const auto found = setting->stamps.find(key);
      if (found == setting->stamps.end() || !setting->showed(point) || !found->second.has(point.stamp)) continue;
      // The clock may have drifted into its error, by 100 ppm at most.
      point.doubt_ms = std::min(std::abs(setting->correction_ms), (setting->until - point.unix_ms) / 10'000);
      return std::exchange(point.correction_ms, setting->correction_ms) != setting->correction_ms;
    }
    return false;
  }

 private:
  static constexpr std::size_t most_settings = 16;
  static constexpr std::size_t most_clocks = 100'000;

  using Answers = std::array<UnixMs, 8>;  // the last few

  // Of the points that one setting gave one clock.
  struct Stamps {
    Stamp first = 0;
    Stamp last = 0;
    Stamp last_answer = 0;
    bool hears_others = false;  // another receiver gave it points too, and nothing tells those from ours

    [[nodiscard]] bool has(Stamp stamp) const { return !hears_others && stamp >= first && stamp <= last; }
  };

  struct Setting {
    std::int64_t offset_ms;
    UnixMs from;
    UnixMs until = 0;
    std::int64_t correction_ms = 0;
    std::map<ClockKey, Stamps> stamps{};

    [[nodiscard]] bool showed(const Point& point) const {
      return point.is_by_our_clock() && point.unix_ms >= from && point.unix_ms <= until;
    }
  };

  static bool is_same(std::int64_t a_ms, std::int64_t b_ms) { return std::abs(a_ms - b_ms) < 2000; }

  [[nodiscard]] std::int64_t lasted_ms(std::int64_t offset_ms) const {
    std::int64_t total_ms = 0;
    for (const Setting& setting : settings_)
      total_ms += is_same(setting.offset_ms, offset_ms) ? setting.until - setting.from : 0;
    return total_ms;
  }

  std::deque<Setting> settings_;
  std::map<std::string, Answers> answers_;  // by device
  std::set<ClockKey> due_;
};

}  // namespace larder::server
