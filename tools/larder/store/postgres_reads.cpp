#include "store/postgres_reads.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "store/postgres_array.hpp"

namespace larder::cli {
namespace {

// One subquery for each of many keys. LATERAL keeps the planner to a look-up for each, in the order given.
class Lookups {
 public:
  void add(const server::StreamKey& key, server::Range seqs = {}) {
    keys_.add(key);
    firsts_.add(seqs.first);
    lasts_.add(seqs.last);
  }

  // `subquery` must have a LIMIT. It finds the key in d, l and s, and the range in low and high.
  void run(sql::Session& session, std::string_view subquery, const sql::Visitor& visit,
           std::string_view columns = "found.*") const {
    if (firsts_.empty()) return;
    session.query(fmt::format("SELECT {} FROM unnest(?1::text[], ?2::text[], ?3::text[], ?4::bigint[], ?5::bigint[]) "
                              "wanted (d, l, s, low, high), LATERAL ({}) found",
                              columns, subquery),
                  {keys_.devices.text(), keys_.lanes.text(), keys_.streams.text(), firsts_.text(), lasts_.text()},
                  visit);
  }

 private:
  PostgresKeys keys_;
  PostgresArray firsts_, lasts_;
};

void fetch_devices(sql::Session& session, const server::Agenda& agenda, PostgresReads& reads) {
  if (agenda.devices.empty()) return;
  PostgresArray blank;
  Lookups ids;
  for (const std::string& id : agenda.devices) {
    rows::values_of(server::Device{id}, [&blank](sql::Values row) { blank.add_row(row); });
    ids.add({id, "", ""});
  }
  // This waits for a receiver that is creating the same device.
  session.run("INSERT INTO devices SELECT * FROM unnest(?1::devices[]) ON CONFLICT DO NOTHING", {blank.text()});
  ids.run(session, rows::select(rows::devices, "WHERE device = d LIMIT 1 FOR UPDATE"),
          [&reads](const sql::Row& row) { reads.devices[row.text(0)] = rows::device_in(row); });
}

void fetch_lanes(sql::Session& session, const server::Agenda& agenda, PostgresReads& reads) {
  Lookups all;
  for (const auto& [key, seqs] : agenda.batches) {
    if (reads.lanes.try_emplace(PostgresReads::lane_of(key)).second) all.add(key);
  }
  all.run(session, rows::select(rows::lanes, "WHERE device = d AND lane = l LIMIT 1"), [&reads](const sql::Row& row) {
    reads.lanes[{row.text(0), row.text(1), ""}] = rows::lane_in(row);
  });

  Lookups unknown;
  for (const auto& [key, lane] : reads.lanes) {
    if (lane) continue;
    unknown.add(key);
    reads.lanes_without_streams.insert(key);
  }
  unknown.run(session, "SELECT device, lane FROM streams WHERE device = d AND lane = l LIMIT 1",
              [&reads](const sql::Row& row) {
                reads.lanes_without_streams.erase({row.text(0), row.text(1), ""});
              });
}

void fetch_streams(sql::Session& session, const server::Agenda& agenda, PostgresReads& reads) {
  Lookups all;
  for (const auto& [key, seqs] : agenda.batches) {
    if (reads.streams.try_emplace(key).second) all.add(key);
  }
  all.run(session, rows::select(rows::streams, "WHERE device = d AND lane = l AND stream = s LIMIT 1"),
          [&reads](const sql::Row& row) { reads.streams[rows::key_in(row)] = rows::stream_in(row); });
}

// A batch works on the spans from the one before it, and `through` on those after itself. A stream with a great many
// is left out, so that a batch does not pay for all of them.
void fetch_spans(sql::Session& session, const server::Agenda& agenda, PostgresReads& reads) {
  constexpr size_t too_many = 32;
  for (const auto& [key, seqs] : agenda.batches) {
    const std::optional<server::Stream>& stream = reads.streams.at(key);
    server::Seq& from =
        reads.spans.try_emplace(key, PostgresReads::Spans{stream ? stream->through : 0}).first->second.from;
    from = std::min(from, seqs.first - 1);
  }
  Lookups known;
  for (const auto& [key, spans] : reads.spans) {
    if (reads.streams.at(key)) known.add(key, {spans.from, 0});
  }
  const std::string clauses = fmt::format(
      "WHERE device = d AND lane = l AND stream = s AND last_seq >= low ORDER BY last_seq LIMIT {}", too_many);
  known.run(session, rows::select(rows::spans, clauses), [&reads](const sql::Row& row) {
    const auto spans = reads.spans.find(rows::key_in(row));
    spans->second.by_last[row.integer(3)] = rows::span_in(row);
    if (spans->second.by_last.size() == too_many) reads.spans.erase(spans);
  });
}

void fetch_free_seqs(sql::Session& session, const server::Agenda& agenda, PostgresReads& reads) {
  Lookups all;
  for (const auto& [key, seqs] : agenda.batches) all.add(key, seqs);
  all.run(
      session,
      "SELECT 1 WHERE (SELECT seq FROM readings WHERE device = d AND lane = l AND stream = s AND "
      "seq BETWEEN low AND high ORDER BY seq LIMIT 1) IS NULL LIMIT 1",
      [&reads](const sql::Row& row) {
        reads.free_seqs[rows::key_in(row)].push_back({row.integer(3), row.integer(4)});
      },
      "wanted.*");
}

void fetch_pages(sql::Session& session, const server::Agenda& agenda, PostgresReads& reads) {
  Lookups all;
  for (const server::ClockKey& key : agenda.clocks) {
    if (reads.pages.try_emplace(key).second) all.add({key.device, "", ""}, {key.id, 0});
  }
  const std::string clauses =
      fmt::format("WHERE device = d AND clock = low ORDER BY from_stamp DESC LIMIT {}", PostgresReads::last_pages);
  all.run(session, rows::select(rows::clock_pages, clauses), [&reads](const sql::Row& row) {
    std::vector<server::ClockPage>& pages = reads.pages[rows::clock_place_in(row).first];
    pages.insert(pages.begin(), rows::clock_page_in(row));
  });
}

// A batch's point dates the last few readings before it again, and the first after it sets its spacing.
void fetch_stamped(sql::Session& session, const server::Agenda& agenda, PostgresReads& reads) {
  constexpr size_t most = 5;
  Lookups all;
  for (const auto& [key, seqs] : agenda.batches) {
    const auto clock = reads.pages.lower_bound({key.device, 0});
    const server::Range wanted{seqs.first - 3, server::max_seq + 1};
    if (clock == reads.pages.end() || clock->first.device != key.device) continue;
    if (reads.stamped.try_emplace(key, PostgresReads::Stamped{wanted}).second) all.add(key, wanted);
  }
  const std::string subquery = fmt::format(
      "SELECT {} FROM readings WHERE device = d AND lane = l AND stream = s AND seq >= low AND stamp IS NOT NULL "
      "ORDER BY seq LIMIT {}",
      rows::dated_columns, most);
  all.run(session, subquery, [&reads](const sql::Row& row) {
    PostgresReads::Stamped& stamped = reads.stamped[rows::key_in(row)];
    stamped.readings.push_back(rows::reading_in(row));
    if (stamped.readings.size() == most) stamped.seqs.last = stamped.readings.back().seq;
  });
}

}  // namespace

bool PostgresReads::take_if_free(const server::StreamKey& key, server::Range seqs) {
  std::vector<server::Range>& ranges = free_seqs[key];
  const auto covers = [seqs](server::Range range) { return range.first <= seqs.first && seqs.last <= range.last; };
  const auto overlaps = [seqs](server::Range range) { return range.first <= seqs.last && seqs.first <= range.last; };
  const bool is_free = std::any_of(ranges.begin(), ranges.end(), covers);
  ranges.erase(std::remove_if(ranges.begin(), ranges.end(), overlaps), ranges.end());
  return is_free;
}

PostgresReads fetch_agenda(sql::Session& session, const server::Agenda& agenda) {
  PostgresReads reads;
  for (const auto fetch :
       {fetch_devices, fetch_lanes, fetch_streams, fetch_spans, fetch_free_seqs, fetch_pages, fetch_stamped})
    fetch(session, agenda, reads);
  return reads;
}

}  // namespace larder::cli
