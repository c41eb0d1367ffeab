// All that a device needs, but for its flash driver and its MQTT client's adapter.
#pragma once

#include "commands/commands.hpp"
#include "dedup/window.hpp"
#include "flash/ram_flash.hpp"
#include "forward/compact.hpp"
#include "node/handover.hpp"
#include "node/node.hpp"
#include "node/sizing.hpp"
#include "node/wake.hpp"
#include "plain/encoder.hpp"
