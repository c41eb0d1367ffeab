// Works out a child's hearings afresh from its stored readings.
//
// When a row is dated again into another quarter hour, its old time is gone. So nobody can tell which hearing to take
// back.
#pragma once

#include "children/records.hpp"

namespace larder::cli {

// Hearings whose readings were pruned stay. Times in the future are left out, unless the newest reading is there too.
// Throws server::StoreError.
Hearings recount_hearings(sql::Session& session, const ChildId& id, const ChildRecord& record, server::UnixMs now);

}  // namespace larder::cli
