// The messages of the two feeds.
#include "feeds/payloads.hpp"
#include "feeds/size_limit.hpp"
#include "operate/peer.hpp"

namespace larder::test {
namespace {

constexpr std::string_view payload_opening =
    R"({"device":"d","lane":"main","stream":"s","seq":3,"ts":5,"time_quality":"synced","received_at":7)";

// What follows the identity and time.
template <typename Compose>
std::string rest_of_payload(Compose compose, const std::string& values, size_t max_bytes = 65536) {
  const std::string payload = compose({"d", "main", "s"}, {3, 5, server::TimeQuality::synced, 7, values}, max_bytes);
  REQUIRE(payload.substr(0, payload_opening.size()) == payload_opening);
  REQUIRE(payload.size() <= max_bytes);
  return payload.substr(payload_opening.size());
}

std::string flat(const std::string& values) {
  const std::string cursors = R"(,"larder_after":8,"larder_cursor":9)";
  const auto compose = [](const server::StreamKey& key, const server::Reading& reading, size_t max_bytes) {
    return cli::flat_payload(key, reading, max_bytes, {8, 9});
  };
  const std::string rest = rest_of_payload(compose, values);
  REQUIRE(rest.substr(0, cursors.size()) == cursors);
  return rest.substr(cursors.size());
}

}  // namespace

TEST_CASE("a flat message keeps each value's spelling, and names a nested one by its path") {
  REQUIRE(flat("{}") == "}");
  REQUIRE(flat(R"({ "a" : 55.0, "b":18446744073709551616, "é\"":"x\n{", "n":null })") ==
          R"(,"a":55.0,"b":18446744073709551616,"é\"":"x\n{","n":null})");
  REQUIRE(flat(R"({"gps":{"lat":1,"ts":2},"t":[3,[4],{"x":5}],"e":{},"f":[]})") ==
          R"(,"gps.lat":1,"gps.ts":2,"t.0":3,"t.1.0":4,"t.2.x":5,"e":null,"f":null})");
  REQUIRE(flat(R"({"a":)" + std::string(15, '[') + "1" + std::string(15, ']') + "}") ==
          R"(,"a.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0":1})");
}

TEST_CASE("no value's key can stand in for identity or time, or for another value") {
  REQUIRE(
      flat(R"({"device":"x","lane":1,"stream":1,"seq":1,"ts":1,"time_quality":1,"received_at":1,"too_large":1})") ==
      R"(,"_device":"x","_lane":1,"_stream":1,"_seq":1,"_ts":1,"_time_quality":1,"_received_at":1,"_too_large":1})");
  REQUIRE(flat(R"({"cursor":1,"larder_cursor":2})") == R"(,"cursor":1,"_larder_cursor":2})");
  REQUIRE(flat(R"({"ts":1,"_ts":2,"TS":3,"\u0074s":4,"ts\u0000":5,"seq":[],"_a":6,"tsp":7,"":{"ts":8}})") ==
          R"(,"_ts":1,"__ts":2,"_TS":3,"_\u0074s":4,"_ts\u0000":5,"_seq":null,"_a":6,"tsp":7,".ts":8})");
}

TEST_CASE("a message over the limit goes without its values") {
  const size_t size = payload_opening.size() + std::string(R"(,"values":{"a":"0123456789"}})").size();
  REQUIRE(rest_of_payload(cli::latest_payload, R"({"a":"0123456789"})", size) == R"(,"values":{"a":"0123456789"}})");
  REQUIRE(rest_of_payload(cli::latest_payload, R"({"a":"0123456789"})", size - 1) == R"(,"too_large":true})");

  // Flattened in full, this would take 50 GB.
  std::string values = R"({")" + std::string(500'000, 'k') + R"(":[0)";
  for (int i = 0; i < 100'000; ++i) values += ",0";
  REQUIRE(flat(values + "]}") == R"(,"too_large":true})");
}

TEST_CASE("a feed's limit on size falls for an hour, and not at all once size has been shown not to be the cause") {
  cli::SizeLimit limit;
  const auto now = std::chrono::steady_clock::now();
  const size_t most = limit.bytes(now);
  for (int i = 0; i < 3; ++i) limit.note_hang_up(400, now);
  CHECK(limit.bytes(now) == 300);
  CHECK(limit.bytes(now + std::chrono::hours(1)) == most);
  for (const size_t size : {200U, 400U}) {
    for (int i = 0; i < 6; ++i) limit.note_hang_up(size, now);
    CHECK(limit.bytes(now) == most);
  }
}

}  // namespace larder::test
