// Readings as rows of CSV, with a column for each key of their values.
#pragma once

#include <deque>
#include <unordered_map>

#include "export/csv_cells.hpp"
#include "export/selection.hpp"

namespace larder::cli {

class CsvTable {
 public:
  static constexpr size_t usual_room = size_t{16} << 20;

  // It keeps the rows that it learns from while they fit in so many bytes. A fleet's last hour does.
  explicit CsvTable(size_t room = usual_room, CellsFor reader = CellsFor::spreadsheets);

  // Call for every reading before the header. Throws Failure at more keys than a spreadsheet has columns.
  void learn(const ReadingView& reading);

  [[nodiscard]] std::string header() const;

  // False, having written none, if they did not fit. Each reading must then be given to append_row().
  bool write_kept_rows(const std::function<void(std::string_view)>& write) const;
  void append_row(std::string& line, const ReadingView& reading);

 private:
  // Each has a column only if some reading needs it, and that is after the values, so that it moves no other.
  struct Extras {
    std::optional<server::UnixMs> device_ts;
    std::optional<std::int64_t> ts_error_ms;
  };

  // Its cells are in `kept_cells_`, for the columns that were known at the time.
  struct KeptRow {
    size_t size;
    size_t child_size;  // its child's name follows those cells
    size_t value_columns;
    Extras extras;
  };

  struct PlacedKey {
    std::string quoted;
    size_t column;
  };

  void append_cells(std::string& line, const ReadingView& reading) const;
  void end_row(std::string& line, size_t value_columns, const Extras& extras, std::string_view child) const;
  void spread(std::string_view payload);
  size_t free_column_for(std::string_view quoted_key);

  std::vector<std::string> keys_;                                 // of each value column, in order of appearance
  std::unordered_map<std::string, std::vector<size_t>> columns_;  // a key that one reading repeats has several
  std::vector<std::string_view> cells_;                           // of the reading in hand
  std::vector<PlacedKey> last_keys_;
  bool has_device_ts_ = false;
  bool has_child_ = false;
  bool has_ts_error_ = false;
  size_t room_;
  CellsFor reader_;
  bool has_kept_all_ = true;
  std::string kept_cells_;
  std::deque<KeptRow> kept_rows_;
};

}  // namespace larder::cli
