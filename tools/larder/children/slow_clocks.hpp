// A child that dates its own readings may have a slow clock, and would seem to have fallen silent long ago.
//
// But a gateway numbers its readings as it takes them. So a child was heard no earlier than the readings just before
// its own newest one, whatever time it gave.
#pragma once

#include "children/records.hpp"

namespace larder::cli {

// Moves the hearings of such children forward. For judging only: the table keeps the times that they gave.
// Throws server::StoreError.
void allow_for_slow_clocks(sql::Session& session, ChildRecords& records);

}  // namespace larder::cli
