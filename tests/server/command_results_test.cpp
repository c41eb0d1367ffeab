// The table `command_results`.
#include "bench.hpp"

namespace larder::server::test {

TEST_CASE("each different answer to a command is recorded once, with the times at which it first and last came") {
  Bench bench(GENERATE("sqlite", "postgres"));
  for (const char* answer : {R"({"id":"é'1","outcome":"busy","why":"no_clock"})", R"({"id":"é'1","outcome":"done"})",
                             R"({"id":"\u00e9'1","outcome":"done"})"}) {
    ++bench.now;
    CHECK(bench.handle({{"larder/valve/up/result", with_checksum("valve/up/result", answer)}}).committed);
  }
  CHECK(ask(bench.db(), fmt::format("SELECT device, id, outcome, why, first_at - {0}, last_at - {0} "
                                    "FROM command_results ORDER BY first_at",
                                    noon)) == "valve|é'1|busy|no_clock|1|1\nvalve|é'1|done||2|3");
}

TEST_CASE("an answer that cannot be stored costs no batch its receipt") {
  Bench bench("postgres");
  std::vector<Message> messages{readings(1, 1).message()};
  for (const std::string& answer : std::vector<std::string>{
           "done", R"({"outcome":"done"})", R"({"id":"a\u0000","outcome":"done"})",
           "{\"id\":\"\xff\",\"outcome\":\"done\"}", R"({"id":"a"})", R"({"id":"a","outcome":"done","why":"\u0000"})",
           fmt::format(R"({{"id":"{}","outcome":"done"}})", std::string(65, 'x'))})
    messages.push_back({"larder/valve/up/result", answer});
  const Outcome outcome = bench.handle(messages);
  CHECK(outcome.batches_committed == 1);
  CHECK(outcome.malformed == 7);
  CHECK(ask(bench.db(), "SELECT count(*) FROM command_results") == "0");
}

}  // namespace larder::server::test
