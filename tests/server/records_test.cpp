// What becomes of one record: its values, its time, and its copies.
#include "bench.hpp"

namespace larder::server::test {
namespace {

std::string values_nested(int levels) {
  const auto arrays = static_cast<size_t>(levels - 1);
  return R"({"a":)" + std::string(arrays, '[') + std::string(arrays, ']') + '}';
}

}  // namespace

TEST_CASE("values are stored byte for byte") {
  const std::vector<std::string> texts{
      R"({"z":55.0,"a":null, "b" : [true,false,{}]})",
      R"({"土壌":"влажность 🌱","q":"\"'\\ } ] ,","e":"\u0000\ud83c\udf31\n\/"})",
      R"({"n":9223372036854775807,"u":18446744073709551615,"big":123456789012345678901234567890})",
      R"({"huge":1e999,"tiny":-1E-999,"zero":-0.0,"k":1,"k":2,"":0})",
      R"({"long":")" + std::string(1 << 20, 'x') + R"("})",
      values_nested(max_values_depth),
  };
  ON_EACH_STORE();
  Seq seq = 0;
  for (const std::string& values : texts) {
    ++seq;
    CHECK(bench.send({seq, seq, {record(seq, values)}}) == seq);
    CHECK(bench.stored(seq).payload == values);
  }
}

