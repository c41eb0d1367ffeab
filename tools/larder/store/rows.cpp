#include "store/rows.hpp"

#include <fmt/format.h>

#include <charconv>

namespace larder::cli::rows {
namespace {

std::vector<std::string_view> columns_in(std::string_view list) {
  std::vector<std::string_view> columns;
  while (!list.empty()) {
    columns.push_back(list.substr(0, list.find(", ")));
    list.remove_prefix(std::min(list.size(), columns.back().size() + 2));
  }
  return columns;
}

}  // namespace

std::string columns(const Table& table, std::int64_t version) {
  std::string list = fmt::format("{}, {}", table.key, table.rest);
  for (const std::string_view column : columns_in(table.since_2))
    list.append(", ").append(version >= 2 ? column : "NULL");
  for (const std::string_view column : columns_in(table.since_3))
    list.append(", ").append(version >= 3 ? column : "NULL");
  return list;
}

std::string select(const Table& table, std::string_view clauses, std::int64_t version) {
  return fmt::format("SELECT {} FROM {} {}", columns(table, version), table.name, clauses);
}

std::string insert(const Table& table, std::string_view clauses) {
  const std::string list = columns(table);
  std::vector<std::string> marks(columns_in(list).size());
  for (size_t i = 0; i < marks.size(); ++i) marks[i] = fmt::format("?{}", i + 1);
  return fmt::format("INSERT INTO {} ({}) VALUES ({}) {}", table.name, list, fmt::join(marks, ", "), clauses);
}

std::string upsert(const Table& table) { return insert(table, or_replace(table)); }

std::string or_replace(const Table& table) {
  std::vector<std::string> changes;
  for (const std::string_view list : {table.rest, table.since_2, table.since_3}) {
    for (const std::string_view column : columns_in(list)) changes.push_back(fmt::format("{0} = excluded.{0}", column));
  }
  return fmt::format("ON CONFLICT ({}) DO UPDATE SET {}", table.key, fmt::join(changes, ", "));
}

std::vector<std::int64_t> gaps_in(std::string_view text) {
  std::vector<std::int64_t> gaps;
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    std::from_chars(word.data(), word.data() + word.size(), gaps.emplace_back());
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
  return gaps;
}

server::Newest newest_in(const sql::Row& row, int column) {
  return {row.text(column), row.integer(column + 1), row.integer(column + 2),
          server::time_quality_named(row.view(column + 3)), row.integer(column + 4)};
}

server::StreamKey key_in(const sql::Row& row) { return {row.text(0), row.text(1), row.text(2)}; }

server::Stream stream_in(const sql::Row& row) {
  return {key_in(row),         row.integer(3), row.integer(4),
          row.integer(5) != 0, row.integer(6), row.integer(7),
          row.integer(8),      row.integer(9), {row.integer(10), row.integer(11), row.integer(12), row.integer(13)}};
}

server::Reading reading_in(const sql::Row& row) {
  return {row.integer(3),
          row.integer(4),
          server::time_quality_named(row.view(5)),
          row.integer(6),
          row.text(7),
          row.optional_integer(8),
          false,
          row.text(9),
          row.optional_integer(10),
          static_cast<Stamp>(row.integer(11)),
          row.integer(12) != 0};
}

std::pair<server::ClockKey, Stamp> clock_place_in(const sql::Row& row) {
  return {{row.text(0), row.integer(1)}, static_cast<Stamp>(sorted_stamp(static_cast<Stamp>(row.integer(2))))};
}

server::ClockPage clock_page_in(const sql::Row& row) {
  return {clock_place_in(row).second, row.text(3), row.integer(4), row.integer(5) != 0};
}

server::Span span_in(const sql::Row& row) { return {{row.integer(4), row.integer(3)}, row.text(5), row.integer(6)}; }

server::Device device_in(const sql::Row& row) {
  const server::Heartbeat heartbeat{row.integer(7),  row.integer(8),  row.integer(9),
                                    row.integer(10), row.integer(11), row.integer(12),
                                    false,           row.text(15),    row.integer(16) != 0};
  return {row.text(0), row.integer(1), row.text(2),    row.integer(3),  row.integer(4),
          heartbeat,   row.integer(5), row.integer(6), row.integer(13), row.integer(14)};
}

server::Lane lane_in(const sql::Row& row) {
  const server::LaneSummary summary{row.text(14), row.integer(15), row.integer(16), row.integer(17), row.integer(18)};
  return {row.text(0),     row.text(1),     newest_in(row, 2), row.integer(7),  row.text(8), gaps_in(row.view(9)),
          row.integer(10), row.integer(11), row.integer(12),   row.integer(13), summary,     row.text(19)};
}

server::Listening listening_in(const sql::Row& row) { return {row.integer(1), row.integer(2), row.integer(3)}; }

void values_of(const server::Device& device, const Use& use) {
  const server::Heartbeat& beat = device.heartbeat;
  use({device.id, device.heard_at, device.link, device.link_at, device.wake_at, device.heartbeat_at, device.refused_at,
       beat.every_s, beat.pending, beat.free_bytes, beat.refused, beat.lost, beat.wear, device.clock_offset_ms,
       device.clock_offset_at, beat.stuck_lane, std::int64_t{beat.clocks_disagree ? 1 : 0}});
}

void values_of(const server::Lane& lane, const Use& use) {
  const server::Newest& newest = lane.newest;
  const server::LaneSummary& summary = lane.summary;
  const std::string gaps = fmt::to_string(fmt::join(lane.gaps_ms, " "));
  use({lane.device,
       lane.name,
       newest.stream,
       newest.seq,
       newest.ts,
       name_of(newest.time_quality),
       newest.received_at,
       lane.reported_at,
       lane.reported_by,
       gaps,
       lane.interleavings,
       lane.interleaved_at,
       lane.conflict_at,
       lane.lost_at,
       summary.current_stream,
       summary.issued,
       summary.lost,
       summary.conflicts,
       summary.pruned,
       lane.child_key});
}

void values_of(const server::Stream& stream, const Use& use) {
  use({stream.key.device, stream.key.lane, stream.key.stream, stream.head, stream.through,
       std::int64_t{stream.current ? 1 : 0}, stream.last_heard, stream.returned_at, stream.duplicates, stream.conflicts,
       stream.pruned.count, stream.pruned.last_seq, stream.pruned.before, stream.pruned.last_cursor});
}

void values_of(const server::StreamKey& key, const server::Span& span, const Use& use) {
  use({key.device, key.lane, key.stream, span.range.last, span.range.first, span.reason, span.declared_at});
}

void values_of(const server::ClockKey& key, const server::ClockPage& page, const Use& use) {
  use({key.device, key.id, sorted_stamp(page.from), page.text, page.newest_ms, std::int64_t{page.is_stale ? 1 : 0}});
}

void scan_spans(sql::Session& session, const server::Store::SpanVisitor& visit, std::int64_t version) {
  const std::string sql = fmt::format("SELECT {}, first_seq, last_seq, reason FROM streams JOIN spans USING ({})",
                                      columns(streams, version), streams.key);
  session.query(sql, {}, [&visit](const sql::Row& row) {
    visit(stream_in(row), {{row.integer(14), row.integer(15)}, row.text(16)});
  });
}

}  // namespace larder::cli::rows
