// A stored reading as text, with the sync points of its node's clock journal.
#pragma once

#include <larder/server/clock_fields.hpp>
#include <larder/server/dating/dating.hpp>

#include "inspect/dump.hpp"

namespace larder::cli {

class ReadingLines {
 public:
  ReadingLines(const DumpContents& contents, const FoundJournal& lane, const TickQuality& tick);

  [[nodiscard]] const server::BatchClock& clock() const { return clock_; }

  // The members of its record in a batch, but for the seq. The values are byte for byte as they were appended.
  [[nodiscard]] static std::string members(const Reading& reading);

  // A line that `larder send` takes: {"ts":MS,"values":{...}}, with "time":"estimated" if the time is not proven, and a
  // null ts if there is none.
  [[nodiscard]] std::string line(const Reading& reading) const;

 private:
  server::BatchClock clock_;
  server::Dating dating_;
};

}  // namespace larder::cli
