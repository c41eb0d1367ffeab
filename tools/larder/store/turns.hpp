// Long work on a database in short turns, so that a receiver's commits go on between them.
#pragma once

#include <chrono>
#include <functional>
#include <larder/server/store.hpp>
#include <string>

namespace larder::cli {

bool is_disk_full(const server::StoreError& error);

// Calls `take_turn` with a turn's length until it returns false. It waits a minute for a database that fails, unless
// its disk is full. `progress` says what has been done, such as "pruning 12 readings". Throws Failure at a signal to
// stop.
void take_turns(const std::function<bool(std::chrono::milliseconds)>& take_turn,
                const std::function<std::string()>& progress);

}  // namespace larder::cli
