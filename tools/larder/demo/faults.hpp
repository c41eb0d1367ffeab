// What goes wrong in the demo, and when.
#pragma once

#include <array>

namespace larder::demo {

enum class Fault { stall, stall_replies, reset, link_down, link_up, kill_sender, kill_broker, start_broker };

struct Event {
  int step;
  Fault fault;
  const char* description;
};

// The readings are spread evenly over the steps.
constexpr int step_count = 200;
constexpr int step_ms = 100;

constexpr std::array<Event, 11> events{{
    {20, Fault::stall, "link stalls; writes still succeed"},
    {35, Fault::reset, "connection resets"},
    {60, Fault::link_down, "link goes down"},
    {70, Fault::kill_sender, "kill -9 the sender, with a backlog"},
    {75, Fault::link_up, "link is back"},
    {110, Fault::stall_replies, "receipts stop coming back"},
    {120, Fault::reset, "connection resets"},
    {125, Fault::kill_sender, "kill -9 the sender"},
    {150, Fault::kill_broker, "kill -9 the broker"},
    {158, Fault::start_broker, "broker is back, sessions forgotten"},
    {185, Fault::kill_sender, "kill -9 the sender"},
}};

}  // namespace larder::demo
