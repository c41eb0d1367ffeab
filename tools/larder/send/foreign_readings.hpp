// Finds pending readings that a journal took under another device id. A node would send them as its own.
#pragma once

#include <larder/flash/file_flash.hpp>

#include "send/send.hpp"

namespace larder::cli {

// Throws Failure if there are any, unless they are to be adopted. Writes nothing.
// A journal that records no id, as 0.1.0's, has none.
void refuse_foreign_readings(FileFlash& flash, const SendOptions& options);

}  // namespace larder::cli
