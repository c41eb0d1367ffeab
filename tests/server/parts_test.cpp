// The receiver's side of a reading that comes in parts.
#include "server/bench.hpp"

namespace larder::server::test {
namespace {

constexpr std::string_view whole_reading = R"({"note":"é, and a text that is too long for one message"})";

std::string little_endian(size_t value, size_t size) {
  std::string bytes;
  for (size_t i = 0; i < size; ++i) bytes += static_cast<char>(value >> 8 * i);
  return bytes;
}

std::string part_bytes(size_t offset, size_t size, std::string_view whole = whole_reading) {
  return little_endian(json_kind, 4) + little_endian(larder::detail::crc32(0, whole.data(), whole.size()), 4) +
         little_endian(whole.size(), 2) + little_endian(offset, 2) + std::string(whole.substr(offset, size));
}

Message part_message(const std::string& bytes) {
  Message message =
      Draft{1, 1, {record(1, fmt::format(R"({{"kind":0,"base64":"{}"}})", detail::to_base64(bytes)))}}.message();
  message.topic += "~part";
  return message;
}

// The receipt's `last` and `parts`.
std::pair<Seq, size_t> answer_to_part(Bench& bench, const std::string& bytes) {
  const Outcome outcome = bench.handle({part_message(bytes)});
  CAPTURE(outcome.notices);
  REQUIRE(outcome.replies.size() == 1);
  const nlohmann::json receipt = nlohmann::json::parse(outcome.replies[0].payload);
  return {receipt.at("last"), receipt.at("parts")};
}

using PartAnswer = std::pair<Seq, size_t>;

}  // namespace

TEST_CASE("parts that come early, twice or overlapping make one reading, with a new receiver for each") {
  ON_EACH_STORE();
  CHECK(answer_to_part(bench, part_bytes(20, 20)) == PartAnswer{0, 0});
  CHECK(answer_to_part(bench, part_bytes(0, 20)) == PartAnswer{0, 20});
  CHECK(answer_to_part(bench, part_bytes(0, 10)) == PartAnswer{0, 20});
  CHECK(answer_to_part(bench, part_bytes(15, 25)) == PartAnswer{0, 40});
  CHECK_FALSE(bench.find(1));
  CHECK(answer_to_part(bench, part_bytes(40, 99)) == PartAnswer{1, whole_reading.size()});
  CHECK(bench.stored().payload == whole_reading);
  CHECK(answer_to_part(bench, part_bytes(0, 20)) == PartAnswer{1, whole_reading.size()});
  CHECK(answer_to_part(bench, part_bytes(0, 20)) == PartAnswer{0, 20});
}

TEST_CASE("a probe is told how much there is of the reading at which it stands") {
  ON_EACH_STORE();
  answer_to_part(bench, part_bytes(0, 20));
  for (const Seq seq : {1, 2}) {
    Message probe = Draft{seq, seq - 1, {}}.message();
    probe.payload = with_checksum(probe.topic.substr(probe.topic.find('/') + 1), probe.payload);
    CHECK(nlohmann::json::parse(bench.handle({probe}).replies.at(0).payload).at("parts") == (seq == 1 ? 20 : 0));
  }
}

TEST_CASE("parts of two readings are never joined, and a reading with a wrong CRC starts again") {
  ON_EACH_STORE();
  CHECK(answer_to_part(bench, part_bytes(0, 20, R"({"other":"a text of the same seq, from a twin"})")).second == 20);
  CHECK(answer_to_part(bench, part_bytes(20, 99)) == PartAnswer{0, 0});
  std::string changed = part_bytes(0, 99);
  changed[30] = '#';
  CHECK(answer_to_part(bench, changed) == PartAnswer{0, 0});
  CHECK_FALSE(bench.find(1));
}

TEST_CASE("a malformed part has no receipt") {
  Bench bench("memory");
  Message text = readings(1, 1).message();
  text.topic += "~part";
  const Outcome outcome = bench.handle({text, part_message("short"), part_message(part_bytes(0, 99) + "more")});
  CHECK(outcome.malformed == 3);
  CHECK(outcome.replies.empty());
}

}  // namespace larder::server::test
