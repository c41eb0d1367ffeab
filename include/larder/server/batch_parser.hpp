// Reads a batch. A fault in the envelope refuses the message; a fault in a record rejects that record alone.
#pragma once

#include <cmath>

#include "batch.hpp"
#include "child_name.hpp"
#include "envelope.hpp"
#include "text.hpp"
#include "topics.hpp"
#include "values.hpp"

namespace larder::server {

// Records in one batch whose seq it has had already. Each costs a comparison with a reading that may be large.
inline constexpr std::size_t max_repeats = 100;
// Records in one batch whose seq cannot be read. Two bytes make one, and each costs a row.
inline constexpr std::size_t max_unnumbered = 1000;
// Each range of losses costs the store its own statements, while other devices wait.
inline constexpr std::size_t max_loss_ranges = 1000;

namespace detail {

class BatchParser {
 public:
  explicit BatchParser(UnixMs now) : now_(now) {}

  Batch parse(const Topic& topic, std::string_view message) && {
    const auto [v, stream, first, last, head, token, records, lost, clock, points, refused, child_key] =
        envelope_fields(message, "v", "stream", "first", "last", "head", "token", "records", "lost", "clock", "points",
                        "refused", "child_key");
    if (v != "1") throw Malformed("v must be 1");
    batch_.key = {std::string(topic.device), std::string(topic.lane), string_in(stream).value_or("")};
    if (!is_name(batch_.key.stream)) throw Malformed("stream must be 1 to 64 characters of A-Z a-z 0-9 _ . : -");
    batch_.range = {seq_field("first", first, 1), seq_field("last", last, 0)};
    if (batch_.range.last < batch_.range.first - 1) throw Malformed("last is before first");
    batch_.head = std::max(batch_.range.last, absent(head) ? 0 : seq_field("head", head, 0));
    batch_.token_json = token_json(token);
    batch_.clock = clock_in(clock);
    if (batch_.clock) add_points(points, *batch_.clock);
    last_stamp_ = batch_.clock ? batch_.clock->sent : 0;
    batch_.refusal = refusal_in(refused);
    batch_.child_key = string_in(child_key).value_or("");
    // As with `refused`, another form is skipped like an unknown key.
    if (!is_child_key(batch_.child_key)) batch_.child_key.clear();

    if (!absent(records) && !for_each_element(records, [this](std::string_view text) { add_record(text); })) {
      throw Malformed("records is not an array");
    }
    if (!absent(lost) && !for_each_element(lost, [this](std::string_view text) { add_loss(text); })) {
      throw Malformed("lost is not an array");
    }
    account_for_range();
    order_readings();
    trim_losses();
    return std::move(batch_);
  }

 private:
  static bool absent(std::string_view slice) { return slice.empty() || slice == "null"; }

  static Seq seq_field(const char* name, std::string_view slice, Seq least) {
    const Seq seq = parse_as<Seq>(slice).value_or(-1);
    if (seq >= least && seq <= max_seq) return seq;
    throw Malformed(name + (" must be an integer from " + std::to_string(least) + " to " + std::to_string(max_seq)));
  }

  void cover(Range range) {
    if (range.size() == 0 || range.first < batch_.range.first || range.last > batch_.range.last) {
      throw Malformed("a record or a loss is not within first..last");
    }
    covered_.push_back(range);
  }

  void add_record(std::string_view text) {
    const auto fields = fields_in(text, "seq", "ts", "time", "device_ts", "values", "at", "points");
    const std::optional<Seq> seq = fields ? parse_as<Seq>((*fields)[0]) : std::nullopt;
    // A record that cannot be read may have had a stamp, so the distances after it say nothing.
    if (!fields || !(*fields)[5].empty()) last_stamp_ = fields ? stamp_in((*fields)[5], last_stamp_) : 0;
    if (!seq && unnumbered_.size() == max_unnumbered) throw Malformed("too many records have no seq");
    if (!seq) return unnumbered_.push_back(text);
    if (*seq < 1 || *seq > max_seq) throw Malformed("a record's seq is not within first..last");
    cover({*seq, *seq});

    const auto [unused, ts, time, device_ts, values, at, points] = *fields;
    if (batch_.clock) add_points(points, *batch_.clock);
    if (!absent(ts) && !number_in(ts)) return reject(*seq, "ts is not a number or null", text);
    if (const std::string_view problem = values_problem(values); !problem.empty()) return reject(*seq, problem, text);
    batch_.readings.push_back({*seq, now_, TimeQuality::received, now_, std::string(values)});
    Reading& reading = batch_.readings.back();
    reading.stamp = batch_.clock && !at.empty() ? last_stamp_ : 0;
    reading.stamp_is_guess = reading.stamp != 0 && time == R"("guess")";
    if (reading.stamp == 0) apply_device_time(reading, time_in(ts), time, time_in(device_ts));
  }

  // Nothing unless it is a number that fits 64 bits. 1.7672256e12 is one.
  static std::optional<UnixMs> time_in(std::string_view slice) {
    if (!number_in(slice)) return std::nullopt;
    if (const auto whole = parse_as<UnixMs>(slice)) return whole;
    const auto real = parse_as<double>(slice);
    if (!real || std::abs(*real) >= 0x1p63) return std::nullopt;
    return static_cast<UnixMs>(*real);
  }

