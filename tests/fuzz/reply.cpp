// No message can crash a node, and only a receipt that names its stream frees a reading.
#include <larder/larder.hpp>
#include <larder/testing/strict_flash.hpp>

#include "fuzz.hpp"

namespace {

// The seeds name the stream and token that this entropy gives.
struct FixedBoard {
  [[nodiscard]] uint32_t tick_ms() const { return now_ms; }
  static uint32_t entropy() { return 0x11111111; }
  uint32_t now_ms = 0;
};

struct CheckingAdapter {
  static larder::LinkState poll(larder::Inbox& /*inbox*/) { return larder::LinkState::up; }
  static bool subscribe(const char* /*filter*/) { return true; }
  static bool publish(const larder::Message& message) {
    larder::test::insist(larder::is_json_object(message.payload, message.size), "the node sent bad JSON");
    return true;
  }
};

}  // namespace

// Each line of the input arrives as a time answer and as a receipt.
void larder::test::fuzz(std::string_view input) {
  testing::StrictFlash flash({512, 6, 1, 0xFF});
  CheckingAdapter adapter;
  FixedBoard board;
  std::array<char, 1024> buffer{};
  Node<> node(flash, adapter, board, buffer.data(), buffer.size());
  Config config("d");
  config.pace = eager_pace();
  insist(node.begin(config) == Status::ok, "begin failed");
  insist(node.set_time(1767225600000), "the time was refused");
  for (int i = 0; i < 4; ++i) node.append_json(R"({"n":1})");
  const bool names_stream = input.find("1111111111111111") != std::string_view::npos;
  for (int lines = 0; !input.empty() && lines < 8; ++lines) {
    node.poll();
    const std::string_view line = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(input.size(), line.size() + 1));
    const std::vector<char> exact(line.begin(), line.end());  // so that a read past its end is caught
    node.on_message("larder/d/down/time", exact.data(), exact.size());
    node.on_message("larder/d/down/receipt", exact.data(), exact.size());
    board.now_ms += 700;
  }
  node.poll();
  insist(node.pending() <= 4 && (names_stream || node.pending() == 4), "a reading was freed without a receipt");
}
