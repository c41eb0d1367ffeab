#include "store/postgres_store.hpp"

#include <algorithm>

#include "store/postgres_readings.hpp"
#include "store/postgres_reads.hpp"
#include "store/postgres_session.hpp"
#include "store/postgres_writes.hpp"

namespace larder::cli {
namespace {

// A device's row in `devices` is the lock on all of its rows. That lock, and no unique index, keeps a reading from
// being stored twice, so `readings` may be partitioned by time.
//
// A commit's usual batches cost a few round trips in all: their rows are fetched together, and written together.
class PostgresStore final : public SqlStore {
 public:
  PostgresStore(const std::string& url, Access access) : SqlStore(make_postgres_session(url, access)) {}

  // A copy of a whole cluster has the same object ids, so the server is known by the microsecond of its start.
  std::string instance() override try {
    std::string found;
    session().begin_reading();
    session().query(
        "SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_database(), "
        "'larder_schema'::regclass::oid)",
        {}, [&found](const sql::Row& row) { found = row.text(0); });
    session().commit();
    return found;
  } catch (...) {
    session().rollback();
    throw;
  }

  sql::Session& session() override {
    writes_.send(SqlStore::session());
    return SqlStore::session();
  }

  void begin() override {
    reads_ = {};
    SqlStore::begin();
  }

  void rollback() noexcept override {
    writes_ = {};
    SqlStore::rollback();
  }

  void prepare(const server::Agenda& agenda) override { reads_ = fetch_agenda(session(), agenda); }

  server::Device hold_device(const std::string& id) override {
    if (reads_.devices.count(id) == 0) reads_.devices.merge(fetch_agenda(session(), {{id}, {}}).devices);
    const auto found = reads_.devices.find(id);
    if (found == reads_.devices.end()) throw server::StoreError("a device was deleted while it was being held");
    return found->second;
  }

  void put_device(const server::Device& device) override {
    update_if_fetched(reads_.devices, device.id, device);
    writes_.put(device);
  }

  std::optional<server::Lane> find_lane(const Key& key) override {
    const auto found = reads_.lanes.find(PostgresReads::lane_of(key));
    return found != reads_.lanes.end() ? found->second : SqlStore::find_lane(key);
  }

  void put_lane(const server::Lane& lane) override {
    update_if_fetched(reads_.lanes, {lane.device, lane.name, ""}, lane);
    writes_.put(lane);
  }

  std::optional<server::Stream> find_stream(const Key& key) override {
    const auto found = reads_.streams.find(key);
    return found != reads_.streams.end() ? found->second : SqlStore::find_stream(key);
  }

  std::optional<server::Stream> find_current_stream(const Key& key) override {
    if (reads_.lanes_without_streams.count(PostgresReads::lane_of(key)) != 0) return std::nullopt;
    return SqlStore::find_current_stream(key);
  }

  void put_stream(const server::Stream& stream) override {
    reads_.lanes_without_streams.erase(PostgresReads::lane_of(stream.key));
    update_if_fetched(reads_.streams, stream.key, stream);
    writes_.put(stream);
  }

  std::optional<server::Span> next_span(const Key& key, server::Seq seq) override {
    const auto spans = reads_.spans.find(key);
    if (spans == reads_.spans.end() || seq < spans->second.from) return SqlStore::next_span(key, seq);
    const auto next = spans->second.by_last.lower_bound(seq);
    return next != spans->second.by_last.end() ? std::optional(next->second) : std::nullopt;
  }

  void put_span(const Key& key, const server::Span& span) override {
    if (reads_.spans.count(key) != 0) reads_.spans[key].by_last[span.range.last] = span;
    writes_.put(key, span.range.last, span);
  }

  void erase_span(const Key& key, server::Seq last) override {
    if (reads_.spans.count(key) != 0) reads_.spans[key].by_last.erase(last);
    writes_.put(key, last, std::nullopt);
  }

  std::vector<size_t> insert_readings(const Key& key, const std::vector<server::Reading>& readings) override {
    if (readings.empty()) return {};
    reads_.stamped.erase(key);
    const bool are_free = reads_.take_if_free(key, {readings.front().seq, readings.back().seq});
    const std::set<server::Seq> stored = are_free ? std::set<server::Seq>() : stored_among(key, readings);
    std::vector<size_t> taken;
    for (size_t i = 0; i < readings.size(); ++i) {
      if (stored.count(readings[i].seq) != 0) {
        taken.push_back(i);
      } else {
        writes_.add(key, readings[i]);
      }
    }
    return taken;
  }