  void apply_device_time(Reading& reading, std::optional<UnixMs> ts, std::string_view time,
                         std::optional<UnixMs> device_ts) const {
    const bool is_synced = absent(time) || string_in(time) == "synced";
    if (ts && *ts >= earliest_ts && *ts <= now_ + (is_synced ? synced_within_ms : max_ts_lead_ms)) {
      reading.ts = *ts;
      reading.time_quality = is_synced ? TimeQuality::synced : TimeQuality::estimated;
    }
    reading.revises = string_in(time) == "revised";
    const std::optional<UnixMs> given = device_ts ? device_ts : ts;
    if (given != reading.ts) reading.device_ts = given;
  }

  void reject(Seq seq, std::string_view problem, std::string_view text) {
    batch_.rejections.push_back({seq, now_, std::string(problem), storable_text(text)});
  }

  void add_loss(std::string_view text) {
    if (batch_.lost.size() == max_loss_ranges) throw Malformed("lost has over 1,000 ranges");
    const auto fields = fields_in(text, "first", "last", "why");
    if (!fields) throw Malformed("an entry of lost is not an object");
    const auto [first, last, why] = *fields;
    Span loss{{seq_field("a loss's first", first, 1), seq_field("a loss's last", last, 1)},
              string_in(why).value_or("")};
    // `abandoned` is the receiver's own guess, which it may take back. A device's word is final.
    if (!is_name(loss.reason) || loss.reason == reason_abandoned) loss.reason = "unspecified";
    cover(loss.range);
    batch_.lost.push_back(std::move(loss));
  }

  // The key was free for any use before it had this meaning, so another form is skipped like an unknown key.
  [[nodiscard]] std::optional<Refusal> refusal_in(std::string_view slice) const {
    const auto fields = fields_in(slice, "after", "until", "count", "why", "id");
    if (!fields) return std::nullopt;
    const auto [after, until, count, why, id] = *fields;
    const Refusal refusal{parse_as<Seq>(after).value_or(-1),
                          string_in(why).value_or(""),
                          parse_as<Seq>(until).value_or(-1),
                          parse_as<std::uint32_t>(count).value_or(0),
                          now_,
                          parse_as<std::uint32_t>(id).value_or(0)};
    const bool is_sound = refusal.after_seq >= 0 && refusal.until_seq >= refusal.after_seq &&
                          refusal.until_seq <= max_seq && refusal.count != 0 && is_name(refusal.cause);
    return is_sound ? std::optional(refusal) : std::nullopt;
  }

  // A receipt frees the whole range, so a seq that the batch is silent about must prevent it. Records whose seq
  // cannot be read stand for the seqs left over, if there are exactly as many.
  void account_for_range() {
    covered_.push_back({batch_.range.last + 1, batch_.range.last + 1});
    std::sort(covered_.begin(), covered_.end(), [](Range a, Range b) { return a.first < b.first; });
    auto record = unnumbered_.begin();
    Seq next = batch_.range.first;
    for (const Range range : covered_) {
      for (; next < range.first; ++next) {
        if (record == unnumbered_.end()) {
          throw Malformed("seq " + std::to_string(next) + " is in neither records nor lost");
        }
        reject(next, "seq cannot be read", *record++);
      }
      next = std::max(next, range.last + 1);
    }
    if (record != unnumbered_.end()) throw Malformed("a record has no seq");
  }

  void order_readings() {
    std::vector<Reading> all = std::exchange(batch_.readings, {});
    std::stable_sort(all.begin(), all.end(), [](const Reading& a, const Reading& b) { return a.seq < b.seq; });
    for (Reading& reading : all) {
      const bool repeat = !batch_.readings.empty() && batch_.readings.back().seq == reading.seq;
      (repeat ? batch_.repeats : batch_.readings).push_back(std::move(reading));
    }
    if (batch_.repeats.size() > max_repeats) throw Malformed("too many records repeat a seq");
  }

  // Each loss walks the spans that it covers, so overlapping ones could cost the square of their number.
  void trim_losses() {
    std::stable_sort(batch_.lost.begin(), batch_.lost.end(),
                     [](const Span& a, const Span& b) { return a.range.first < b.range.first; });
    Seq next = batch_.range.first;
    for (Span& loss : batch_.lost) {
      loss.range.first = std::max(loss.range.first, next);
      next = std::max(next, loss.range.last + 1);
    }
  }

  UnixMs now_;
  Stamp last_stamp_ = 0;  // of the records so far, or else of the sending
  Batch batch_;
  std::vector<Range> covered_;
  std::vector<std::string_view> unnumbered_;
};

}  // namespace detail

// `topic` is a data topic, and `now` the time of arrival. Throws Malformed.
inline Batch parse_batch(const Topic& topic, std::string_view message, UnixMs now) {
  return detail::BatchParser(now).parse(topic, message);
}

}  // namespace larder::server
