// Decides which sync points to believe.
//
// Points that the tick can reconcile with each other form a line, and the latest of the trusted line dates readings.
// A point off that line has two explanations that look alike: its source is wrong, or the tick has stopped. So it is a
// suspect. It gives estimates, and becomes trusted only when the other source agrees, or after a day.
#pragma once

#include "dating.hpp"

namespace larder {

enum class TimeSource : uint8_t { own = 1, receiver = 2 };

namespace detail {

// What has to be kept of the arbiter's findings, beside its two points. Times are whole seconds of a stamp.
struct Standing {
  uint8_t sources;            // the TimeSources that have agreed with the trusted line, as bits
  TimeSource suspect_source;  // if there is a suspect
  bool is_lone_point;         // no other point has agreed with the trusted one
  bool may_have_stopped;      // a suspect that was a jump forward has given way to another suspect
  uint32_t suspect_since_s;
  uint32_t contested_until_s;  // 0 unless the line has been contradicted, and nothing shows who is right

  bool has(TimeSource source) const { return (sources & static_cast<uint8_t>(source)) != 0; }
  bool has_both() const { return has(TimeSource::own) && has(TimeSource::receiver); }
  void add(TimeSource source) { sources = static_cast<uint8_t>(sources | static_cast<uint8_t>(source)); }
};

inline uint32_t seconds_of(Stamp stamp) { return static_cast<uint32_t>(stamp >> 10); }  // near enough

// Plain data, so it can be kept through deep sleep.
class Arbiter {
 public:
  // `revised_from` is a stamp from which on readings may have been sent with times that have now changed, or 0.
  struct Verdict {
    bool starts_line;
    bool extends_line;
    Stamp revised_from;
  };

  Arbiter() = default;
  Arbiter(const SyncPoint& its_trusted, const SyncPoint& its_suspect, const Standing& its_standing)
      : trusted_(its_trusted), suspect_(its_suspect), standing_(its_standing) {}

  SyncPoint& trusted() { return trusted_; }
  const SyncPoint& trusted() const { return trusted_; }
  const SyncPoint& suspect() const { return suspect_; }  // its stamp is 0 if there is none
  const Standing& standing() const { return standing_; }
  const SyncPoint& latest() const { return has_suspect() ? suspect_ : trusted_; }

  bool has_suspect() const { return suspect_.stamp != 0; }
  [[gnu::noinline]] bool has_line_at(Stamp stamp) const {
    return trusted_.shares_epoch(stamp) && !trusted_.is_unchecked();
  }

  // The latest point that the receiver could not better by being asked. It can settle a suspect of our own source.
  const SyncPoint& latest_settled() const { return has_suspect(TimeSource::receiver) ? suspect_ : trusted_; }

  // Nothing shows which source is right, so no time is proven.
  bool is_contested() const { return standing_.contested_until_s != 0; }

  // Our own source has contradicted itself, and the receiver has yet to say which side it is on.
  bool awaits_receiver() const { return is_contested() && !standing_.has(TimeSource::receiver); }

  // How far the node's own source was last found ahead of the trusted line, while that is contested.
  int64_t own_lead_ms() const { return is_contested() ? int64_t{own_lead_s_} * 1000 : 0; }

  // A source has been off the trusted line more than once in a row.
  bool do_sources_disagree() const { return is_contested() || own_dissents_ > 1 || receiver_dissents_ > 1; }

  // A point from a clock that nothing has checked. It stands in until the epoch has a checked one. After that it can
  // only take the side of a suspect.
  void suggest(const SyncPoint& point) {
    const auto fits = [&point](const SyncPoint& known) {
      return known.miss_ms(point.stamp, point.unix_ms) <= synced_within_ms;
    };
    if (!has_line_at(point.stamp)) {
      trusted_ = point;
      suspect_.stamp = 0;
    } else if (has_suspect() && fits(suspect_) && !fits(trusted_)) {
      start_line(suspect_, standing_.suspect_source, 0);
    }
  }

  // `point` must be no older than latest().
  Verdict hear(const SyncPoint& point, TimeSource source) {
    if (is_contested() && is_before(standing_.contested_until_s, seconds_of(point.stamp)))
      standing_.contested_until_s = 0;
    if (!has_line_at(point.stamp)) return start_line(point, source, 0);
    const bool fits_line = trusted_.agrees_with(point);
    const bool fits_suspect = has_suspect() && suspect_.agrees_with(point);
    if (fits_line && fits_suspect && point.error_ms >= synced_within_ms) return Verdict();  // too vague to choose
    const int64_t suspect_miss_ms = suspect_.miss_ms(point.stamp, point.unix_ms);
    const int64_t line_miss_ms = trusted_.miss_ms(point.stamp, point.unix_ms);
    if (fits_suspect && (!fits_line || suspect_miss_ms < line_miss_ms)) return extend_suspect(point, source);
    // The longer the line goes without a point, the more fits it, be that a second stop of the tick or a wrong source.
    // So a point ends a doubt only if it is far nearer the line, and after several suspects only if the line is narrow.
    const bool is_line_vague = standing_.may_have_stopped && trusted_.reach_ms(point.stamp) > synced_within_ms;
    const bool stays_in_doubt = has_suspect() && (suspect_miss_ms < 3 * line_miss_ms || is_line_vague);
    return fits_line && !stays_in_doubt ? extend_line(point, source) : raise_suspect(point, source);
  }

