#include "prune/erase.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "children/records.hpp"
#include "common/failure.hpp"
#include "copy/tables.hpp"
#include "export/output.hpp"
#include "prune/pruner.hpp"
#include "status/wording.hpp"
#include "store/open_store.hpp"
#include "store/postgres_url.hpp"
#include "store/snapshot.hpp"
#include "store/turns.hpp"

namespace larder::cli {
namespace {

struct Erasure {
  std::string device;
  std::vector<OldReadings> streams{};
  std::int64_t readings = 0;
  std::int64_t other_rows = 0;
  bool may_be_active = false;
};

// The catalogue would list the user's own tables too. A copy's list has only ours, and a test keeps it whole.
std::vector<std::string> tables_beside_readings() {
  std::vector<std::string> names;
  for (const CopiedTable& table : copied_tables(schema_version)) {
    const bool names_device = std::find(table.columns.begin(), table.columns.end(), "device") != table.columns.end();
    if (names_device && table.name != rows::readings.name) names.push_back(table.name);
  }
  return names;
}

Erasure plan_erasure(Snapshot& snapshot, const std::string& device) {
  Erasure erasure{device};
  snapshot.query(
      "SELECT device, lane, stream, min(seq), max(seq), count(*) FROM readings WHERE device = ?1 "
      "GROUP BY device, lane, stream",
      {device}, [&erasure](const sql::Row& row) {
        erasure.streams.push_back({rows::key_in(row), {row.integer(3), row.integer(4)}, row.integer(5)});
        erasure.readings += row.integer(5);
      });
  for (const std::string& table : tables_beside_readings()) {
    snapshot.query(fmt::format("SELECT count(*) FROM {} WHERE device = ?1", table), {device},
                   [&erasure](const sql::Row& row) { erasure.other_rows += row.integer(0); });
  }
  if (erasure.readings + erasure.other_rows == 0)
    throw Failure(EX_DATAERR, fmt::format("the database has no device named \"{}\", so nothing was erased", device));
  snapshot.query("SELECT 1 FROM devices WHERE device = ?1 AND link <> ?2", {device, server::link_retired},
                 [&erasure](const sql::Row&) { erasure.may_be_active = true; });
  return erasure;
}

// One transaction, so a receiver finds the device either whole or new.
void erase_rest(SqlStore& store, const std::string& device) {
  server::Transaction transaction(store);
  store.hold_device(device);
  hold_children(store.session());
  store.erase_readings(device);
  for (const std::string& table : tables_beside_readings())
    store.session().run(fmt::format("DELETE FROM {} WHERE device = ?1", table), {device});
  transaction.commit();
}

// The readings may be millions, so they go first and in turns, as old ones do.
void carry_out_erasures(const std::string& db, const std::vector<Erasure>& erasures, Cursor newest) {
  const std::unique_ptr<SqlStore> store = open_existing_store(db, "prune");
  const bool is_sqlite = !is_postgres_url(db);
  if (is_sqlite) store->session().run("PRAGMA secure_delete = ON", {});
  std::vector<OldReadings> streams;
  for (const Erasure& erasure : erasures) streams.insert(streams.end(), erasure.streams.begin(), erasure.streams.end());
  Pruner pruner(*store, std::move(streams), {PruneLimits::end_of_time, newest});
  auto next = erasures.begin();
  const auto take_turn = [&](std::chrono::milliseconds length) {
    const auto end = std::chrono::steady_clock::now() + length;
    if (!pruner.is_done()) pruner.take_turn(length);
    for (; pruner.is_done() && next != erasures.end() && std::chrono::steady_clock::now() < end; ++next)
      erase_rest(*store, next->device);
    return next != erasures.end();
  };
  take_turns(take_turn, [&pruner] { return "erasing " + count_text(pruner.deleted(), "reading"); });
  // The log has the pages as they were. A long query can keep it from being emptied, and it is then overwritten later.
  if (is_sqlite) store->session().run("PRAGMA wal_checkpoint(TRUNCATE)", {});
}

}  // namespace

void erase_devices(const PruneOptions& options) {
  std::optional<Snapshot> snapshot(options.db);
  snapshot->require_upgraded("prune");
  std::vector<Erasure> erasures;
  for (const std::string& device : std::set(options.devices.begin(), options.devices.end()))
    erasures.push_back(plan_erasure(*snapshot, device));
  const Cursor newest = newest_cursor(*snapshot);
  snapshot.reset();
  if (!options.dry_run) carry_out_erasures(options.db, erasures, newest);

  Output output("", options.db);
  for (const Erasure& erasure : erasures) {
    output.write(fmt::format("{} {} of {}, and {}.\n", options.dry_run ? "Found" : "Erased",
                             count_text(erasure.readings, "reading"), erasure.device,
                             count_text(erasure.other_rows, "other row")));
    if (!erasure.may_be_active) continue;
    output.write(
        fmt::format("{} was not retired. If it connects again, it sends all that its journal still holds. Take "
                    "away its login, run larder forget, and then run this{}.\n",
                    erasure.device, options.dry_run ? " without --dry-run" : " again"));
  }
  output.finish();
}

}  // namespace larder::cli
