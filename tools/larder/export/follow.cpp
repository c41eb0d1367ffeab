#include "export/follow.hpp"

#include <fmt/core.h>

#include <utility>

#include "common/failure.hpp"
#include "common/stop_signal.hpp"
#include "common/trouble.hpp"
#include "export/consumer_place.hpp"
#include "export/influx_lines.hpp"
#include "export/json_line.hpp"
#include "export/output.hpp"
#include "export/times.hpp"
#include "store/changes.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

class Follower {
 public:
  Follower(const ExportOptions& options, Selection selection, Cursor cursor, Cursor pruned)
      : selection_(std::move(selection)),
        cursor_(cursor),
        pruned_(pruned),
        skips_pruned_(options.skip_pruned),
        has_losses_(options.losses),
        is_influx_(options.format == "influx"),
        changes_(options.db),
        output_(options.out, options.db) {
    if (!options.consumer.empty()) place_.emplace(options, cursor);
    record_place();
  }

  // The end is fixed beforehand, or a busy receiver could keep a slow consumer from ever reaching it. It also means
  // that no reading is written twice: one that is corrected meanwhile moves past the end.
  void write_through(Cursor last) {
    while (cursor_ < last && write_page(last)) {
    }
    output_.finish();
  }

  void follow() {
    constexpr std::chrono::milliseconds pause{100};
    constexpr int pauses_before_reopening = 50;
    catch_stop_signals();  // so that the last line is whole
    Trouble trouble;
    for (int pauses = 0; !stop_requested();) {
      try {
        const bool wrote = write_page();
        if (trouble.clear()) log_line("the database can be read again");
        if (place_ && place_->is_due()) record_place();
        if (wrote) continue;
      } catch (const server::StoreError& error) {
        trouble.report(std::string("waiting for the database: ") + error.what());
      }
      if (++pauses % pauses_before_reopening == 0) changes_.close();
      pause_unless_stopped(pause);
    }
  }

 private:
  void record_place() {
    if (!place_) return;
    changes_.close();
    place_->record();
  }

  // The counts of each stream show whether the pruned readings can have been among the selected ones.
  bool has_missed_pruned_readings() {
    const Cursor pruned = pruned_cursor(changes_.reader());
    const Cursor settled = std::max(pruned_, cursor_);
    bool has_missed = false;
    if (pruned > settled) {
      changes_.reader().query("SELECT device, lane FROM streams WHERE pruned_cursor > ?1 AND pruned_before > ?2",
                              {settled, selection_.from}, [&](const sql::Row& row) {
                                has_missed = has_missed || selection_.includes_lane(row.view(0), row.view(1));
                              });
    }
    pruned_ = pruned;
    return has_missed;
  }

  void report_pruning() const {
    const std::string what = fmt::format("some readings after cursor {} have been pruned", cursor_);
    if (!skips_pruned_)
      throw Failure(
          EX_DATAERR,
          what + ". Give --skip-pruned to go on without them, and --consumer NAME to make prune wait in future");
    log_line(what);
  }

  // A loss has neither a time nor a child, so it may bear on any of its lane's readings.
  [[nodiscard]] bool is_selected(const Change& change) const {
    if (!change.missing) return selection_.includes(view_of(change));
    return (has_losses_ || is_influx_) && selection_.includes_lane(change.key.device, change.key.lane);
  }

  // False if there was nothing new up to `last`.
  bool write_page(Cursor last = std::numeric_limits<Cursor>::max()) {
    const std::vector<Change> page = changes_.after(cursor_);
    // Asked after the page, so that nothing can be pruned from it unnoticed.
    if (has_missed_pruned_readings()) report_pruning();
    const Cursor before = cursor_;
    std::string lines;
    for (const Change& change : page) {
      if (change.cursor > last) break;
      cursor_ = change.cursor;
      if (!is_selected(change)) continue;
      if (is_influx_) {
        lines += influx_lines(change);
      } else {
        append_json_line(lines, change);
      }
    }
    if (is_influx_ && cursor_ != before) lines += fmt::format("# cursor {}\n", cursor_);
    output_.write(lines);
    output_.flush();
    return cursor_ != before;
  }

  Selection selection_;
  Cursor cursor_;
  Cursor pruned_;  // the highest pruned cursor at the last look
  bool skips_pruned_;
  bool has_losses_;
  bool is_influx_;
  Changes changes_;
  Output output_;
  std::optional<ConsumerPlace> place_;
};

Cursor first_cursor_of(Snapshot& snapshot, const ExportOptions& options) {
  if (options.losses || options.format == "influx")
    snapshot.require_upgraded(options.losses ? "--losses" : "--format influx", first_schema_with_missing);
  if (options.after || options.consumer.empty())
    return starting_cursor(snapshot, "--after", options.after.value_or("0"));
  const Cursor recorded = recorded_place(snapshot, options.consumer).value_or(0);
  return starting_cursor(snapshot, "the consumer's place", std::to_string(recorded));
}

}  // namespace

void export_after_cursor(const ExportOptions& options) {
  std::optional<Snapshot> snapshot(options.db);
  const Cursor first = first_cursor_of(*snapshot, options);
  const Cursor last = newest_cursor(*snapshot);
  Selection selection = resolve_selection(*snapshot, options.selection, wall_clock_ms());
  // Whoever begins at the start asks for what is there now, and has missed nothing.
  const Cursor pruned = first == 0 ? pruned_cursor(*snapshot) : 0;
  snapshot.reset();  // while it is open, SQLite's log grows and PostgreSQL cannot vacuum
  Follower follower(options, std::move(selection), first, pruned);
  if (options.follow) {
    follower.follow();
  } else {
    follower.write_through(last);
  }
}

}  // namespace larder::cli
