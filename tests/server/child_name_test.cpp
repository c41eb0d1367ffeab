// How a child gets its name, and where that is stored.
#include <set>

#include "bench.hpp"

namespace larder::server::test {
namespace {

std::string child_with_id(const std::string& json) { return ChildKeys("id").name_in(R"({"id":)" + json + '}'); }

}  // namespace

TEST_CASE("one sensor has one name, however its values are spelt") {
  const std::vector<std::pair<std::string, std::vector<std::string>>> spellings{
      {"7", {"7", "7.0", "0.7e1", "700E-2", R"("7")"}},
      {"0", {"0", "-0", "0.0e9"}},
      {"-0.025", {"-0.025", "-25e-3"}},
      {"12.5", {"12.50", "1.25e1"}},
      {"18446744073709551617000", {"18446744073709551617000", "18446744073709551617e3"}},
      {"1e999", {"1e999", "10e998"}},
      {"zigbee/Küche", {R"("zigbee/Küche")", R"("zigbee\/K\u00fcche")"}},
      {R"(a\x00\x1b\xc2\x9b\\)", {R"("a\u0000\u001b\u009b\\")"}},
      {"[1,2]", {"[1, 2]"}},
      {"", {"null"}}};
  for (const auto& [name, texts] : spellings) {
    for (const std::string& text : texts) CHECK(child_with_id(text) == name);
  }
  const ChildKeys keys("model,id,channel");
  CHECK(keys.name_in(R"({"\u0069d":5, "t":{"channel":1}, "model":"Tower"})") == "Tower/5/");
  CHECK(keys.name_in(R"({"battery_v":3})").empty());
}

TEST_CASE("child keys may have spaces around them, be nested, or lie under values") {
  CHECK(ChildKeys(" model , id").name_in(R"({"model":"T","id":7})") == "T/7");
  CHECK(ChildKeys("ids.device,rx.0").name_in(R"({"ids":{"device":"a"},"rx":[5,6]})") == "a/5");
  CHECK(ChildKeys("id").name_in(R"({"ts":"junk","values":{"id":"a"}})") == "a");
  CHECK(ChildKeys("id").name_in(R"({"id":"b","values":{"id":"a"}})") == "b");
  CHECK(ChildKeys("id").name_in(R"({"values":7})").empty());
  CHECK(ChildKeys("a.b,a.c,a.b").name_in(R"({"a":{"c":1},"a.b":2,"a":{"b":3,"c":4}})") == "2/1/2");
}

TEST_CASE("different sensors never share a name") {
  const std::string long_text(300, 'x');
  std::vector<std::string> values{"null", "1", R"("01")", R"("")", R"("\"\"")", R"("\\\"\"")", R"("/")", R"("\\")"};
  values.insert(values.end(), {R"("\\/")", R"("1/1")", R"("\n")", R"("\\x0a")"});
  values.insert(values.end(), {'"' + long_text + "1\"", '"' + long_text + "2\""});
  std::set<std::string> names;
  for (const std::string& a : values) {
    for (const std::string& b : values) {
      const std::string name = ChildKeys("a,b").name_in(fmt::format(R"({{"a":{},"b":{}}})", a, b));
      CHECK(name.size() <= max_child_name_bytes);
      names.insert(name);
    }
  }
  CHECK(names.size() == values.size() * values.size());

  std::string letters = "x";
  while (letters.size() < 300) letters += "🌱";
  const std::string cut = child_with_id('"' + letters + '"');
  CHECK(detail::storable_text(cut) == cut);
}

TEST_CASE("a reading is stored with its child, and one that lacked it gains it from a copy") {
  Bench bench(GENERATE("sqlite", "postgres"));
  const auto send = [&bench](const Draft& draft, const std::string& key) {
    Message message = draft.message();
    message.payload.insert(1, R"("child_key":)" + key + ',');
    REQUIRE(Receiver(bench.store()).handle({message}, noon).batches_committed == 1);
  };
  const Draft first{1, 2, {record(1, R"({"id":"a\u0000'"})"), record(2, R"({"v":1})")}};
  const std::string query = "SELECT coalesce(child, 'none') FROM readings ORDER BY seq";
  send(first, R"("id\u0000")");
  CHECK(ask(bench.db(), query) == "none\nnone");
  send(first, R"("id")");
  send({1, 3, {record(1, R"({"id":8})"), record(2, R"({"v":1})"), record(3, R"({"id":9})")}}, R"("id")");
  CHECK(ask(bench.db(), query) == "a\\x00'\nnone\n9");
  CHECK(ask(bench.db(), "SELECT child FROM conflicts") == "8");
  CHECK(ask(bench.db(), "SELECT child_key FROM lanes") == "id");
}

}  // namespace larder::server::test
