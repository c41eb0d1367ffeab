#include "export/csv_table.hpp"

#include <fmt/format.h>

#include <larder/server/json_scalars.hpp>
#include <set>

#include "common/failure.hpp"
#include "export/times.hpp"

namespace larder::cli {
namespace {

constexpr std::array csv_fixed_columns{"device", "lane",     "stream",       "seq",
                                       "ts",     "time_utc", "time_quality", "received_at"};
constexpr size_t csv_max_value_columns = 16'000;

}  // namespace

CsvTable::CsvTable(size_t room, CellsFor reader) : room_(room), reader_(reader) { kept_cells_.reserve(room); }

void CsvTable::learn(const ReadingView& reading) {
  spread(reading.payload);
  if (reading.device_ts) has_device_ts_ = true;
  if (!reading.child.empty()) has_child_ = true;
  if (reading.ts_error_ms) has_ts_error_ = true;
  if (!has_kept_all_) return;
  const size_t start = kept_cells_.size();
  append_cells(kept_cells_, reading);
  kept_rows_.push_back(
      {kept_cells_.size() - start, reading.child.size(), keys_.size(), {reading.device_ts, reading.ts_error_ms}});
  kept_cells_ += reading.child;
  has_kept_all_ = kept_cells_.size() + kept_rows_.size() * sizeof(KeptRow) <= room_;
}

void CsvTable::spread(std::string_view payload) {
  cells_.assign(keys_.size(), {});
  size_t place = 0;
  server::detail::for_each_member(payload, [&](std::string_view key, std::string_view value) {
    // While the keys are those of the last reading, so are their columns.
    if (place == last_keys_.size() || last_keys_[place].quoted != key) {
      last_keys_.resize(place);
      last_keys_.push_back({std::string(key), free_column_for(key)});
    }
    cells_[last_keys_[place++].column] = value;
  });
}

size_t CsvTable::free_column_for(std::string_view quoted_key) {
  const std::string key = server::detail::string_in(quoted_key).value_or(std::string(quoted_key));
  std::vector<size_t>& columns = columns_[key];
  // Columns of one key fill from the left, so the first free one can be searched for.
  const auto free =
      std::partition_point(columns.begin(), columns.end(), [this](size_t i) { return !cells_[i].empty(); });
  if (free != columns.end()) return *free;
  if (keys_.size() == csv_max_value_columns) {
    throw Failure(EX_DATAERR, fmt::format("these readings have over {} different keys, too many columns for a "
                                          "spreadsheet. Select fewer readings, or use --format jsonl",
                                          csv_max_value_columns));
  }
  columns.push_back(keys_.size());
  keys_.push_back(key);
  cells_.emplace_back();
  return columns.back();
}

std::string CsvTable::header() const {
  std::set<std::string> taken(csv_fixed_columns.begin(), csv_fixed_columns.end());
  if (has_device_ts_) taken.insert("device_ts");
  if (has_child_) taken.insert("child");
  if (has_ts_error_) taken.insert("ts_error_ms");
  std::string line = fmt::format("{}", fmt::join(csv_fixed_columns, ","));
  for (size_t i = 0; i < keys_.size(); ++i) {
    std::string name = keys_[i];
    // A made-up name yields to a key that is spelled so.
    for (size_t n = i + 1; !taken.insert(name).second;) {
      name = fmt::format("values.{}", keys_[i]);
      while (taken.count(name) != 0 || columns_.count(name) != 0) name = fmt::format("values.{}.{}", keys_[i], n++);
    }
    line += ',';
    append_text_cell(line, name, reader_);
  }
  return line + (has_device_ts_ ? ",device_ts" : "") + (has_child_ ? ",child" : "") +
         (has_ts_error_ ? ",ts_error_ms\n" : "\n");
}

bool CsvTable::write_kept_rows(const std::function<void(std::string_view)>& write) const {
  if (!has_kept_all_) return false;
  std::string line;
  size_t start = 0;
  for (const KeptRow& row : kept_rows_) {
    line.assign(kept_cells_, start, row.size);
    start += row.size;
    end_row(line, row.value_columns, row.extras, std::string_view(kept_cells_).substr(start, row.child_size));
    start += row.child_size;
    write(line);
  }
  return true;
}

void CsvTable::append_row(std::string& line, const ReadingView& reading) {
  spread(reading.payload);
  append_cells(line, reading);
  end_row(line, keys_.size(), {reading.device_ts, reading.ts_error_ms}, reading.child);
}

// The reading must have been spread.
void CsvTable::append_cells(std::string& line, const ReadingView& reading) const {
  for (const std::string_view name : {reading.device, reading.lane, reading.stream}) {
    append_text_cell(line, name, reader_);
    line += ',';
  }
  append_value_cell(line, fmt::format_int(reading.seq).c_str(), reader_);
  const auto append_number = [&line](const fmt::format_int& number) { line.append(number.data(), number.size()); };
  line += ',';
  append_number(fmt::format_int(reading.ts));
  line += ',';
  append_utc(line, reading.ts);
  line += ',';
  line += reading.time_quality;
  line += ',';
  append_number(fmt::format_int(reading.received_at));
  for (const std::string_view cell : cells_) {
    line += ',';
    append_value_cell(line, cell, reader_);
  }
}

void CsvTable::end_row(std::string& line, size_t value_columns, const Extras& extras, std::string_view child) const {
  line.append(keys_.size() - value_columns + (has_device_ts_ ? 1 : 0), ',');
  if (extras.device_ts) append_value_cell(line, fmt::format_int(*extras.device_ts).c_str(), reader_);
  if (has_child_) line += ',';
  if (!child.empty()) append_text_cell(line, child, reader_);
  if (has_ts_error_) line += ',';
  if (extras.ts_error_ms) append_value_cell(line, fmt::format_int(*extras.ts_error_ms).c_str(), reader_);
  line += '\n';
}

}  // namespace larder::cli
