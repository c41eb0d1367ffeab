// Which feeds the receiver publishes.
#pragma once

namespace larder::cli {

struct FeedOptions {
  bool no_latest = false;
  bool republish = false;
};

}  // namespace larder::cli
