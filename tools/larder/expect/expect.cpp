#include "expect/expect.hpp"

#include <fmt/core.h>

#include <larder/server/topics.hpp>
#include <set>

#include "common/failure.hpp"
#include "common/json_string.hpp"
#include "expect/expectation.hpp"
#include "export/selection.hpp"
#include "export/times.hpp"
#include "status/wording.hpp"
#include "store/open_store.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

std::int64_t parse_interval(const std::string& text) {
  const std::int64_t every_ms = text.empty() ? 0 : parse_age("--every", text);
  if (every_ms > 366 * day_ms) throw Failure(EX_USAGE, "--every is at most a year");
  return every_ms;
}

// A device that was never heard gets a row too, so that every command knows its name.
std::string state_expectation(SqlStore& store, const std::string& id, const Expectation& stated) {
  const server::Device device = store.hold_device(id);
  store.put_device(device);
  store.session().run(
      "INSERT INTO expectations VALUES (?1, ?2, ?3, ?4) "
      "ON CONFLICT (device) DO UPDATE SET every_ms = excluded.every_ms, on_events = excluded.on_events",
      {id, stated.every_ms, std::int64_t{stated.on_events ? 1 : 0}, stated.listed_at});
  return fmt::format("{} is expected{}{}.{}\n", id,
                     stated.every_ms != 0 ? " every " + duration_text(stated.every_ms) : "",
                     stated.on_events ? ", with readings only on events" : "",
                     device.heard_at == 0 ? " It has not been heard yet." : "");
}

std::string clear_expectation(SqlStore& store, const std::string& id) {
  store.hold_device(id);
  store.session().run("DELETE FROM expectations WHERE device = ?1", {id});
  store.session().run(
      "DELETE FROM devices WHERE device = ?1 AND heard_at = 0 AND link = '' "
      "AND NOT EXISTS (SELECT 1 FROM lanes WHERE device = ?1)",
      {id});
  return fmt::format("Nothing is stated about {} now.\n", id);
}

}  // namespace

std::string run_expect(const ExpectOptions& options, server::UnixMs now) try {
  const Expectation stated{parse_interval(options.every), options.on_events, now};
  // In the order in which receivers hold them.
  const std::set<std::string> devices(options.devices.begin(), options.devices.end());
  for (const std::string& id : devices) {
    if (server::is_name(id)) continue;
    throw Failure(EX_USAGE,
                  fmt::format("--device {}: an id is 1 to 64 characters of A-Z a-z 0-9 _ . : -", as_json_string(id)));
  }
  if (options.clear) {
    Snapshot snapshot(options.db);
    require_known_devices(snapshot, options.devices);
  }
  const std::unique_ptr<SqlStore> store = open_existing_store(options.db, "larder expect");
  server::Transaction transaction(*store);
  std::string text;
  for (const std::string& id : devices)
    text += options.clear ? clear_expectation(*store, id) : state_expectation(*store, id, stated);
  transaction.commit();
  return text;
} catch (const server::StoreError& error) {
  throw Failure(EX_IOERR, std::string("cannot write the database, so nothing has changed: ") + error.what());
}

}  // namespace larder::cli
