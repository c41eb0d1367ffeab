// The program behind tools/measure instructions. Its argument is the function that is being counted. It stops after the
// call that matters, and prints how many readings that call dealt with.
#include <array>
#include <cstdio>
#include <cstring>
#include <larder/flash/ram_flash.hpp>
#include <larder/larder.hpp>
#include <larder/testing/dice.hpp>
#include <larder/testing/virtual_board.hpp>
#include <string>
#include <utility>
#include <vector>

namespace {

namespace compact = larder::detail::compact;

constexpr int backlog_size = 3000;
constexpr int full_batch_size = 255;

struct Soil {
  int16_t temp_c = 117;
  uint16_t moisture = 3120;
  uint16_t ec = 450;
  uint16_t battery_v = 3612;

  void describe(larder::Fields& fields) const {
    fields.fixed("temp_c", temp_c, 1);
    fields.fixed("moisture", moisture, 3);
    fields.integer("ec_us_cm", ec, larder::none_if(0xFFFF));
    fields.fixed("battery_v", battery_v, 3);
  }
};

// Keeps the last batch, and makes its receipt only when asked, so that none of a receiver's work is counted.
struct Link {
  larder::LinkState poll(larder::Inbox& /*inbox*/) const { return state; }
  static bool subscribe(const char* /*filter*/) { return true; }

  bool publish(const larder::Message& message) {
    if (std::strstr(message.topic, "/up/data/") != nullptr) batches.emplace_back(message.payload, message.size);
    return true;
  }

  larder::LinkState state = larder::LinkState::down;
  std::vector<std::string> batches;
};

int readings_in(const std::string& batch) { return static_cast<uint8_t>(batch.at(1)); }

// The readings up to `through` have all come.
std::string receipt_for(const std::string& batch, int64_t unix_ms, uint64_t& through) {
  larder::detail::MemorySource bytes(batch.data() + 3, batch.size() - 3);
  std::array<char, 64> receipt{};
  larder::ByteSink sink(receipt.data(), receipt.size());
  larder::detail::put_fixed(sink, compact::is_receipt << 8 | compact::unchecked, 2);
  larder::detail::put_fixed(sink, bytes.fixed(compact::token_size), compact::token_size);
  larder::detail::put_fixed(sink, static_cast<uint64_t>(unix_ms), compact::time_size);
  larder::detail::put_fixed(sink, bytes.fixed(8), 8);
  const uint64_t first = bytes.varint();
  const uint64_t last = first + static_cast<uint64_t>(readings_in(batch)) - 1;
  if (first <= through + 1) through = std::max(through, last);
  for (const uint64_t number : {first, last + 1 - first, larder::detail::zigzag(through - last)})
    larder::detail::put_varint(sink, number);
  return {receipt.data(), sink.size()};
}

struct Bench {
  std::vector<uint8_t> memory = std::vector<uint8_t>(size_t{256} * 1024, 0xFF);
  larder::RamFlash flash{memory.data(), memory.size()};
  larder::testing::VirtualBoard board;
  Link link;
  std::array<char, 4096> buffer{};
  larder::Node<Soil> node{flash, link, board, buffer.data(), buffer.size()};
};

// Each value takes a small step at random.
std::vector<Soil> make_backlog() {
  larder::testing::Dice dice(1);
  std::vector<Soil> backlog(1);
  while (backlog.size() < backlog_size) {
    Soil soil = backlog.back();
    soil.temp_c = static_cast<int16_t>(soil.temp_c + static_cast<int>(dice.below(5)) - 2);
    for (uint16_t* value : {&soil.moisture, &soil.ec, &soil.battery_v})
      *value = static_cast<uint16_t>(*value + dice.below(5) - 2);
    backlog.push_back(soil);
  }
  return backlog;
}

}  // namespace

// With the sectors that it opens, and their erases.
extern "C" [[gnu::noinline]] bool append_backlog(Bench& bench, const std::vector<Soil>& backlog) {
  for (const Soil& soil : backlog) {
    bench.board.advance(900000);
    if (!bench.node.append(soil)) return false;
  }
  return true;
}

extern "C" [[gnu::noinline]] void poll_once(Bench& bench) { bench.node.poll(); }

int main(int argc, char** argv) {
  Bench bench;
  larder::Config config("orchard-17", larder::compact_encoder());
  config.pace = larder::eager_pace();
  if (argc != 2 || !bench.node.begin(config) || !append_backlog(bench, make_backlog())) return 1;
  if (std::string(argv[1]) == "append_backlog") return std::printf("%d\n", backlog_size) < 0 ? 1 : 0;

  bench.link.state = larder::LinkState::up;
  uint64_t through = 0;
  for (int turn = 0; turn < 10000; ++turn) {
    bench.board.advance(10);
    poll_once(bench);
    const std::vector<std::string> batches = std::exchange(bench.link.batches, {});
    if (batches.size() == 1 && readings_in(batches[0]) == full_batch_size)
      return std::printf("%d\n", full_batch_size) < 0 ? 1 : 0;
    for (const std::string& batch : batches) {
      const std::string receipt = receipt_for(batch, bench.board.unix_ms(), through);
      bench.node.on_message("larder/orchard-17/down/receipt", receipt.data(), receipt.size());
    }
  }
  (void)std::fputs("No poll sent just one full batch\n", stderr);
  return 1;
}
