// What the receiver answers, and what it refuses to answer.
#include "bench.hpp"

namespace larder::server::test {

TEST_CASE("a receipt echoes the batch and adds through and now") {
  ON_EACH_STORE();
  const Outcome outcome = bench.handle({{"larder/probe/up/data/soil", R"(
      {"records":[{"values":{"t":11.7},"ts":1767225600000,"seq":3,"new":[1]}], "unknown":{"a":"}"},
       "lost":[{"why":"evicted","last":2,"first":1}],
       "token":"7f\"3a","head":9,"last":3,"first":1,"stream":"5c1e9a40d2b37f08","\u0076":1})"}});
  REQUIRE(outcome.replies.size() == 1);
  CHECK(outcome.replies[0].topic == "larder/probe/down/receipt");
  CHECK(outcome.replies[0].payload ==
        R"({"stream":"5c1e9a40d2b37f08","first":1,"last":3,"through":3,"now":1767268800000,"token":"7f\"3a"})");
  CHECK_FALSE(outcome.replies[0].retained);
  CHECK(outcome.notices.empty());
  CHECK(bench.find(3, {"probe", "soil", "5c1e9a40d2b37f08"}));
}

TEST_CASE("a receipt tells of other databases in one digit, while there are any") {
  MemoryStore store;
  Receiver receiver(store);
  const auto receipt_with = [&receiver](size_t others) {
    receiver.set_other_databases(others);
    return receiver.handle({readings(1, 1).message()}, noon).replies.at(0).payload;
  };
  CHECK_THAT(receipt_with(1), Catch::Contains(R"("now":1767268800000,"others":1,)"));
  CHECK_THAT(receipt_with(12), Catch::Contains(R"(,"others":9,)"));
  CHECK_THAT(receipt_with(0), !Catch::Contains("others"));
}

TEST_CASE("the longest receipt for one of our devices fits PubSubClient's buffer") {
  MemoryStore store;
  Receiver receiver(store);
  receiver.set_other_databases(1);
  const Outcome outcome = receiver.handle({{"larder/" + std::string(64, 'd') + "/up/data/main", R"(
      {"v":1,"stream":"5c1e9a40d2b37f08","first":1000000000,"last":4294967295,"token":"0123456789abcdef",
       "lost":[{"first":1000000000,"last":4294967295,"why":"evicted"}]})"}},
                                          noon);
  REQUIRE(outcome.replies.size() == 1);
  constexpr size_t packet_overhead = 7;
  constexpr size_t further_digits_of_through = 9;
  const Message& receipt = outcome.replies[0];
  CHECK(receipt.payload.size() + further_digits_of_through == 145);
  CHECK(packet_overhead + receipt.topic.size() + receipt.payload.size() + further_digits_of_through <= 256);
}

TEST_CASE("a time request is answered with its token") {
  Bench bench("memory");
  const Outcome outcome = bench.handle({{"larder/probe/up/time", R"({"token":"a1"})"}, {"larder/probe/up/time", "{}"}});
  REQUIRE(outcome.replies.size() == 1);
  CHECK(outcome.replies[0].topic == "larder/probe/down/time");
  CHECK(outcome.replies[0].payload == R"({"token":"a1","now":1767268800000})");
  CHECK(outcome.notices.size() == 1);
}

TEST_CASE("a batch saved by a Windows editor is read as a clean one") {
  Bench bench("memory");
  Message message = readings(1, 2).message();
  message.payload = "\xEF\xBB\xBF\r\n" + message.payload + "\r\n\r\n";
  CHECK(bench.handle({message}).batches_committed == 1);
}

TEST_CASE("topics are read under a prefix of several levels") {
  const Topics topics("farm/north");
  CHECK(topics.subscription() == "farm/north/+/up/#");
  CHECK(topics.down("d", "time") == "farm/north/d/down/time");
  const Topic topic = topics.parse("farm/north/A-1.b:_/up/data/soil");
  CHECK(topic.kind == Topic::Kind::data);
  CHECK(std::string(topic.device) == "A-1.b:_");
  CHECK(std::string(topic.lane) == "soil");

  for (const char* other : {"", "farm/north", "farm/northern/d/up/time", "farm/north/d/up/forget",
                            "farm/north/d/down/time", "farm/north/d/up/time/x"}) {
    CHECK(topics.parse(other).kind == Topic::Kind::other);
  }
  for (const char* misnamed :
       {"farm/north//up/time", "farm/north/a b/up/data/main", "farm/north/d/up/data", "farm/north/d/up/data/a/b"}) {
    CHECK(topics.parse(misnamed).kind == Topic::Kind::misnamed);
  }
  CHECK(topics.parse("farm/north/" + std::string(65, 'd') + "/up/time").kind == Topic::Kind::misnamed);
  for (const char* prefix : {"", "a/", "a/+", "#"}) CHECK_THROWS_AS(Topics(prefix), std::invalid_argument);
}

TEST_CASE("a malformed message is explained, gets no receipt and does not disturb its neighbours") {
  const auto changed = [](std::string_view from, std::string_view to) {
    std::string text = readings(1, 2).on("bad").message().payload;
    return text.replace(text.find(from), from.size(), to);
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "not a JSON object"},
      {"[1]", "not a JSON object"},
      {std::string(100'000, '['), "not a JSON object"},
      {changed("[]}", "[]"), "not a JSON object"},
      {changed("[]}", "[]}x"), "not a JSON object"},
      {changed("[]}", "[]}" + std::string(max_message_bytes, ' ')), "over the limit"},
      {changed(R"("v":1)", R"("v":2)"), "v must be 1"},
      {changed("bad", "a/b"), "stream must be"},
      {changed(R"("first":1)", R"("first":0)"), "first must be an integer"},
      {changed(R"("first":1)", R"("first":"1")"), "first must be an integer"},
      {changed(R"("first":1)", R"("first":4)"), "last is before first"},
      {changed(R"("last":2)", R"("last":18446744073709551615)"), "last must be an integer"},
      {changed(R"("head":2)", R"("head":-1)"), "head must be an integer"},
      {changed(R"("t")", "7"), "token must be a string"},
      {changed(R"("t")", '"' + std::string(257, 't') + '"'), "token must be a string"},
      {changed(R"("last":2)", R"("last":9007199254740992)"), "seq 3 is in neither"},
      {changed(R"("last":2)", R"("last":1)"), "not within first..last"},
      {changed(R"("seq":2)", R"("seq":-9223372036854775808)"), "not within first..last"},
      {changed(R"("lost":[])", R"("lost":[)" + loss(2, 3, "torn") + "]"), "not within first..last"},
      {changed(R"("lost":[])", R"("lost":{})"), "lost is not an array"},
      {changed(R"("records":[)", R"("records":[7,)"), "a record has no seq"},
      {Draft{1, 1, std::vector(max_repeats + 2, record(1))}.message().payload, "too many records repeat"},
      {Draft{1, 2000, std::vector<std::string>(2000, "0")}.message().payload, "too many records have no seq"},
      {Draft{1, 1, {}, std::vector(max_loss_ranges + 1, loss(1, 1, "torn"))}.message().payload, "over 1,000 ranges"},
  };
  Bench bench("memory");
  for (const auto& [payload, why] : cases) {
    const Message good = readings(1, 1).message();
    const Outcome outcome = bench.handle({good, {good.topic, payload}, good});
    CAPTURE(why, outcome.notices);
    CHECK(outcome.replies.size() == 2);
    REQUIRE(outcome.notices.size() == 1);
    CHECK(outcome.notices[0].find(why) != std::string::npos);
  }
  CHECK(bench.total().stored == 1);
}

TEST_CASE("a notice is one short line of printable text whatever was sent") {
  Bench bench("memory");
  const Outcome outcome = bench.handle({{"larder/\x1b[2J/up/time", "a\nb\xff" + std::string(5000, 'x')}});
  REQUIRE(outcome.notices.size() == 1);
  const std::string& notice = outcome.notices[0];
  CHECK(notice.find(R"(larder/\x1b[2J/up/time)") != std::string::npos);
  CHECK(notice.find(R"(a\x0ab\xff)") != std::string::npos);
  CHECK(notice.size() < 500);
}

}  // namespace larder::server::test
