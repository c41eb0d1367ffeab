#include "redate/redate.hpp"

#include <fmt/core.h>

#include <larder/server/batch.hpp>
#include <larder/server/dating/upkeep.hpp>
#include <set>

#include "common/failure.hpp"
#include "export/selection.hpp"
#include "export/times.hpp"
#include "status/wording.hpp"
#include "store/open_store.hpp"
#include "store/snapshot.hpp"
#include "store/turns.hpp"

namespace larder::cli {
namespace {

// What an operator knows of a source.
class Mark {
 public:
  Mark(const RedateOptions& options, server::UnixMs now) : source_(options.wrong) {
    if (source_.empty()) return;
    from_ = parse_time("--from", options.from, now);
    to_ = parse_time("--to", options.to, now);
    if (from_ >= to_) throw Failure(EX_USAGE, "--from must be earlier than --to, which is not included");
    if (!options.ahead.empty()) correction_ms_ = -amount_in("--ahead", options.ahead);
    if (!options.behind.empty()) correction_ms_ = amount_in("--behind", options.behind);
    if (correction_ms_ &&
        (to_ + *correction_ms_ < server::earliest_ts || from_ + *correction_ms_ > now + server::day_ms))
      throw Failure(EX_USAGE, "that amount would put the period before 2000, or in the future");
  }

  // True if it concerns the point.
  bool apply_to(server::Point& point) const {
    const bool is_its_source = source_ == (point.is_by_our_clock() ? "receiver" : "device");
    if (!is_its_source || point.stamp == 0 || point.unix_ms < from_ || point.unix_ms >= to_) return false;
    point.is_void = !correction_ms_;
    point.correction_ms = correction_ms_.value_or(0);
    point.doubt_ms = 0;
    return true;
  }

 private:
  static std::int64_t amount_in(std::string_view option, const std::string& text) {
    return text == "0" ? 0 : parse_age(option, text);
  }

  std::string source_;
  server::UnixMs from_ = 0;
  server::UnixMs to_ = 0;
  std::optional<std::int64_t> correction_ms_;
};

using ClockPlace = std::pair<server::ClockKey, Stamp>;

// Enough of each clock's pages that the windows around them cover all.
std::vector<ClockPlace> places_to_visit(const RedateOptions& options) {
  Snapshot snapshot(options.db);
  snapshot.require_upgraded("redate");
  require_known_devices(snapshot, options.devices);
  std::vector<ClockPlace> places;
  size_t pages = 0;
  snapshot.query("SELECT device, clock, from_stamp FROM clock_pages ORDER BY device, clock, from_stamp", {},
                 [&](const sql::Row& row) {
                   const ClockPlace place = rows::clock_place_in(row);
                   const auto& wanted = options.devices;
                   if (!wanted.empty() && std::find(wanted.begin(), wanted.end(), place.first.device) == wanted.end())
                     return;
                   if (places.empty() || places.back().first < place.first || place.first < places.back().first)
                     pages = 0;
                   if (pages++ % server::dating::Window::far_pages == 0) places.push_back(place);
                 });
  return places;
}

class Redating {
 public:
  Redating(SqlStore& store, std::vector<ClockPlace> places, Mark mark)
      : store_(store), places_(std::move(places)), mark_(std::move(mark)) {}

  // Every point is marked before any reading is dated, so that none gets a time that is half right. False once all is
  // done.
  bool take_turn(std::chrono::milliseconds length) {
    const auto end = std::chrono::steady_clock::now() + length;
    while (std::chrono::steady_clock::now() < end) {
      if (next_ < places_.size()) {
        mark_some(end);
        continue;
      }
      server::OwnClock unwatched;
      const server::Upkept done = server::keep_up(store_, unwatched);
      if (done.device.empty()) return false;
      redated_ += static_cast<std::int64_t>(done.redated);
      if (done.redated != 0) changed_.insert(done.device);
    }
    return true;
  }

  // A receiver looks at each stale page, and then at its device's `latest`.
  void tell_receivers() {
    for (const std::string& device : changed_) {
      server::Transaction transaction(store_);
      store_.hold_device(device);
      store_.session().run(
          "UPDATE clock_pages SET is_stale = 1 WHERE device = ?1 AND "
          "from_stamp = (SELECT max(from_stamp) FROM clock_pages WHERE device = ?1)",
          {device});
      transaction.commit();
    }
  }

  [[nodiscard]] std::int64_t redated() const { return redated_; }
  [[nodiscard]] bool has_marked() const { return has_marked_; }

 private:
  void mark_some(std::chrono::steady_clock::time_point end) {
    server::Transaction transaction(store_);
    size_t next = next_;
    for (; next < places_.size() && (next == next_ || std::chrono::steady_clock::now() < end); ++next) {
      const auto& [key, stamp] = places_[next];
      store_.hold_device(key.device);
      server::Redater(store_, key, 0)
          .amend(
              stamp,
              [this](server::Point& point) {
                has_marked_ = mark_.apply_to(point) || has_marked_;
                return true;
              },
              false);
    }
    transaction.commit();
    next_ = next;
  }

  SqlStore& store_;
  std::vector<ClockPlace> places_;
  Mark mark_;
  size_t next_ = 0;
  std::set<std::string> changed_;
  std::int64_t redated_ = 0;
  bool has_marked_ = false;
};

}  // namespace

int run_redate(const RedateOptions& options) try {
  const Mark mark(options, wall_clock_ms());
  std::vector<ClockPlace> places = places_to_visit(options);
  const std::unique_ptr<SqlStore> store = open_existing_store(options.db, "redate");
  Redating redating(*store, std::move(places), mark);
  const auto progress = [&redating] {
    return fmt::format("giving {} other times", count_text(redating.redated(), "reading"));
  };
  take_turns([&redating](std::chrono::milliseconds length) { return redating.take_turn(length); }, progress);
  redating.tell_receivers();
  if (!options.wrong.empty() && !redating.has_marked()) {
    throw Failure(EX_DATAERR,
                  fmt::format("the {} gave no time in that period. Give it as the wrong clock saw it", options.wrong));
  }
  fmt::print("Gave {} other times.\n", count_text(redating.redated(), "reading"));
  return EX_OK;
} catch (const server::StoreError& error) {
  throw Failure(EX_IOERR, fmt::format("cannot date the readings again: {}", error.what()));
}

}  // namespace larder::cli
