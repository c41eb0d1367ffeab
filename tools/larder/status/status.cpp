#include "status/status.hpp"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "common/failure.hpp"
#include "store/open_store.hpp"

namespace larder::cli {
namespace {

using StatusRow = std::array<std::string, 5>;

StatusRow status_row(const std::string& name, const server::Tally& tally) {
  std::string reasons;
  for (const auto& [reason, count] : tally.lost_by_reason) {
    reasons += fmt::format("{}{} {}", reasons.empty() ? "  " : ", ", count, reason);
  }
  return {name, std::to_string(tally.stored), std::to_string(tally.pending), std::to_string(tally.lost), reasons};
}

nlohmann::ordered_json tally_json(const server::Tally& tally) {
  return {{"stored", tally.stored},
          {"pending", tally.pending},
          {"lost", tally.lost},
          {"lost_by_reason", tally.lost_by_reason},
          {"duplicates", tally.duplicates},
          {"conflicts", tally.conflicts}};
}

}  // namespace

std::string ledger_as_text(const server::Ledger& ledger) {
  if (ledger.devices.empty()) return "No device has reported yet.\n";
  std::vector<StatusRow> rows{{"device", "stored", "pending", "lost", ""}};
  for (const auto& [device, tally] : ledger.devices) rows.push_back(status_row(device, tally));
  if (ledger.devices.size() > 1) rows.push_back(status_row("all devices", ledger.total));

  std::array<size_t, 4> widths{};
  for (const StatusRow& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const StatusRow& row : rows) {
    text += fmt::format("{:<{}}  {:>{}}  {:>{}}  {:>{}}{}\n", row[0], widths[0], row[1], widths[1], row[2], widths[2],
                        row[3], widths[3], row[4]);
  }
  return text;
}

std::string ledger_as_json(const server::Ledger& ledger) {
  auto devices = nlohmann::ordered_json::array();
  for (const auto& [device, tally] : ledger.devices) {
    nlohmann::ordered_json entry{{"device", device}, {"last_heard", tally.last_heard}};
    entry.update(tally_json(tally));
    devices.push_back(std::move(entry));
  }
  return nlohmann::ordered_json{{"devices", std::move(devices)}, {"total", tally_json(ledger.total)}}.dump(2) + '\n';
}

int run_status(const StatusOptions& options) try {
  const server::Ledger ledger = server::read_ledger(*open_store(options.db, Access::read));
  fmt::print("{}", options.json ? ledger_as_json(ledger) : ledger_as_text(ledger));
  return EX_OK;
} catch (const server::StoreError& error) {
  throw Failure(EX_IOERR, fmt::format("cannot read the database: {}", error.what()));
}

}  // namespace larder::cli
