// SIGTERM and SIGINT as a request to stop, which a command's loop honours at a safe point.
#pragma once

#include <chrono>

namespace larder::cli {

// From here on, either signal sets the request and interrupts a blocking system call.
void catch_stop_signals();

bool stop_requested();

// Sleeps for that long, or until a stop is requested.
void pause_unless_stopped(std::chrono::milliseconds duration);

}  // namespace larder::cli