TEST_CASE("a record that cannot be stored is a rejected loss in a receipted batch") {
  const std::vector<std::string> bad{
      record(2, "{}", R"("ts":"noon")"),
      record(2, "[1]"),
      record(2, "null"),
      record(2, R"({"t":nan})"),
      record(2, R"({"t":01})"),
      record(2, R"({"t":1.})"),
      record(2, R"({"t":1,})"),
      record(2, R"({"t":[1}])"),
      record(2, R"({"t":"\ud83c"})"),
      record(2, "{\"\xff\":1}"),
      record(2, "{\"t\":\"a\nb\"}"),
      record(2, values_nested(max_values_depth + 1)),
      record(2, values_nested(100'000)),
      R"({"seq":2})",
      R"({"seq":"2","values":{}})",
      "17",
  };
  ON_EACH_STORE();
  for (size_t i = 0; i < bad.size(); ++i) {
    CAPTURE(i);
    const std::string stream = std::to_string(i);
    CHECK(bench.send(Draft{1, 3, {record(1), bad[i], record(3)}}.on(stream)) == 3);
    CHECK(bench.losses(stream) == "2-2 rejected");
  }
  CHECK(bench.total().stored == 2 * static_cast<Seq>(bad.size()));
}

TEST_CASE("a rejected record's text is kept, with bytes that are not text escaped") {
  MemoryStore store;
  const Draft draft{1, 2, {record(1, R"("é")"), record(2, "{\"t\":\"\xff\"}")}};
  const Outcome outcome = Receiver(store).handle({draft.message()}, noon);
  CHECK(outcome.notices ==
        std::vector<std::string>{"rejected seq 1 of probe/main: values is not an object (and 1 more in its batch)"});
  const auto& rejections = store.streams().at(draft.key).rejections;
  CHECK(rejections.at(1).record == draft.records[0]);
  CHECK(rejections.at(2).record == record(2, R"({"t":"\xff"})"));
}

TEST_CASE("a reading keeps a plausible time, and otherwise gets its arrival") {
  const std::vector<std::tuple<std::string, UnixMs, TimeQuality>> cases{
      {synced_at(noon - 5), noon - 5, TimeQuality::synced},
      {estimated_at(noon - 5), noon - 5, TimeQuality::estimated},
      {synced_at(noon - 5) + R"(,"time":"roughly")", noon - 5, TimeQuality::estimated},
      {R"("ts":1.7672256e12)", 1'767'225'600'000, TimeQuality::synced},
      {synced_at(earliest_ts), earliest_ts, TimeQuality::synced},
      {synced_at(noon + synced_within_ms), noon + synced_within_ms, TimeQuality::synced},
      {estimated_at(noon + max_ts_lead_ms), noon + max_ts_lead_ms, TimeQuality::estimated},
      {synced_at(earliest_ts - 1), noon, TimeQuality::received},
      {synced_at(noon + synced_within_ms + 1), noon, TimeQuality::received},
      {estimated_at(noon + max_ts_lead_ms + 1), noon, TimeQuality::received},
      {estimated_at(-1), noon, TimeQuality::received},
      {R"("ts":1e999)", noon, TimeQuality::received},
      {R"("ts":null)", noon, TimeQuality::received},
      {R"("no_ts":0)", noon, TimeQuality::received},
  };
  ON_EACH_STORE();
  Seq seq = 0;
  for (const auto& [time, ts, quality] : cases) {
    CAPTURE(time);
    ++seq;
    bench.send({seq, seq, {record(seq, "{}", time)}});
    CHECK(bench.stored(seq).ts == ts);
    CHECK(bench.stored(seq).time_quality == quality);
    CHECK(bench.stored(seq).received_at == noon);
  }
}

TEST_CASE("values are compared by meaning") {
  CHECK(same_values(R"({"a":1,"b":{"c":[1,2],"d":"é"}})", R"({ "b" : {"d":"\u00e9", "c":[1, 2]}, "\u0061":1 })"));
  CHECK(same_values(R"({"a":55,"b":0,"c":0.010,"d":1e999})", R"({"a":5.50E+1,"b":-0.0,"c":1e-2,"d":10e998})"));

  const std::vector<std::pair<std::string, std::string>> different{
      {"9007199254740993", "9007199254740992"},
      {"1e999", "1e998"},
      {"1e99999999999", "1e99999999998"},
      {"10", "1"},
      {"-1", "1"},
      {"1", R"("1")"},
      {"[1,2]", "[2,1]"},
      {"[]", "{}"},
      {"[[1],2]", "[[1,2]]"},
      {R"(["a","b"])", R"(["a,b"])"},
      {R"({"k":1,"k":2})", R"({"k":2,"k":1})"},
      {R"("\u0000a")", R"("\u0000b")"},
      {"null", "false"},
  };
  for (const auto& [a, b] : different) {
    CAPTURE(a, b);
    CHECK_FALSE(same_values(R"({"v":)" + a + '}', R"({"v":)" + b + '}'));
  }
}

TEST_CASE("a duplicate is absorbed, and changes the time only for a better one") {
  ON_EACH_STORE();
  bench.send_one(R"({"a":1,"b":2})", R"("ts":null)");
  bench.now += 1000;
  bench.send_one(R"({"b":2.0,"a":1})", estimated_at(noon - 900'000));
  CHECK(bench.stored().ts == noon - 900'000);
  bench.send_one(R"({"a":1,"b":2})", synced_at(noon - 7));
  bench.send_one(R"({"a":1,"b":2})", estimated_at(noon - 900'000));
  bench.send_one(R"({"a":1,"b":2})", synced_at(noon - 7 - least_synced_correction_ms));

  CHECK(bench.stored().ts == noon - 7);
  CHECK(bench.stored().time_quality == TimeQuality::synced);
  CHECK(bench.stored().received_at == noon);
  CHECK(bench.stored().payload == R"({"a":1,"b":2})");
  CHECK(bench.total().duplicates == 4);

  bench.send_one(R"({"a":1,"b":2})", synced_at(noon - 7 - max_synced_difference_ms));
  CHECK(bench.stored().ts == noon - 7 - max_synced_difference_ms);
  CHECK(bench.conflicts().empty());
}

TEST_CASE("a conflict is receipted and kept once, and the first reading stands") {
  ON_EACH_STORE();
  bench.send_one(R"({"a":1})", synced_at(noon));
  for (int resend = 0; resend < 2; ++resend) {
    CHECK(bench.send_one(R"({"a":2})", synced_at(noon)) == 1);
    CHECK(bench.send_one(R"({"a":1})", synced_at(noon - max_synced_difference_ms - 1)) == 1);
  }
  CHECK(bench.conflicts().size() == 2);
  CHECK(bench.total().conflicts == 2);
  CHECK(bench.stored().payload == R"({"a":1})");
  CHECK(bench.stored().ts == noon);
}

TEST_CASE("a seq that comes twice in one batch is judged like any copy") {
  ON_EACH_STORE();
  CHECK(bench.send({1, 2, {record(2), record(1, R"({"a":1})"), record(1, R"({"a":2})"), record(2)}}) == 2);
  CHECK(bench.stored().payload == R"({"a":1})");
  REQUIRE(bench.conflicts().size() == 1);
  CHECK(bench.conflicts()[0].payload == R"({"a":2})");
  CHECK(bench.total().duplicates == 1);
}

TEST_CASE("an undecoded struct gives way to a decoded copy of the same time") {
  const std::string undecoded = R"({"kind":7,"base64":"AQI="})";
  ON_EACH_STORE();
  bench.send_one(undecoded, estimated_at(noon - 900));
  CHECK(bench.stored().payload == undecoded);
  bench.send_one(R"({"t":1})", synced_at(noon));
  bench.send_one(undecoded, synced_at(noon - 900));
  CHECK(bench.stored().payload == R"({"t":1})");
  CHECK(bench.conflicts().empty());
}

TEST_CASE("readings in bytes are merged only where they are shown to be one") {
  struct Pair {
    std::string a, a_time, b, b_time;
    bool conflict;
  };
  const std::string bytes = R"({"kind":0,"base64":"AQI="})";
  const std::string packed = R"({"kind":7,"base64":"AQI="})";
  const std::string decoded = R"({"t":1})";
  const std::string now = synced_at(noon);
  const std::string earlier = synced_at(noon - hour_ms);
  const std::string undated = R"("ts":null)";
  const std::vector<Pair> pairs{
      {bytes, now, R"({"base64":"AQI\u003d","kind":0})", now, false},
      {bytes, undated, bytes, undated, false},
      {bytes, now, bytes, earlier, true},
      {bytes, now, R"({"kind":0,"base64":"AQM="})", now, true},
      {bytes, now, packed, now, true},
      {bytes, now, decoded, now, true},
      {packed, now, packed, estimated_at(noon - hour_ms), false},
      {packed, now, packed, earlier, true},
      {packed, now, R"({"kind":7,"base64":"AQM="})", now, true},
      {packed, now, R"({"kind":8,"base64":"AQI="})", now, true},
      {packed, now, decoded, now, false},
      {packed, now, decoded, earlier, true},
      {packed, now, decoded, estimated_at(noon - hour_ms), true},
      {packed, undated, decoded, undated, true},
      {R"({"kind":7,"base64":"AQI=","t":1})", now, decoded, now, true},
  };
  ON_EACH_STORE();
  Seq seq = 0;
  for (const Pair& pair : pairs) {
    CAPTURE(pair.a, pair.a_time, pair.b, pair.b_time);
    for (const bool swapped : {false, true}) {
      ++seq;
      std::vector<std::string> copies{record(seq, pair.a, pair.a_time), record(seq, pair.b, pair.b_time)};
      if (swapped) std::swap(copies[0], copies[1]);
      for (const std::string& copy : {copies[0], copies[1], copies[1]}) bench.send({seq, seq, {copy}});
      const std::vector<Reading> kept = bench.conflicts(seq);
      REQUIRE(kept.size() == (pair.conflict ? 1 : 0));
      if (!pair.conflict) continue;
      CHECK(bench.stored(seq).payload == (swapped ? pair.b : pair.a));
      CHECK(kept[0].payload == (swapped ? pair.a : pair.b));
    }
  }
}

TEST_CASE("a conflict that came undecoded is kept decoded as well") {
  ON_EACH_STORE();
  bench.send_one(R"({"t":1})", synced_at(noon - hour_ms));
  for (const char* values : {R"({"kind":7,"base64":"AQI="})", R"({"t":2})", R"({"t":2})"}) {
    bench.send_one(values, synced_at(noon));
  }
  CHECK(bench.conflicts().size() == 2);
}

}  // namespace larder::server::test
