// Any message on the compact wire is malformed, asks for a shape, or becomes a bounded batch of sound readings. And any
// JSON texts come out of that wire as they went in.
#include <larder/forward/compact.hpp>
#include <larder/server/batch_parser.hpp>
#include <larder/server/compact_batch.hpp>

#include "fuzz.hpp"
#include "journal/texts.hpp"

namespace {

using namespace larder;  // NOLINT(google-build-using-namespace)
using test::insist;

server::Batch parsed(const server::ExpandedBatch& expanded) {
  return server::parse_batch({server::Topic::Kind::data, "d", "main"}, expanded.json, 1767225600000);
}

void read_anything(std::string_view message) try {
  server::Shapes shapes;
  const server::ExpandedBatch expanded = server::expand_batch("d", message, shapes);
  if (expanded.json.empty()) return;
  insist(expanded.json.size() < 2 * server::max_message_bytes, "it expanded beyond the limit");
  const server::Batch batch = parsed(expanded);
  insist(batch.readings.size() + batch.rejections.size() == expanded.records, "records were added or left out");
} catch (const server::Malformed&) {
  return;  // to refuse an input is right too
}

// Every other reading has one, and every fourth a point too.
Stamp stamp_for(size_t index, const std::string& text) {
  return index % 2 == 0 ? 0 : (1 + text.size() % 3) * detail::one_epoch + text.size() * 1000;
}

// The message that holds `texts`.
std::string write_batch(const std::vector<std::string>& texts) {
  std::vector<char> buffer(32768);
  ByteSink sink(buffer.data(), buffer.size());
  const Encoder encoder = compact_encoder();
  detail::KnownShapes shapes;
  const detail::SyncPoint point{2 * detail::one_epoch + 5000, 1767225600000, 500, TimeSource::own, false, false};
  BatchSummary summary{1,  1,      SeqRange{1, 0}, 99, 0, {}, {3 * detail::one_epoch, 7, rc_tick(), 1, {&point}},
                       {}, nullptr};
  BatchState state;
  state.shapes = &shapes;
  state.ticks = detail::compact::Timeline(summary.clock.sent);
  encoder.ops.open(encoder, sink, summary);
  for (const std::string& text : texts) {
    const Reading reading{stamp_for(state.records, text), json_kind, text.data(), text.size()};
    const Time time{1767225600000 + static_cast<int64_t>(text.size()), TimeQuality::synced};
    const Record record{time, &reading, nullptr, 0, reading.stamp != 0, {state.records % 4 == 1 ? &point : nullptr}};
    encoder.ops.add(encoder, sink, record, state);
    ++state.records;
    state.previous = text.data();
    state.previous_size = text.size();
  }
  encoder.ops.close(encoder, sink, summary, state);
  return {buffer.data(), sink.size()};
}

}  // namespace

void larder::test::fuzz(std::string_view input) {
  read_anything(input);
  detail::Reply reply;
  detail::compact::read_reply(input.data(), input.size(), reply);

  std::vector<std::string> lines;
  for (TextMaker maker(input); maker.has_more() && lines.size() < 12;) lines.push_back(maker.object());
  std::string message = write_batch(lines);
  server::Shapes shapes;
  const server::Batch batch = parsed(server::expand_batch("d", message, shapes));
  for (const server::Reading& reading : batch.readings) {
    const auto index = static_cast<size_t>(reading.seq - 1);
    insist(reading.payload == lines.at(index), "a text was changed");
    insist(reading.stamp == stamp_for(index, lines.at(index)), "a stamp was changed");
  }
  insist(batch.readings.size() + batch.rejections.size() == lines.size(), "a text went missing");

  // A sound message with one byte changed gets further than most inputs do.
  if (input.size() < 2) return;
  message[static_cast<uint8_t>(input.back()) % message.size()] = input[input.size() - 2];
  read_anything(message);
}
