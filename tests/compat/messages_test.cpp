// What firmware of 0.2.0 sent, with the replies and rows that its own receiver made of it. Each fixture has a line for
// each message, and then one for each reading and each loss. A payload of the compact wire is an array of bytes.
#include <fstream>
#include <larder/server/memory_store.hpp>
#include <larder/server/receiver.hpp>
#include <nlohmann/json.hpp>

#include "support/catch.hpp"

namespace compat {
namespace {

using Json = nlohmann::json;

std::string payload_of(const Json& message) {
  const Json& payload = message.at("payload");
  if (payload.is_string()) return payload;
  const std::vector<unsigned char> bytes = payload;
  return {bytes.begin(), bytes.end()};
}

// The receiver of 0.2.0 said in a reply whether it confirmed a time. Today's confirms none.
std::string without_in_time(std::string reply) {
  if (larder::server::is_compact(reply)) reply[1] = static_cast<char>(reply[1] & ~2);
  const size_t at = reply.find(R"(,"in_time":)");
  return at == std::string::npos ? reply : reply.substr(0, at) + '}';
}

// JSON gives no meaning to the order of keys.
std::string in_one_order(const std::string& reply) {
  return larder::server::is_compact(reply) ? reply : nlohmann::json::parse(reply).dump();
}

Json rows_in(const larder::server::MemoryStore& store) {
  Json rows = Json::array();
  for (const auto& [key, stream] : store.streams()) {
    for (const auto& [seq, reading] : stream.readings) {
      rows.push_back(
          {{"reading", {key.lane, key.stream, seq, reading.ts, name_of(reading.time_quality), reading.payload}}});
    }
    for (const auto& [last, span] : stream.spans) {
      if (!span.awaited()) rows.push_back({{"loss", {key.lane, key.stream, span.range.first, last, span.reason}}});
    }
  }
  return rows;
}

}  // namespace

TEST_CASE("the messages of 0.2.0 get the same replies and leave the same rows, but no time is confirmed") {
  const std::string wire = GENERATE("json", "compact");
  std::ifstream lines(LARDER_SOURCE_DIR "/tests/compat/fixtures/0.2.0-" + wire + ".jsonl");
  larder::server::MemoryStore store;
  larder::server::Receiver receiver(store);
  Json rows = Json::array();
  int confirmed = 0;  // at most
  for (std::string text; std::getline(lines, text);) {
    CAPTURE(text);
    const Json line = Json::parse(text);
    if (!line.contains("topic")) {
      rows.push_back(line);
      continue;
    }
    const larder::server::Outcome outcome = receiver.handle({{line.at("topic"), payload_of(line)}}, line.at("at"));
    REQUIRE(outcome.malformed + outcome.damaged.size() == 0);
    REQUIRE(outcome.replies.size() == line.at("replies").size());
    for (size_t i = 0; i < outcome.replies.size(); ++i) {
      const std::string reply = in_one_order(outcome.replies[i].payload);
      confirmed += reply != in_one_order(payload_of(line.at("replies")[i])) ? 1 : 0;
      REQUIRE(outcome.replies[i].topic == line.at("replies")[i].at("topic").get<std::string>());
      REQUIRE(reply == in_one_order(without_in_time(payload_of(line.at("replies")[i]))));
    }
  }
  REQUIRE(rows.size() > 20);
  Json found = rows_in(store);
  for (size_t i = 0; i < std::min(found.size(), rows.size()); ++i) {
    const bool was_confirmed = found[i].contains("reading") && found[i]["reading"][4] == "estimated" &&
                               rows[i]["reading"][4] == "synced" && confirmed-- > 0;
    if (was_confirmed) found[i]["reading"][4] = "synced";
  }
  CHECK(found == rows);
  const larder::server::Device device = store.hold_device("probe");
  CHECK(device.link == "sleeping");
  CHECK(device.heartbeat.every_s != 0);
}

}  // namespace compat
