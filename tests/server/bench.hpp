// A receiver on a store of either kind, with short ways to send it batches and to see what it has kept.
#pragma once

#include <fmt/format.h>

#include <larder/server/ledger.hpp>
#include <larder/server/memory_store.hpp>
#include <larder/server/receiver.hpp>

#include "store/open_store.hpp"
#include "support/catch.hpp"
#include "support/databases.hpp"
#include "support/scratch.hpp"

namespace larder::server::test {

inline constexpr UnixMs noon = 1'767'268'800'000;

using larder::test::ask;
using larder::test::Postgres;
using larder::test::Scratch;

// Runs the rest of the test case once for each kind of store, with a `Bench bench`.
#define ON_EACH_STORE()                                                    \
  const std::string store_kind = GENERATE("memory", "sqlite", "postgres"); \
  CAPTURE(store_kind);                                                     \
  Bench bench(store_kind)

inline std::string record(Seq seq, std::string_view values = "{}", std::string_view time = R"("ts":1767225600000)") {
  return fmt::format(R"({{"seq":{},{},"values":{}}})", seq, time, values);
}

inline std::string synced_at(UnixMs ts) { return fmt::format(R"("ts":{})", ts); }
inline std::string estimated_at(UnixMs ts) { return synced_at(ts) + R"(,"time":"estimated")"; }

inline std::string loss(Seq first, Seq last, std::string_view why) {
  return fmt::format(R"({{"first":{},"last":{},"why":"{}"}})", first, last, why);
}

// A batch to be written out as a device would.
struct Draft {
  Seq first = 1;
  Seq last = 0;
  std::vector<std::string> records{};
  std::vector<std::string> lost{};
  Seq head = last;
  StreamKey key{"probe", "main", "aa"};

  Draft& on(std::string stream) {
    key.stream = std::move(stream);
    return *this;
  }

  Draft& with_head(Seq seq) {
    head = seq;
    return *this;
  }

  [[nodiscard]] Message message() const {
    return {
        fmt::format("larder/{}/up/data/{}", key.device, key.lane),
        fmt::format(R"({{"v":1,"stream":"{}","first":{},"last":{},"head":{},"token":"t","records":[{}],"lost":[{}]}})",
                    key.stream, first, last, head, fmt::join(records, ","), fmt::join(lost, ","))};
  }
};

inline Draft readings(Seq first, Seq last) {
  Draft draft{first, last};
  for (Seq seq = first; seq <= last; ++seq) draft.records.push_back(record(seq));
  return draft;
}

inline Draft losing(Seq first, Seq last, std::string_view why) { return {first, last, {}, {loss(first, last, why)}}; }

inline Seq through_in(const Message& receipt) { return nlohmann::json::parse(receipt.payload).at("through"); }

class Bench {
 public:
  explicit Bench(const std::string& kind)
      : db_(kind == "postgres" ? Postgres::shared().new_schema() : (folder_.path() / "larder.db").string()),
        store_(kind == "memory" ? std::unique_ptr<Store>(std::make_unique<MemoryStore>())
                                : cli::open_store(db_, cli::Access::write)) {}

  UnixMs now = noon;

  Store& store() { return *store_; }
  // The value of --db, unless the store is in memory.
  [[nodiscard]] const std::string& db() const { return db_; }

  // As when a receiver stops and starts. Not for a store in memory.
  void close() { store_.reset(); }
  void open() { store_ = cli::open_store(db_, cli::Access::write); }

  Outcome handle(const std::vector<Message>& messages) { return Receiver(*store_).handle(messages, now); }

  // Requires a receipt, and returns its `through`.
  Seq send(const Draft& draft) {
    const Outcome outcome = handle({draft.message()});
    CAPTURE(outcome.notices);
    REQUIRE(outcome.replies.size() == 1);
    return through_in(outcome.replies[0]);
  }

  Seq send_one(std::string_view values, std::string_view time = R"("ts":1767225600000)") {
    return send({1, 1, {record(1, values, time)}});
  }

  std::optional<Reading> find(Seq seq, const StreamKey& key = Draft().key) {
    const Transaction transaction(*store_);
    return store_->find_reading(key, seq);
  }

  Reading stored(Seq seq = 1) {
    const std::optional<Reading> reading = find(seq);
    REQUIRE(reading);
    return *reading;
  }

  std::vector<Reading> conflicts(Seq seq = 1) {
    const Transaction transaction(*store_);
    return store_->recent_conflicts(Draft().key, seq, 100);
  }

  // Such as "2-3 evicted, 7-7 torn".
  std::string losses(std::string_view stream_id = "aa") {
    std::map<Seq, std::string> found;
    store_->scan([&](const Stream& stream, const Span& span) {
      if (stream.key.stream != stream_id || span.awaited()) return;
      found[span.range.first] = fmt::format("{}-{} {}", span.range.first, span.range.last, span.reason);
    });
    std::string text;
    for (const auto& [first, entry] : found) text += (text.empty() ? "" : ", ") + entry;
    return text;
  }

  Tally total() { return read_ledger(*store_).total; }

 private:
  Scratch folder_;
  std::string db_;
  std::unique_ptr<Store> store_;
};

}  // namespace larder::server::test
