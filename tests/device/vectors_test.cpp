// The test vectors in docs/internals/compact.md are what a device writes, and what the receiver makes of them.
#include <fstream>
#include <sstream>

#include "bench.hpp"

namespace device_bench {
namespace {

constexpr int64_t new_year_ms = 1767225600000;

std::string hex_of(const std::string& bytes) {
  return larder::server::detail::written_by([&bytes](larder::JsonWriter& json) {
    for (const char byte : bytes) json.hex(static_cast<uint8_t>(byte), 2);
  });
}

constexpr larder::Stamp third_epoch(uint64_t ms) { return 3 * larder::detail::one_epoch + ms; }

// Without white space, so that the page can lay its vectors out.
std::string page() {
  std::stringstream text;
  text << std::ifstream(LARDER_SOURCE_DIR "/docs/internals/compact.md").rdbuf();
  std::string squeezed;
  for (std::string word; text >> word;) squeezed += word;
  return squeezed;
}

class Vector {
 public:
  Vector(uint32_t first, larder::detail::KnownShapes& shapes, const larder::detail::ClockReport& clock = {})
      : writer_(encoder_, {buffer_.data(), buffer_.size()}, 0x5c1e9a40d2b37f08, 0x7f3a0001, first, 420, shapes) {
    writer_.clock() = clock;
    writer_.open();
  }

  // With a stamp of the tick if there is a `bracket`, and otherwise with the caller's time.
  Vector& add(larder::Stamp stamp, const larder::detail::Bracket* bracket, const std::string& bytes,
              uint32_t kind = larder::json_kind) {
    larder::Reading reading = {stamp, kind, memcpy(writer_.spare(), bytes.data(), bytes.size()), bytes.size()};
    const larder::Time time = {static_cast<int64_t>(stamp),
                               stamp == 0 ? larder::TimeQuality::unknown : larder::TimeQuality::synced};
    larder::Record record = {time, &reading, &larder::detail::Decoders<>::decode, 0, bracket != nullptr, {}};
    REQUIRE(writer_.add_record(record, reading, bracket));
    return *this;
  }

  Vector& lose(uint32_t last, const char* why) {
    REQUIRE(writer_.add_loss(last, why));
    return *this;
  }

  Vector& refuse(const larder::Refusal& refusal) {
    REQUIRE(writer_.add_refusal(refusal));
    return *this;
  }

  std::string close() {
    writer_.close(larder::detail::crc_of_text(0, "d/up/data/main"));
    return {buffer_.data(), writer_.sink().size()};
  }

 private:
  larder::Encoder encoder_ = larder::compact_encoder();
  std::array<char, 1024> buffer_{};
  larder::detail::BatchWriter writer_;
};

}  // namespace

TEST_CASE("the compact wire's test vectors are right") {
  larder::detail::KnownShapes known;
  using larder::detail::SyncPoint;
  const SyncPoint fix = {third_epoch(59000), new_year_ms - 1000, 500, larder::TimeSource::own, false, false};
  const SyncPoint answer = {third_epoch(900000), new_year_ms + 840020, 60, larder::TimeSource::receiver, false, false};
  const larder::detail::ClockReport clock = {third_epoch(960200), 0x2b7e1516, larder::rc_tick(), 1, {&answer}};
  const larder::detail::Bracket between = {fix, answer};
  const larder::detail::Bracket past = {answer, {}};
  const std::string backlog = Vector(412, known, clock)
                                  .lose(413, "evicted")
                                  .add(third_epoch(60000), &between, R"({"temp_c":11.7,"pump":"off","ec":2783})")
                                  .add(third_epoch(360000), &between, R"({"temp_c":11.6,"pump":"off","ec":2779})")
                                  .add(third_epoch(660003), &between, R"({"temp_c":12,"pump":"on","ec":null})")
                                  .add(new_year_ms + 700000, nullptr, R"({"temp_c":12,"pump":"on","ec":1})")
                                  .add(0, nullptr, "abc", larder::bytes_kind)
                                  .close();
  known.on_receipt();
  const std::string live = Vector(420, known, clock)
                               .add(third_epoch(960000), &past, R"({"temp_c":-0.5,"pump":"off","ec":0})")
                               .refuse({419, 420, 3, larder::RefusalCause::bad_reading, 7})
                               .close();

  const std::string text = page();
  larder::server::MemoryStore store;
  larder::server::Receiver receiver(store);
  const auto answer_to = [&receiver](const std::string& level, const std::string& message) {
    return hex_of(receiver.handle({{"larder/d/up/" + level, message}}, new_year_ms + 900310).replies.at(0).payload);
  };
  const std::string request = larder::server::with_checksum("d/up/time", {"\x81\x01\x00\x3a\x7f", 5});
  std::vector<std::string> vectors = {answer_to("data/main", live), hex_of(request), answer_to("time", request)};
  larder::server::Shapes shapes;
  for (const std::string& batch : {backlog, live})
    vectors.insert(vectors.end(), {hex_of(batch), larder::server::expand_batch("d", batch, shapes).json,
                                   answer_to("data/main", batch)});
  for (const std::string& vector : vectors) {
    CAPTURE(vector);
    const bool is_on_the_page = text.find(vector) != std::string::npos;
    CHECK(is_on_the_page);
  }
}

TEST_CASE("the compact wire of 0.2.0 is still read, with its arrives, revised and device_ts") {
  larder::server::Shapes shapes;
  const std::string batch("\x81\x01\x04tokn_stream_\x01\x01\xff\xdf\xb7\xe4\xb6\x33\x1e\x14\x01\x02{}\x02", 30);
  const json record = json::parse(larder::server::expand_batch("d", batch, shapes).json)["records"][0];
  CHECK(record == json{{"seq", 1},
                       {"ts", new_year_ms},
                       {"time", "revised"},
                       {"device_ts", new_year_ms + 10},
                       {"values", json::object()}});
}

TEST_CASE("a compact batch that is cut short or goes on is refused, and a small one cannot expand without bound") {
  using larder::server::expand_batch;
  larder::detail::KnownShapes known;
  larder::server::Shapes shapes;
  const std::string batch = Vector(1, known).add(new_year_ms, nullptr, R"({"a":1})").lose(3, "torn").close();
  for (size_t size = 1; size < batch.size(); ++size)
    CHECK_THROWS_AS(expand_batch("d", batch.substr(0, size), shapes), larder::server::Malformed);
  CHECK_THROWS_WITH(expand_batch("d", batch + '\0', shapes), Catch::Contains("after its end"));

  // One shape of 60,000 bytes, and 254 records of one byte each that repeat it.
  const std::string bomb = std::string("\x81\xff\x00", 3) + std::string(12, 'x') + "\x01\x01\x01\x10{\"" +
                           std::string(60000, 'k') + "\":[]}" + std::string(255, '\0');
  CHECK_THROWS_WITH(expand_batch("d", bomb, shapes), Catch::Contains("4 MiB"));
}

}  // namespace device_bench
