// Asks the database for each lane's newest reading, on a connection of its own that takes no lock.
#pragma once

#include <array>
#include <larder/server/model.hpp>
#include <memory>
#include <string>
#include <vector>

#include "store/sql.hpp"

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

  explicit NewestReadings(std::string db);

  std::vector<NewestReading> of(const Devices& devices);

  // The next few devices in the order of their ids. None once there are no more.
  std::vector<std::string> devices_after(const std::string& device);

 private:
  void query(const std::string& sql, sql::Values values, const sql::Visitor& visit);

  std::string db_;
  std::string newest_sql_;
  std::unique_ptr<sql::Session> session_;
};

}  // namespace larder::cli
