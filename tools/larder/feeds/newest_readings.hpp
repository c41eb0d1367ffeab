// Asks the database for each lane's newest reading, on a connection of its own that takes no lock.
#pragma once

#include "feeds/newest_source.hpp"
#include "store/lasting_reader.hpp"

namespace larder::cli {

// Its subjects are device ids.
class NewestReadings final : public NewestSource {
 public:
  explicit NewestReadings(const std::string& db);

  Page of(const Subjects& devices, const Place& after) override;
  std::vector<std::string> subjects_after(const std::string& device) override;

 private:
  LastingReader reader_;
  std::string newest_sql_;
};

}  // namespace larder::cli
