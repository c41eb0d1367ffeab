// `larder export`: the stored readings as CSV, JSON Lines or InfluxDB's line protocol.
#pragma once

#include "export/selection.hpp"

namespace larder::cli {

struct ExportOptions {
  std::string db;
  std::string format = "csv";  // or "jsonl" or "influx"
  std::string out{};           // standard output if empty
  bool bom = false;
  SelectionOptions selection{};
  std::optional<std::string> after{};  // a cursor
  bool follow = false;
  std::string consumer{};  // the name under which its place is recorded
  bool skip_pruned = false;
  bool losses = false;               // and refusals
  std::optional<std::string> ack{};  // a cursor
  bool raw = false;
};

int run_export(const ExportOptions& options);

}  // namespace larder::cli
