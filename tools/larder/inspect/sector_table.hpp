// What each sector of a journal holds, as a table.
#pragma once

#include "inspect/dump.hpp"

namespace larder::cli {

// Neighbours with nothing to tell them apart share a row.
void print_sector_table(const FoundJournal& found);

}  // namespace larder::cli
