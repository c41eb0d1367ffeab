// Ports that are filled by hand, as C code does, with every optional function left null.
#include "bench.hpp"

namespace device_bench {
namespace {

template <class Part>
Part& part(void* context) {
  return *static_cast<Part*>(context);
}

const larder::FlashOps plain_flash = {
    [](void* chip) { return part<Chip>(chip).geometry(); },
    [](void* chip, uint32_t offset, void* out, size_t size) { return part<Chip>(chip).read(offset, out, size); },
    [](void* chip, uint32_t offset, const void* data, size_t size) {
      return part<Chip>(chip).program(offset, data, size);
    },
    [](void* chip, uint32_t sector) { return part<Chip>(chip).erase(sector); },
    nullptr,
    nullptr};

const larder::AdapterOps plain_adapter = {
    [](void* wire, larder::Inbox& inbox) { return part<Wire>(wire).poll(inbox); },
    [](void* wire, const char* filter) { return part<Wire>(wire).subscribe(filter); },
    [](void* wire, const larder::Message& message) { return part<Wire>(wire).publish(message); },
    nullptr,
    nullptr,
    nullptr,
    nullptr};

const larder::BoardOps plain_board = {[](void* board) { return part<larder::testing::VirtualBoard>(board).tick_ms(); },
                                      [](void* board) { return part<larder::testing::VirtualBoard>(board).entropy(); },
                                      nullptr};

}  // namespace

TEST_CASE("a node runs on ports that are filled by hand, and takes a board that says nothing for an RC tick") {
  Bench<> bench;
  larder::FlashPort flash = {&bench.chip, &plain_flash};
  larder::AdapterPort adapter = {&bench.wire, &plain_adapter};
  larder::BoardPort board = {&bench.board, &plain_board};
  bench.node = std::make_unique<larder::Node<Soil>>(flash, adapter, board, bench.buffer.data(), bench.buffer.size());
  REQUIRE(bench.node->begin(bench.config) == larder::Status::cannot_connect);  // it cannot run the connection
  bench.config.run_connection = false;
  REQUIRE(bench.node->begin(bench.config) == larder::Status::ok);
  bench.wire.connected = true;
  bench.take(3, second);
  bench.require_all_stored();
  CHECK(bench.node->time().quality == larder::TimeQuality::synced);
  bench.board.advance(hour);
  CHECK(bench.node->time().quality == larder::TimeQuality::estimated);
}

}  // namespace device_bench
