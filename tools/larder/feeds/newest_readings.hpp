// Asks the database for each lane's newest reading, on a connection of its own that takes no lock.
#pragma once

#include <array>
#include <larder/server/model.hpp>
#include <string>
#include <vector>

#include "store/lasting_reader.hpp"

namespace larder::cli {

struct NewestReading {
  server::StreamKey key;
  server::Reading reading;
  bool is_retired = false;
};

// Both queries may throw server::StoreError, and work again once the database does.
class NewestReadings {
 public:
  // One query's worth of device ids. Empty ones name nothing.
  using Devices = std::array<std::string, 32>;

  explicit NewestReadings(const std::string& db);

  using Place = std::pair<std::string, std::string>;  // a device and a lane

  // A device may have any number of lanes, so they come a page at a time.
  struct Page {
    std::vector<NewestReading> readings;
    size_t bytes = 0;
    std::optional<Place> more_after;
  };
  Page of(const Devices& devices, const Place& after = {});

  // The next few devices in the order of their ids. None once there are no more.
  std::vector<std::string> devices_after(const std::string& device);

 private:
  LastingReader reader_;
  std::string newest_sql_;
};

}  // namespace larder::cli
