#include "export/follow.hpp"

#include <utility>

#include "common/stop_signal.hpp"
#include "common/trouble.hpp"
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
        changes_(options.db),
        output_(options.out, options.db) {}

  // The end is fixed beforehand, or a busy receiver could keep a slow consumer from ever reaching it.
  void write_through(Cursor last) {
    while (cursor_ < last && write_page()) {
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
        if (wrote) continue;
      } catch (const server::StoreError& error) {
        trouble.report(std::string("waiting for the database: ") + error.what());
      }
      if (++pauses % pauses_before_reopening == 0) changes_.close();
      pause_unless_stopped(pause);
    }
  }

 private:
  // False if there was nothing new.
  bool write_page() {
    const std::vector<Change> page = changes_.after(cursor_);
    // Asked after the page, so that nothing can be pruned from it unnoticed.
    const Cursor pruned = changes_.highest_pruned();
    if (pruned > std::max(std::exchange(pruned_, pruned), cursor_)) warn_of_pruning_after(cursor_);
    std::string lines;
    for (const auto& [cursor, key, reading] : page) {
      const ReadingView view{key.device,          key.lane,        key.stream,
                             reading.seq,         reading.ts,      name_of(reading.time_quality),
                             reading.received_at, reading.payload, reading.device_ts};
      if (selection_.includes(view)) append_json_line(lines, view, cursor);
      cursor_ = cursor;
    }
    output_.write(lines);
    output_.flush();
    return !page.empty();
  }

  Selection selection_;
  Cursor cursor_;
  Cursor pruned_;  // the highest pruned cursor at the last look
  Changes changes_;
  Output output_;
};

}  // namespace

void export_after_cursor(const ExportOptions& options) {
  std::optional<Snapshot> snapshot(options.db);
  const Cursor first = starting_cursor(*snapshot, "--after", options.after.value_or("0"));
  const Cursor last = newest_cursor(*snapshot);
  Follower follower(options, resolve_selection(*snapshot, options.selection, wall_clock_ms()), first,
                    pruned_cursor(*snapshot));
  snapshot.reset();  // while it is open, SQLite's log grows and PostgreSQL cannot vacuum
  if (options.follow) {
    follower.follow();
  } else {
    follower.write_through(last);
  }
}

}  // namespace larder::cli
