#include "expect/expectation.hpp"

#include "store/snapshot.hpp"

namespace larder::cli {

void scan_expectations(Snapshot& snapshot,
                       const std::function<void(const std::string& device, const Expectation&)>& visit) {
  constexpr std::int64_t first_schema_with_expectations = 3;
  if (snapshot.schema_version() < first_schema_with_expectations) return;
  snapshot.query("SELECT device, every_ms, on_events, listed_at FROM expectations", {}, [&visit](const sql::Row& row) {
    visit(row.text(0), {row.integer(1), row.integer(2) != 0, row.integer(3)});
  });
}

}  // namespace larder::cli
