// Which readings a command is asked about, and a way through them that holds one at a time.
#pragma once

#include <functional>
#include <larder/server/model.hpp>
#include <vector>

namespace larder::cli {

class Snapshot;

// As on the command line. What is empty selects all.
struct SelectionOptions {
  std::vector<std::string> devices;
  std::string lane;
  std::string from;
  std::string to;
  std::string child{};
};

// Valid until its visitor returns.
struct ReadingView {
  std::string_view device;
  std::string_view lane;
  std::string_view stream;
  server::Seq seq;
  server::UnixMs ts;
  std::string_view time_quality;
  server::UnixMs received_at;
  std::string_view payload;
  std::optional<server::UnixMs> device_ts{};
  std::string_view child{};
  std::optional<std::int64_t> ts_error_ms{};
};

struct Selection {
  std::vector<std::string> devices;  // sorted, each once
  std::string lane;
  server::UnixMs from = 0;
  server::UnixMs to = std::numeric_limits<server::UnixMs>::max();  // not included
  std::string child{};

  [[nodiscard]] bool includes_lane(std::string_view device, std::string_view name) const;
  [[nodiscard]] bool includes(const ReadingView& reading) const;
};

// Both throw Failure for a name that the database does not know: a typing error must not look like an empty result.
void require_known_devices(Snapshot& snapshot, const std::vector<std::string>& devices);
Selection resolve_selection(Snapshot& snapshot, const SelectionOptions& options, server::UnixMs now);

// In the order of device, lane, stream and seq.
void scan_readings(Snapshot& snapshot, const Selection& selection,
                   const std::function<void(const ReadingView&)>& visit);

}  // namespace larder::cli