  std::vector<server::ClockPage> clock_pages(const server::ClockKey& key, Stamp stamp, size_t around) override {
    const auto found = reads_.pages.find(key);
    if (found == reads_.pages.end() || around + 1 != PostgresReads::last_pages ||
        (!found->second.empty() && stamp < found->second.back().from))
      return SqlStore::clock_pages(key, stamp, around);
    return found->second;
  }

  void put_clock_page(const server::ClockKey& key, const server::ClockPage& page) override {
    writes_.put(key, page);
    const auto found = reads_.pages.find(key);
    if (found == reads_.pages.end()) return;
    std::vector<server::ClockPage>& pages = found->second;
    const auto place =
        std::find_if(pages.begin(), pages.end(), [&page](const auto& other) { return other.from >= page.from; });
    *(place != pages.end() && place->from == page.from ? place : pages.emplace(place)) = page;
    if (pages.size() > PostgresReads::last_pages) pages.erase(pages.begin());
  }

  std::vector<server::Reading> stamped_readings(const Key& key, server::Range range, size_t limit) override {
    const auto fetched = reads_.stamped.find(key);
    if (fetched == reads_.stamped.end() || range.first < fetched->second.seqs.first)
      return SqlStore::stamped_readings(key, range, limit);
    std::vector<server::Reading> found;
    for (const server::Reading& reading : fetched->second.readings) {
      if (reading.seq >= range.first && reading.seq <= range.last && found.size() < limit) found.push_back(reading);
    }
    const bool is_whole = found.size() == limit || range.last <= fetched->second.seqs.last;
    return is_whole ? found : SqlStore::stamped_readings(key, range, limit);
  }

  void update_time(const Key& key, const server::Reading& reading) override {
    reads_.stamped.erase(key);
    writes_.put_time(key, reading);
  }

  void update_reading(const Key& key, const server::Reading& reading) override {
    reads_.stamped.erase(key);
    session().run(postgres_start_cursors(), {cursor_floor()});
    SqlStore::update_reading(key, reading);
  }

  void delete_readings(const Key& key, server::Range seqs, PruneLimits limits, const sql::Visitor& visit) override {
    delete_within("DELETE FROM readings WHERE device = ?1 AND lane = ?2 AND stream = ?3", key, seqs, limits, visit);
  }

  void erase_readings(const std::string& device) override {
    session().run("DELETE FROM readings WHERE device = ?1", {device});
  }

  server::Listening hold_listening() override {
    return find(rows::select(rows::listening, "WHERE id = 1 FOR UPDATE"), {}, rows::listening_in)
        .value_or(server::Listening());
  }

 private:
  // The rows that are held back can stay so: they take their cursors later, under the same lock.
  std::string_view take_cursor() override {
    SqlStore::session().run(postgres_start_cursors(), {cursor_floor()});
    return "nextval('larder_cursor')";
  }

  template <typename Rows, typename Record>
  static void update_if_fetched(Rows& fetched, const typename Rows::key_type& key, const Record& record) {
    const auto found = fetched.find(key);
    if (found != fetched.end()) found->second = record;
  }

  std::set<server::Seq> stored_among(const Key& key, const std::vector<server::Reading>& readings) {
    PostgresArray seqs;
    for (const server::Reading& reading : readings) seqs.add(reading.seq);
    std::set<server::Seq> stored;
    session().query(
        "SELECT seq FROM unnest(?4::bigint[]) wanted, LATERAL "
        "(SELECT seq FROM readings WHERE device = ?1 AND lane = ?2 AND stream = ?3 AND seq = wanted LIMIT 1) found",
        {key.device, key.lane, key.stream, seqs.text()},
        [&stored](const sql::Row& row) { stored.insert(row.integer(0)); });
    return stored;
  }

  PostgresReads reads_;
  PostgresWrites writes_;
};

}  // namespace

std::unique_ptr<SqlStore> make_postgres_store(const std::string& url, Access access) {
  return std::make_unique<PostgresStore>(url, access);
}

}  // namespace larder::cli
