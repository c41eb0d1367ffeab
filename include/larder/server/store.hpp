// What the receiver needs from a database: rows in and out, inside a transaction. A store applies no rule.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <stdexcept>
#include <vector>

#include "dating/evidence.hpp"
#include "fleet.hpp"

namespace larder::server {

// The store cannot do its work just now. The receiver rolls back, sends no receipt and tries the next messages afresh.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// What a transaction is going to work on.
struct Agenda {
  std::vector<std::string> devices;  // ascending
  std::vector<std::pair<StreamKey, Range>> batches;
  std::vector<ClockKey> clocks{};  // of those batches
};

// Any call but rollback() may throw StoreError.
class Store {
 public:
  using SpanVisitor = std::function<void(const Stream&, const Span&)>;

  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  // Visits each span with its stream, from one consistent view, in any order. Called outside a transaction.
  virtual void scan(const SpanVisitor& visit) = 0;

  virtual void begin() = 0;
  // Returns once the transaction would survive a power cut.
  virtual void commit() = 0;
  // Undoes whatever is not committed, if anything.
  virtual void rollback() noexcept = 0;

  // The rest is called between begin() and commit().

  // Comes first, so that a store behind a network can fetch the rows together. A store need do nothing here.
  virtual void prepare(const Agenda& /*agenda*/) {}

  // The device's record, or a new one. Keeps other receivers off all of that device's rows until the transaction ends.
  // Devices are held in ascending order and `listening` last, so receivers cannot deadlock.
  virtual Device hold_device(const std::string& id) = 0;
  virtual void put_device(const Device& device) = 0;
  virtual Listening hold_listening() = 0;
  virtual void put_listening(const Listening& listening) = 0;

  // The lane that `key` is on.
  virtual std::optional<Lane> find_lane(const StreamKey& key) = 0;
  virtual void put_lane(const Lane& lane) = 0;

  virtual std::optional<Stream> find_stream(const StreamKey& key) = 0;
  // The current stream of the lane that `key` is on.
  virtual std::optional<Stream> find_current_stream(const StreamKey& key) = 0;
  // Inserts or replaces. A stream is put before any other row that names it.
  virtual void put_stream(const Stream& stream) = 0;

  // Inserts the readings, whose seqs ascend. Where a seq is taken, leaves that row alone and returns the offered
  // reading's index. The indexes ascend.
  virtual std::vector<std::size_t> insert_readings(const StreamKey& key, const std::vector<Reading>& readings) = 0;
  virtual std::optional<Reading> find_reading(const StreamKey& key, Seq seq) = 0;
  virtual void update_reading(const StreamKey& key, const Reading& reading) = 0;

  // A store that leaves out the next five dates each batch by its own points alone, and no row again.

  // The clock's last page that starts at `stamp` or before, and up to `around` pages on each side of it, in order.
  virtual std::vector<ClockPage> clock_pages(const ClockKey& /*key*/, Stamp /*stamp*/, std::size_t /*around*/) {
    return {};
  }
  // Inserts, or replaces the page with the same start.
  virtual void put_clock_page(const ClockKey& /*key*/, const ClockPage& /*page*/) {}
  // The clock and the start of the first page of all that is stale. It is called before any device is held, too.
  virtual std::optional<std::pair<ClockKey, Stamp>> stale_clock_page() { return std::nullopt; }
  // The first `limit` readings in `range` that have a stamp, in order. They need no payload or child.
  virtual std::vector<Reading> stamped_readings(const StreamKey& /*key*/, Range /*range*/, std::size_t /*limit*/) {
    return {};
  }
  // The last of those, if there is any.
  virtual std::optional<Reading> last_stamped_reading(const StreamKey& /*key*/, Range /*range*/) { return {}; }
  // Sets `ts`, `ts_error_ms`, `time_quality` and `device_ts`.
  virtual void update_time(const StreamKey& /*key*/, const Reading& /*reading*/) {}

  // A store that keeps one of these for each lane lets devices send a large reading in parts.
  [[nodiscard]] virtual bool takes_parts() const { return false; }
  virtual std::optional<PartialReading> partial_reading(const StreamKey& /*key*/) { return std::nullopt; }
  virtual void put_partial_reading(const StreamKey& /*key*/, const PartialReading& /*reading*/) {}

  // The last `limit` conflicts added for this seq, in any order.
  virtual std::vector<Reading> recent_conflicts(const StreamKey& key, Seq seq, std::size_t limit) = 0;
  virtual void add_conflict(const StreamKey& key, const Reading& reading) = 0;

  // Does nothing if this seq has a rejection already.
  virtual void add_rejection(const StreamKey& key, const Rejection& rejection) = 0;

  // A refusal is known by its `after_seq`, its cause and its id. If that row exists, it is replaced only by a higher
  // count, and its `until_seq` never falls.
  virtual void put_refusal(const StreamKey& /*key*/, const Refusal& /*refusal*/) {}

  // Adds to a device's count of messages that failed their checksum. The damage may be in the id, so this does nothing
  // for a device that has no record. It is called in ascending order, after the last hold_device().
  virtual void count_damaged(const std::string& /*device*/, std::int64_t /*messages*/, UnixMs /*now*/) {}

  // Devices repeat their answers, so this one may be known already. Its device is held.
  virtual void put_command_answer(const std::string& /*device*/, const CommandAnswer& /*answer*/, UnixMs /*now*/) {}

  // A span is known by its last seq. This is the first one that ends at or after `seq`.
  virtual std::optional<Span> next_span(const StreamKey& key, Seq seq) = 0;
  // Inserts, or replaces the span with the same last seq.
  virtual void put_span(const StreamKey& key, const Span& span) = 0;
  virtual void erase_span(const StreamKey& key, Seq last) = 0;
  // For a store that feeds other systems: the loss that starts at this seq is new, or has changed. An empty range says
  // that no loss starts there any more.
  virtual void announce_loss(const StreamKey& /*key*/, const Span& /*loss*/) {}
};

// Rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Store& store) : store_(store) { store_.begin(); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    if (!committed_) store_.rollback();
  }

  void commit() {
    store_.commit();
    committed_ = true;
  }

 private:
  Store& store_;
  bool committed_ = false;
};

}  // namespace larder::server
