// The least backend that docs/internals/protocol.md allows.
// It keeps each reading's first copy, and its receipts have four keys.
#pragma once

#include <nlohmann/json.hpp>

#include "ends.hpp"

namespace compat {

class FourKeyBackend final : public Backend {
 public:
  // A flow may leave out time answers and empty batches, though the protocol asks for both.
  enum class Answers { everything, only_readings };

  explicit FourKeyBackend(Answers answers) : answers_everything_(answers == Answers::everything) {}

  Packets handle(const Packet& packet, int64_t unix_ms) override {
    const Json message = Json::parse(packet.payload);
    if (packet.topic == "larder/probe/up/time" && answers_everything_) {
      return {{"larder/probe/down/time", Json{{"token", message.at("token")}, {"now", unix_ms}}.dump()}};
    }
    if (packet.topic != "larder/probe/up/data/main") return {};
    const int64_t seqs = message.at("last").get<int64_t>() + 1 - message.at("first").get<int64_t>();
    if (seqs == 0 && !answers_everything_) return {};
    if (message.at("v") != 1 || store(message.value("records", Json::array())) != seqs) ++contents_.malformed;
    Json receipt;
    for (const char* key : {"stream", "first", "last", "token"}) receipt[key] = message.at(key);
    return {{"larder/probe/down/receipt", receipt.dump()}};
  }

  [[nodiscard]] Contents contents() const override { return contents_; }

 private:
  using Json = nlohmann::json;

  // Returns how many there were.
  int64_t store(const Json& records) {
    for (const Json& record : records) {
      const Json ts = record.value("ts", Json());
      const Row row{record.at("values").dump(), ts.is_null() ? 0 : ts.get<int64_t>(),
                    !ts.is_null() && !record.contains("time")};
      const Row& kept = contents_.rows.emplace(record.at("seq").get<int64_t>(), row).first->second;
      if (kept.values != row.values) ++contents_.conflicts;
    }
    return static_cast<int64_t>(records.size());
  }

  bool answers_everything_;
  Contents contents_;
};

}  // namespace compat
