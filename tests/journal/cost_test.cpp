// Short runs of what tools/measure flash reports, so that the journal cannot grow heavier unnoticed.
#include "support/catch.hpp"
#include "workloads.hpp"

namespace larder::test {

TEST_CASE("the journal stays within its budget of flash") {
  struct Budget {
    size_t payload;
    double bytes_per_reading;
    double erases_per_1000;
    uint32_t capacity;
    double bytes_per_wake;
  };
  const Budget budget = GENERATE(Budget{16, 30, 7.5, 8400, 64}, Budget{96, 113, 28.6, 2200, 144});
  CAPTURE(budget.payload);
  const Workload::Wear online = Workload(budget.payload).online(20000, false);
  CHECK(online.bytes_per_reading <= budget.bytes_per_reading);
  CHECK(online.erases_per_1000 <= budget.erases_per_1000);
  CHECK(Workload(budget.payload).capacity() >= budget.capacity);
  CHECK(Workload(budget.payload).mount_read_bytes(45) <= 12288);
  CHECK(Workload(budget.payload).wakes(500).bytes_per_reading <= budget.bytes_per_wake);
}

}  // namespace larder::test
