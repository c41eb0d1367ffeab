// The text form of a PostgreSQL array, by which one statement takes many rows.
#pragma once

#include <larder/server/model.hpp>
#include <string>

#include "store/sql.hpp"

namespace larder::cli {

class PostgresArray {
 public:
  void add(const sql::Value& value) { append(next(), value, "NULL"); }

  // For an array of a table's rows. Give every column, in the table's order.
  void add_row(sql::Values values) {
    std::string row;
    for (const sql::Value& value : values) append(row += row.empty() ? '(' : ',', value, "");
    add(row += ')');
  }

  [[nodiscard]] bool empty() const { return text_.empty(); }
  [[nodiscard]] std::string text() const { return '{' + text_ + '}'; }

 private:
  std::string& next() { return text_.empty() ? text_ : text_ += ','; }

  static void append(std::string& text, const sql::Value& value, const char* null) {
    if (const auto* number = std::get_if<std::int64_t>(&value)) {
      text += std::to_string(*number);
    } else if (const auto* letters = std::get_if<std::string_view>(&value)) {
      text += '"';
      for (const char c : *letters) {
        if (c == '"' || c == '\\') text += '\\';
        text += c;
      }
      text += '"';
    } else {
      text += null;
    }
  }

  std::string text_;
};

// The streams of many rows, as three arrays.
struct PostgresKeys {
  PostgresArray devices, lanes, streams;

  void add(const server::StreamKey& key) {
    devices.add(key.device);
    lanes.add(key.lane);
    streams.add(key.stream);
  }
};

}  // namespace larder::cli
