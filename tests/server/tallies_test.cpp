// The tables `refusals` and `damaged_messages`.
#include "bench.hpp"

namespace larder::server::test {

TEST_CASE("a refusal's row only ever rises, and is dated when its count does") {
  Bench bench(GENERATE("sqlite", "postgres"));
  bench.send(readings(1, 1));
  const auto rows_after = [&bench](const Refusal& refusal) {
    Transaction transaction(bench.store());
    bench.store().put_refusal(Draft().key, refusal);
    transaction.commit();
    return ask(bench.db(), "SELECT after_seq, cause, until_seq, count, reported_at FROM refusals ORDER BY 1, 2");
  };
  CHECK(rows_after({1, "full", 2, 10, 100}) == "1|full|2|10|100");
  CHECK(rows_after({1, "full", 1, 5, 200}) == "1|full|2|10|100");
  CHECK(rows_after({1, "full", 3, 10, 300}) == "1|full|3|10|100");
  CHECK(rows_after({1, "full", 2, 20, 400}) == "1|full|3|20|400");
  CHECK(rows_after({1, "bad", 1, 1, 500}) == "1|bad|1|1|500\n1|full|3|20|400");
  rows_after({1, "full", 1, 7, 600, 9});
  CHECK(ask(bench.db(), "SELECT sum(count) FROM refusals WHERE cause = 'full'") == "27");
}

TEST_CASE("damaged messages add up in the database, and only for a device that it knows") {
  Bench bench(GENERATE("sqlite", "postgres"));
  for (const UnixMs now : {100, 200}) {
    Transaction transaction(bench.store());
    bench.store().put_device(bench.store().hold_device("probe"));
    bench.store().count_damaged("probe", 2, now);
    bench.store().count_damaged("prube", 1, now);
    transaction.commit();
  }
  CHECK(ask(bench.db(), "SELECT * FROM damaged_messages") == "probe|4|200");
  CHECK(ask(bench.db(), "SELECT device FROM devices") == "probe");
}

}  // namespace larder::server::test
