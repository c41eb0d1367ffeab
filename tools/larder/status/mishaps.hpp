// Reads what cost a device no seq: the readings that it refused, and its messages that failed their checksum.
#pragma once

#include <functional>
#include <larder/server/model.hpp>

namespace larder::cli {

class Snapshot;

// All of a device's refusals for one cause. The other fields are those of the latest.
struct Refusals {
  std::string cause;
  std::int64_t count = 0;
  std::string lane;
  server::Seq after_seq = 0;
  server::UnixMs reported_at = 0;
  std::int64_t lately = 0;  // of `count`
};

struct DamagedMessages {
  std::int64_t count = 0;
  server::UnixMs last_at = 0;
};

// Both visit nothing in a database of an older schema. A device's latest refusals come first. Those that were
// reported after `since` count as `lately`.
void scan_refusals(Snapshot& snapshot, server::UnixMs since,
                   const std::function<void(const std::string& device, const Refusals&)>& visit);
void scan_damaged_messages(Snapshot& snapshot,
                           const std::function<void(const std::string& device, const DamagedMessages&)>& visit);

}  // namespace larder::cli
