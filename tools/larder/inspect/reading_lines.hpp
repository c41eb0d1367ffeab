// A stored reading as a line that `larder send` takes, dated from the sync points in its node's clock journal.
#pragma once

#include <larder/clock/clock.hpp>

#include "inspect/dump.hpp"

namespace larder::cli {

class ReadingLines {
 public:
  ReadingLines(const DumpContents& contents, const FoundJournal& lane, const TickQuality& tick);

  // "ts":MS,"values":{...}, with "time":"estimated" if the time is a guess, and a null ts if there is none. The values
  // are byte for byte as they were appended.
  [[nodiscard]] std::string members(const Reading& reading) const;
  // The same as an object on one line.
  [[nodiscard]] std::string line(const Reading& reading) const;

 private:
  mutable Clock clock_;  // the node's own, as after a power cut. It remembers its last look-up
};

}  // namespace larder::cli
