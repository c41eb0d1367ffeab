#include "rig/audit.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

namespace larder::rig {
namespace {

// The receiver stores the arrival time in place of one before 2000 or over a day ahead.
bool could_be_right(double ts, double received_at) {
  constexpr double year_2000_ms = 946'684'800'000;
  constexpr double day_ms = 86'400'000;
  return ts >= year_2000_ms && ts <= received_at + day_ms;
}

// `row` is seq, ts, received_at, payload.
bool row_matches_line(const Database::Row& row, const std::string& line) {
  const auto input = nlohmann::json::parse(line);
  const bool dated = input.contains("ts") && input.contains("values");
  if (dated && input["ts"].is_number()) {
    const double ts = std::floor(input["ts"].get<double>());
    if (could_be_right(ts, std::stod(row[2])) && ts != std::stod(row[1])) return false;
  }
  const bool stored_whole = !dated || input.size() > 2 || !input["values"].is_object();
  // As text, because == would pass a 64-bit integer that had been rounded to a double.
  return nlohmann::json::parse(row[3]).dump() == (stored_whole ? input : input["values"]).dump();
}

}  // namespace

Audit audit(Database& database, const Accepted& accepted, const std::string& stream) {
  const auto select = [&](const std::string& what) {
    return database.run("SELECT " + what + " WHERE ? IN ('', stream)", {stream});
  };
  Audit result;
  std::set<uint64_t> stored;
  for (const Database::Row& row : select("seq, ts, received_at, payload FROM readings")) {
    const auto reading = accepted.find(std::stoull(row[0]));
    if (reading == accepted.end() || !stored.insert(reading->first).second) {
      ++result.surplus;
    } else {
      ++(row_matches_line(row, reading->second) ? result.intact : result.altered);
    }
  }

  const auto losses = select("first_seq, last_seq FROM losses");
  for (const auto& reading : accepted) {
    const uint64_t seq = reading.first;
    if (stored.count(seq) != 0) continue;
    const bool declared = std::any_of(losses.begin(), losses.end(), [seq](const Database::Row& loss) {
      return std::stoull(loss[0]) <= seq && seq <= std::stoull(loss[1]);
    });
    ++(declared ? result.lost : result.missing);
  }
  result.conflicts = select("seq FROM conflicts").size();
  return result;
}

}  // namespace larder::rig
