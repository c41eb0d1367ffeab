// Where a `latest` feed learns what its topics should hold. A subject is what it asks about: a device, or a child.
#pragma once

#include <array>
#include <larder/server/model.hpp>
#include <string>
#include <vector>

namespace larder::cli {

struct NewestReading {
  std::string subject;
  std::string levels;  // of its topic, after `latest/`
  server::StreamKey key;
  server::Reading reading{};
  bool is_retired = false;  // its device is
  bool is_gone = false;     // its topic should hold nothing
};

// Both queries may throw server::StoreError, and work again once the database does.
class NewestSource {
 public:
  // One query's worth. Empty ones name nothing.
  using Subjects = std::array<std::string, 32>;
  using Place = std::pair<std::string, std::string>;  // a device and a lane

  // A device may have any number of lanes, so they come a page at a time.
  struct Page {
    std::vector<NewestReading> readings;
    size_t bytes = 0;
    std::optional<Place> more_after;
  };

  virtual Page of(const Subjects& subjects, const Place& after) = 0;

  // The next few subjects, in an order of its own that starts after the empty one. None once there are no more.
  virtual std::vector<std::string> subjects_after(const std::string& subject) = 0;

 protected:
  ~NewestSource() = default;
};

}  // namespace larder::cli
