#include "import/import.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <larder/journal/name.hpp>
#include <larder/server/child_name.hpp>
#include <larder/server/topics.hpp>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "common/failure.hpp"
#include "import/dump_batches.hpp"
#include "import/stream_import.hpp"
#include "inspect/dump_file.hpp"
#include "store/open_store.hpp"
#include "store/snapshot.hpp"

namespace larder::cli {
namespace {

// A dump of format 1 has no trace of its device's id or its lanes' names. The database can check the one, and supply
// the others.
struct KnownNames {
  std::set<std::string> lanes{"main"};
  std::map<std::string, std::set<std::string>> devices_by_stream;  // for the dump's streams
  bool has_device = false;
};

void require_name(const char* option, const std::string& value) {
  if (!server::is_name(value)) {
    throw Failure(EX_USAGE, fmt::format("{} must be 1 to 64 characters of A-Z a-z 0-9 _ . : -", option));
  }
}

// Unlike is_named(), this does not take a label such as 0x1234abcd for the name.
bool is_lane_called(const FoundJournal& found, const std::string& name) {
  return found.label == detail::crc32(0, name.data(), name.size());
}

std::vector<const FoundJournal*> lanes_to_import(const DumpFile& dump, const std::string& only) {
  std::vector<const FoundJournal*> lanes;
  for (const FoundJournal& found : dump.contents().journals) {
    if (only.empty() ? holds_readings(found) : is_lane_called(found, only)) lanes.push_back(&found);
  }
  if (lanes.empty()) throw dump.no_such_lane();
  return lanes;
}

KnownNames read_known_names(const ImportOptions& options, const std::vector<const FoundJournal*>& lanes) {
  KnownNames known;
  if (!options.lane.empty()) known.lanes.insert(options.lane);
  for (const FoundJournal* lane : lanes) {
    known.devices_by_stream[stream_name(lane->journal)];
    if (server::is_name(lane->name)) known.lanes.insert(lane->name);
  }
  Snapshot(options.db).query("SELECT device, lane, stream FROM streams", {}, [&](const sql::Row& row) {
    known.has_device = known.has_device || row.view(0) == options.device;
    known.lanes.insert(row.text(1));
    const auto devices = known.devices_by_stream.find(row.text(2));
    if (devices != known.devices_by_stream.end()) devices->second.insert(row.text(0));
  });
  return known;
}

// Under a wrong id, the readings would be stored a second time, as another device's.
void require_right_device(const KnownNames& known, const std::string& device) {
  for (const auto& [stream, devices] : known.devices_by_stream) {
    if (devices.empty() || devices.count(device) != 0) continue;
    throw Failure(EX_DATAERR, fmt::format("this dump is from {}, not {}: the database knows its stream {}. Nothing was "
                                          "imported",
                                          *devices.begin(), device, stream));
  }
}

void require_right_device(const std::vector<const FoundJournal*>& lanes, const std::string& device) {
  const auto is_own = [&device](const FoundJournal* lane) {
    return lane->journal.chain().identity.device == detail::device_label(device.c_str());
  };
  const auto has_device = [](const FoundJournal* lane) { return lane->journal.chain().identity.device != 0; };
  if (std::none_of(lanes.begin(), lanes.end(), is_own) && std::any_of(lanes.begin(), lanes.end(), has_device)) {
    throw Failure(EX_DATAERR,
                  fmt::format("this dump was written under another device id than {}. Nothing was imported", device));
  }
}

// In a new database, the readings would be stored where nobody looks for them.
std::unique_ptr<SqlStore> open_for_import(const ImportOptions& options) try {
  return open_existing_store(options.db, "import");
} catch (const Failure& failure) {
  if (failure.exit_status() != EX_NOINPUT) throw;
  if (options.create) return open_store(options.db, Access::write);
  throw Failure(EX_NOINPUT, fmt::format("{}. Give the receiver's --db, or --create for a new one", failure.what()));
}

void print_import(const server::StreamKey& key, StreamImport& stream) {
  const StreamImport::Counts& counts = stream.counts();
  fmt::print("{}/{}, stream {}: {} stored, {} already there", key.device, key.lane, key.stream, counts.stored,
             counts.known);
  if (counts.undated != 0) fmt::print(", {} dated now for want of a time", counts.undated);
  if (counts.conflicts != 0) fmt::print(", {} kept as conflicts", counts.conflicts);
  const char* before = ". Still missing: ";
  for (const auto& [reason, count] : stream.missing())
    fmt::print("{}{} {}", std::exchange(before, ", "), count, reason);
  fmt::print("\n");
}

// False, and says why, unless the whole lane went in.
bool import_lane(const DumpFile& dump, const FoundJournal& lane, const KnownNames& known, const ImportOptions& options,
                 server::Store& store) {
  const auto complain = [&lane](const std::string& problem) {
    fmt::print(stderr, "larder: lane {} {}\n", journal_name(lane), problem);
    return false;
  };
  const Journal& journal = lane.journal;
  if (!lane.status) return complain(fmt::format("cannot be opened: {}", lane.status.c_str()));

  if (journal.head() != 0) {
    const auto name = std::find_if(known.lanes.begin(), known.lanes.end(),
                                   [&lane](const std::string& guess) { return is_lane_called(lane, guess); });
    if (name == known.lanes.end()) {
      return complain("was not imported: the dump has only the checksum of its name. Run again with --lane NAME");
    }
    const server::StreamKey key{options.device, *name, stream_name(journal)};
    // Where sectors are missing, a mount only guesses the head, and guesses high.
    StreamImport stream(store, key, lane.flash->is_cut_short() ? 0 : journal.head(), journal.delivered(),
                        options.child_key);
    const ReadingLines lines(dump.contents(), lane, options.crystal ? crystal_tick() : rc_tick());
    stream.set_clock(lines.clock());
    for_each_batch(lane, [&stream](const std::string& batch) { stream.add_batch(batch); });
    stream.finish_dating();
    print_import(key, stream);
  } else {
    fmt::print("Lane {} has never had a reading\n", journal_name(lane, options.lane));
  }
  return !lane.flash->is_cut_short() || complain("lies partly outside the dump. Import a whole dump for the rest");
}

}  // namespace

int run_import(const ImportOptions& options) try {
  require_name("--device", options.device);
  if (!options.lane.empty()) require_name("--lane", options.lane);
  if (!options.child_key.empty() && !server::is_child_key(options.child_key)) {
    throw Failure(EX_USAGE,
                  "--child-key must be keys with commas between them: at most 64 bytes, without quotes, "
                  "backslashes or control characters");
  }
  const DumpFile dump(options.image);
  const std::vector<const FoundJournal*> lanes = lanes_to_import(dump, options.lane);

  const std::unique_ptr<SqlStore> store = open_for_import(options);
  const KnownNames known = read_known_names(options, lanes);
  require_right_device(known, options.device);
  require_right_device(lanes, options.device);
  if (!known.has_device) fmt::print("{} has no readings of {} yet\n", database_name(options.db), options.device);

  bool is_whole = !dump.contents().has_newer_format;
  for (const FoundJournal* lane : lanes) is_whole = import_lane(dump, *lane, known, options, *store) && is_whole;
  return is_whole ? EX_OK : EX_DATAERR;
} catch (const server::StoreError& error) {
  throw Failure(EX_TEMPFAIL, fmt::format("cannot write the database: {}. Run the import again: it stores no reading "
                                         "twice",
                                         error.what()));
}

}  // namespace larder::cli
