// A dump of a chip that a real node has written to.
#pragma once

#include <array>
#include <larder/larder.hpp>
#include <larder/testing/strict_flash.hpp>
#include <larder/testing/virtual_board.hpp>
#include <string>

#include "support/catch.hpp"

namespace larder::test {

struct NoLink {
  static LinkState poll(Inbox& /*inbox*/) { return LinkState::down; }
  static bool subscribe(const char* /*filter*/) { return false; }
  static bool publish(const Message& /*message*/) { return false; }
};

// A whole chip: firmware, then a node with two lanes that learns the time between its two soil readings.
inline std::string chip_with_a_node(const FlashGeometry& geometry) {
  testing::StrictFlash flash(geometry);
  testing::VirtualBoard board;
  NoLink link;
  std::array<char, 1024> buffer{};
  Node<> node(flash, link, board, buffer.data(), buffer.size());
  Lane<> diagnostics(droppable_lane("diag"));
  node.add(diagnostics, 2);
  REQUIRE(node.begin("probe"));
  REQUIRE(node.append_json("{\"soil\":\n1}"));
  REQUIRE(diagnostics.append_bytes("abc", 3));
  board.advance(5000);
  REQUIRE(node.set_time(board.unix_ms(), 0));
  board.advance(86'400'000);
  REQUIRE(node.append_json(R"({"soil":2})"));
  return std::string(12345, 'f') + "LRDR" + std::string(flash.bytes().begin(), flash.bytes().end()) + "more";
}

}  // namespace larder::test