 private:
  static constexpr uint32_t probation_s = 86400;

  bool has_suspect(TimeSource source) const { return has_suspect() && standing_.suspect_source == source; }
  uint8_t& dissents(TimeSource source) { return source == TimeSource::own ? own_dissents_ : receiver_dissents_; }

  // A slow answer that fits what is known adds nothing to it.
  static bool adds_to(const SyncPoint& known, const SyncPoint& point) {
    return known.reach_ms(point.stamp) >= point.error_ms;
  }

  void note_agreement(TimeSource source) {
    standing_.add(source);
    dissents(source) = 0;
    if (standing_.has_both()) standing_.contested_until_s = 0;
  }

  void contest(Stamp stamp, int64_t own_lead) {
    standing_.contested_until_s = (seconds_of(stamp) + probation_s) | 1;
    own_lead_s_ = static_cast<int32_t>(own_lead / 1000);
  }

  void note_dissent(const SyncPoint& point, TimeSource source) {
    if (dissents(source) < 2) ++dissents(source);
    if (source == TimeSource::own && own_dissents_ > 1 && !standing_.has(source)) {
      contest(point.stamp, point.unix_ms - trusted_.project(point.stamp));
    }
  }

  [[gnu::noinline]] Verdict start_line(const SyncPoint& point, TimeSource source, Stamp revised_from) {
    trusted_ = point;
    suspect_.stamp = 0;
    standing_.sources = 0;
    standing_.is_lone_point = true;
    note_agreement(source);
    return Verdict{true, false, revised_from};
  }

  // If there was a suspect, the readings that it dated now lie between two good points.
  Verdict extend_line(const SyncPoint& point, TimeSource source) {
    const Verdict verdict = {false, has_suspect() || adds_to(trusted_, point), has_suspect() ? trusted_.stamp : 0};
    if (verdict.extends_line) trusted_ = point;
    standing_.is_lone_point = false;
    suspect_.stamp = 0;
    note_agreement(source);
    return verdict;
  }

  Verdict extend_suspect(const SyncPoint& point, TimeSource source) {
    const TimeSource first_source = standing_.suspect_source;
    if (source != first_source) {
      const Verdict verdict = start_line(point, source, first_source == TimeSource::own ? trusted_.stamp : 0);
      note_agreement(first_source);
      return verdict;
    }
    // A first fix may be bad. If no point has ever agreed with it, it gives way to two that agree with each other. But
    // those may be the bad ones, so they prove nothing yet.
    if (standing_.is_lone_point && !standing_.has(TimeSource::receiver)) {
      contest(point.stamp, 0);
      return start_line(point, source, trusted_.stamp);
    }
    if (seconds_of(point.stamp) - standing_.suspect_since_s >= probation_s) return start_line(point, source, 0);
    // Our own source has said it twice, so what was sent since the last trusted point is now in doubt.
    const bool is_second_word = seconds_of(suspect_.stamp) == standing_.suspect_since_s;
    note_dissent(point, source);
    if (adds_to(suspect_, point)) suspect_ = point;
    return Verdict{false, false, source == TimeSource::own && is_second_word ? trusted_.stamp : 0};
  }

  Verdict raise_suspect(const SyncPoint& point, TimeSource source) {
    // Our own source has never been checked, and now fails its first check. The receiver's time goes first, as it is
    // the database's, but all that was dated in this epoch is in doubt.
    if (source == TimeSource::receiver && !standing_.has(source)) {
      contest(point.stamp, trusted_.project(point.stamp) - point.unix_ms);
      return start_line(point, source, start_of_epoch(point.stamp));
    }
    // A suspect of our own source changes nothing that was sent, until another point agrees with it.
    const Verdict verdict = {false, false, source == TimeSource::receiver ? latest_settled().stamp : 0};
    note_dissent(point, source);
    standing_.may_have_stopped = has_suspect() && (standing_.may_have_stopped || !trusted_.is_ahead_of(suspect_));
    suspect_ = point;
    standing_.suspect_source = source;
    standing_.suspect_since_s = seconds_of(point.stamp);
    return verdict;
  }

  SyncPoint trusted_ = SyncPoint();
  SyncPoint suspect_ = SyncPoint();
  Standing standing_ = Standing();
  int32_t own_lead_s_ = 0;
  uint8_t own_dissents_ = 0;  // points in a row that were off the trusted line, up to 2
  uint8_t receiver_dissents_ = 0;
};

}  // namespace detail
}  // namespace larder
