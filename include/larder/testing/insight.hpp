// What a simulation may see of a node's insides.
#pragma once

#include "../node/node_base.hpp"

namespace larder::detail {

struct Insight {
  // Of a lane that only earlier firmware had, while the node is sending that.
  static const Journal& dropped_journal(const NodeBase& node) { return node.storage_.dropped().lane().store.journal(); }

  static Lanes lanes(const NodeBase& node) { return node.lanes(); }
  static const Uplink& uplink(const NodeBase& node) { return node.uplink_; }

  // As a command does, and as a heartbeat does.
  static void ask_for_time(NodeBase& node) { node.time_request_.want(); }
  static void check_in(NodeBase& node) { node.flow_.check_in(); }
};

}  // namespace larder::detail
