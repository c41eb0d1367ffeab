// Takes children out of the table: those that have gone, and those that an operator forgets.
//
// The row stays for an hour, so that its retained message is sure to be cleared. That of a forgotten child stays for
// good: without it, an old reading that is dated again would look like a new one.
//
// Call each function in a writing transaction. It returns the children whose retained messages must be cleared, and may
// throw server::StoreError.
#pragma once

#include "children/forget_notice.hpp"
#include "children/news.hpp"

namespace larder::cli {

// The table must not be behind the readings. Near the limit, the unwatched children that were heard least go early, so
// that passers-by cannot keep a new sensor out.
std::vector<ChildId> drop_gone_children(sql::Session& session, const std::string& device, server::UnixMs now);

std::vector<ChildId> forget_child(sql::Session& session, const ForgetNotice& notice, server::UnixMs now);

}  // namespace larder::cli
