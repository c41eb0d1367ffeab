// Which writes of `larder send` share a sync.
#include "send/batched_flash.hpp"

#include "support/catch.hpp"

namespace larder::test {
namespace {

struct CallRecorder {
  bool program(uint32_t, const void*, size_t) { return note('p'); }
  bool erase(uint32_t) { return note('e'); }
  bool sync() { return note('s') && can_sync; }

  bool note(char call) {
    calls += call;
    return true;
  }

  std::string calls;
  bool can_sync = true;
};

}  // namespace

TEST_CASE("in a batch, only writes that follow on share a sync, and a sync that fails there fails the batch") {
  CallRecorder disk;
  cli::BatchedFlash flash(disk);
  const auto write_at = [&flash](uint32_t offset) { return flash.program(offset, "ab", 2) && flash.sync(); };
  flash.begin_batch();
  REQUIRE((write_at(0) && write_at(2) && write_at(4) && write_at(100)));
  REQUIRE((flash.erase(1) && flash.sync() && write_at(102)));
  REQUIRE(flash.end_batch());
  REQUIRE((write_at(104) && write_at(106)));
  CHECK(disk.calls == "pppspsespspsps");

  flash.begin_batch();
  REQUIRE(write_at(108));
  disk.can_sync = false;
  CHECK(!write_at(200));
  disk.can_sync = true;
  CHECK(!flash.end_batch());
}

}  // namespace larder::test
