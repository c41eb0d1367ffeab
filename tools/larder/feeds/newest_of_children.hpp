// Asks the database for each child's newest reading on each lane, on a connection of its own that takes no lock.
#pragma once

#include "children/records.hpp"
#include "feeds/newest_source.hpp"
#include "store/lasting_reader.hpp"

namespace larder::cli {

class NewestOfChildren final : public NewestSource {
 public:
  explicit NewestOfChildren(const std::string& db);

  static std::string subject_of(const ChildId& id) { return id.device + '/' + id.lane + '/' + id.child; }

  Page of(const Subjects& subjects, const Place& after) override;
  std::vector<std::string> subjects_after(const std::string& subject) override;

 private:
  LastingReader reader_;
  std::string newest_sql_;
};

}  // namespace larder::cli
