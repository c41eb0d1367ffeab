// The receiver's store in SQL that both databases understand. Each adds its own way to lock and to insert in bulk.
#pragma once

#include <limits>
#include <memory>

#include "store/cursor.hpp"
#include "store/rows.hpp"

namespace larder::cli {

// Which readings may be pruned.
struct PruneLimits {
  static constexpr server::UnixMs end_of_time = std::numeric_limits<server::UnixMs>::max();

  server::UnixMs before = 0;
  Cursor last_cursor = 0;
  server::UnixMs arrived_before = end_of_time;
};

class SqlStore : public server::Store {
 public:
  using Key = server::StreamKey;

  // The same for all receivers that write to this database, however they reach it, and different for any other
  // database, even a copy of this one. It may change when the server or the machine restarts. Call it outside a
  // transaction. Throws server::StoreError.
  virtual std::string instance() = 0;

  // Deletes those of these seqs that are within the limits, and visits the seq and cursor of each. Hold the device
  // first.
  virtual void delete_readings(const Key& key, server::Range seqs, PruneLimits limits, const sql::Visitor& visit) = 0;

  // Deletes all that is left of the device's readings, and of whatever only this kind of database has about it. Hold it
  // first.
  virtual void erase_readings(const std::string& device) = 0;

  // On a full disk, does what it can for the next transaction. Call it outside one. Throws server::StoreError.
  virtual void make_room() {}

  // For rows that the receiver's logic does not know of, between begin() and commit(). It sees all that was put before
  // this call.
  virtual sql::Session& session() { return *session_; }

  void scan(const SpanVisitor& visit) override;

  void begin() override;
  void commit() override { session().commit(); }
  void rollback() noexcept override { session_->rollback(); }

  void put_device(const server::Device& device) override;
  void put_listening(const server::Listening& listening) override;
  std::optional<server::Lane> find_lane(const Key& key) override;
  void put_lane(const server::Lane& lane) override;

  std::optional<server::Stream> find_stream(const Key& key) override;
  std::optional<server::Stream> find_current_stream(const Key& key) override;
  void put_stream(const server::Stream& stream) override;

  std::optional<server::Reading> find_reading(const Key& key, server::Seq seq) override;
  void update_reading(const Key& key, const server::Reading& reading) override;
  std::vector<server::ClockPage> clock_pages(const server::ClockKey& key, Stamp stamp, size_t around) override;
  void put_clock_page(const server::ClockKey& key, const server::ClockPage& page) override;
  std::optional<std::pair<server::ClockKey, Stamp>> stale_clock_page() override;
  std::vector<server::Reading> stamped_readings(const Key& key, server::Range range, size_t limit) override;
  std::optional<server::Reading> last_stamped_reading(const Key& key, server::Range range) override;
  [[nodiscard]] bool takes_parts() const override { return true; }
  std::optional<server::PartialReading> partial_reading(const Key& key) override;
  void put_partial_reading(const Key& key, const server::PartialReading& reading) override;
  std::vector<server::Reading> recent_conflicts(const Key& key, server::Seq seq, size_t limit) override;
  void add_conflict(const Key& key, const server::Reading& reading) override;
  void add_rejection(const Key& key, const server::Rejection& rejection) override;
  void put_refusal(const Key& key, const server::Refusal& refusal) override;
  void count_damaged(const std::string& device, std::int64_t messages, server::UnixMs now) override;
  void put_command_answer(const std::string& device, const server::CommandAnswer& answer, server::UnixMs now) override;

  std::optional<server::Span> next_span(const Key& key, server::Seq seq) override;
  void put_span(const Key& key, const server::Span& span) override;
  void erase_span(const Key& key, server::Seq last) override;
  void announce_loss(const Key& key, const server::Span& loss) override;

 protected:
  explicit SqlStore(std::unique_ptr<sql::Session> session) : session_(std::move(session)) {}

  // Returns SQL for a new cursor, which the next statement may use once.
  virtual std::string_view take_cursor() = 0;

  rows::Use running(const std::string& sql);

  // `of_stream` begins the statement of delete_readings(), and picks the stream ?1, ?2, ?3.
  void delete_within(std::string_view of_stream, const Key& key, server::Range seqs, PruneLimits limits,
                     const sql::Visitor& visit);

  // For a query of at most one row.
  template <typename Record>
  std::optional<Record> find(const std::string& sql, sql::Values values, Record (*read)(const sql::Row&)) {
    std::optional<Record> found;
    session().query(sql, values, [&found, read](const sql::Row& row) { found = read(row); });
    return found;
  }

 private:
  void write_reading(const std::string& sql, const Key& key, const server::Reading& reading);

  std::unique_ptr<sql::Session> session_;
};

}  // namespace larder::cli
