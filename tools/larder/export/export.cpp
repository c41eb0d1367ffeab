#include "export/export.hpp"

#include "common/failure.hpp"
#include "export/consumer_place.hpp"
#include "export/csv_table.hpp"
#include "export/follow.hpp"
#include "export/json_line.hpp"
#include "export/output.hpp"
#include "export/times.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// The header must name every key, so a large selection is read twice.
void export_csv(Snapshot& snapshot, const Selection& selection, const ExportOptions& options, Output& output) {
  CsvTable table(CsvTable::usual_room, options.raw ? CellsFor::programs : CellsFor::spreadsheets);
  scan_readings(snapshot, selection, [&table](const ReadingView& reading) { table.learn(reading); });
  output.write((options.bom ? "\uFEFF" : "") + table.header());
  if (table.write_kept_rows([&output](std::string_view row) { output.write(row); })) return;
  std::string line;
  scan_readings(snapshot, selection, [&](const ReadingView& reading) {
    line.clear();
    table.append_row(line, reading);
    output.write(line);
  });
}

void export_json_lines(Snapshot& snapshot, const Selection& selection, Output& output) {
  std::string line;
  scan_readings(snapshot, selection, [&](const ReadingView& reading) {
    line.clear();
    append_json_line(line, reading);
    output.write(line);
  });
}

bool goes_by_cursor(const ExportOptions& options) {
  return options.after || options.follow || options.losses || !options.consumer.empty() || options.format == "influx";
}

void check_export_options(const ExportOptions& options) {
  const bool csv = options.format == "csv";
  if (options.bom && !csv) throw Failure(EX_USAGE, "--bom is for CSV: no other format may have one");
  if (options.raw && !csv) throw Failure(EX_USAGE, "--raw is for CSV: no other format changes a value");
  if (csv && goes_by_cursor(options)) {
    throw Failure(EX_USAGE,
                  "--after, --follow, --consumer and --losses need --format jsonl or influx: a CSV header cannot name "
                  "the keys to come");
  }
  if (options.follow && !options.out.empty() && options.out != "-")
    throw Failure(EX_USAGE, "--follow writes to standard output, since --out makes its file only at the end");
  if (options.skip_pruned && !goes_by_cursor(options))
    throw Failure(EX_USAGE, "--skip-pruned needs --after, --follow or --consumer");
}

}  // namespace

int run_export(const ExportOptions& options) try {
  if (options.ack) {
    acknowledge(options.db, options.consumer, *options.ack);
    return EX_OK;
  }
  check_export_options(options);
  if (goes_by_cursor(options)) {
    export_after_cursor(options);
    return EX_OK;
  }
  Snapshot snapshot(options.db);
  const Selection selection = resolve_selection(snapshot, options.selection, wall_clock_ms());
  Output output(options.out, options.db);
  if (options.format == "csv") {
    export_csv(snapshot, selection, options, output);
  } else {
    export_json_lines(snapshot, selection, output);
  }
  output.finish();
  return EX_OK;
} catch (const server::StoreError& error) {
  throw Failure(EX_IOERR, std::string("cannot read the database: ") + error.what());
}

}  // namespace larder::cli
