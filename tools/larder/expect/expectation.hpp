// What an operator has stated about a device. It is in the database, so that every reader judges the device alike.
#pragma once

#include <functional>
#include <larder/server/model.hpp>

namespace larder::cli {

class Snapshot;

struct Expectation {
  std::int64_t every_ms = 0;     // 0 to go by its habits
  bool on_events = false;        // a time without readings is no fault
  server::UnixMs listed_at = 0;  // it should have existed since then; 0 if nothing is stated
};

// Visits nothing in a database of an older schema.
void scan_expectations(Snapshot& snapshot,
                       const std::function<void(const std::string& device, const Expectation&)>& visit);

}  // namespace larder::cli
