#include "export/export.hpp"

#include "common/failure.hpp"
#include "export/csv_table.hpp"
#include "export/follow.hpp"
#include "export/json_line.hpp"
#include "export/output.hpp"
#include "export/times.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// The header must name every key, so a large selection is read twice.
void export_csv(Snapshot& snapshot, const Selection& selection, bool bom, Output& output) {
  CsvTable table;
  scan_readings(snapshot, selection, [&table](const ReadingView& reading) { table.learn(reading); });
  output.write((bom ? "\uFEFF" : "") + table.header());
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

}  // namespace

int run_export(const ExportOptions& options) try {
  const bool csv = options.format == "csv";
  if (options.bom && !csv) throw Failure(EX_USAGE, "--bom is for CSV: JSON Lines may not have one");
  if (options.after || options.follow) {
    if (csv)
      throw Failure(EX_USAGE, "--after and --follow need --format jsonl: a CSV header cannot name the keys to come");
    if (options.follow && !options.out.empty() && options.out != "-") {
      throw Failure(EX_USAGE, "--follow writes to standard output, since --out makes its file only at the end");
    }
    export_after_cursor(options);
    return EX_OK;
  }
  if (!options.consumer.empty() || options.skip_pruned) {
    throw Failure(EX_USAGE, "--consumer and --skip-pruned need --after or --follow");
  }
  Snapshot snapshot(options.db);
  const Selection selection = resolve_selection(snapshot, options.selection, wall_clock_ms());
  Output output(options.out, options.db);
  if (csv) {
    export_csv(snapshot, selection, options.bom, output);
  } else {
    export_json_lines(snapshot, selection, output);
  }
  output.finish();
  return EX_OK;
} catch (const server::StoreError& error) {
  throw Failure(EX_IOERR, std::string("cannot read the database: ") + error.what());
}

}  // namespace larder::cli
