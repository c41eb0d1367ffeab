// The receiver: messages and the time in, replies out. It has no client and no clock, and remembers nothing between
// calls, so it runs the same under a broker, in a simulation, or beside other receivers on one database.
#pragma once

#include "batch_parser.hpp"
#include "settle.hpp"

namespace larder::server {

struct Message {
  std::string topic;
  std::string payload;
  bool retained = false;
};

struct Outcome {
  std::vector<Message> replies;            // to publish, at QoS 0
  std::vector<std::string> notices;        // for the operator: single lines of printable ASCII
  std::size_t batches_committed = 0;       // each has a receipt in `replies`
  std::optional<std::string> store_error;  // if set, no batch was receipted, and the devices will send them again
};

class Receiver {
 public:
  // Throws std::invalid_argument for a bad prefix.
  explicit Receiver(Store& store, std::string prefix = "larder") : store_(store), topics_(std::move(prefix)) {}

  [[nodiscard]] const Topics& topics() const { return topics_; }

  // All the batches among `messages` share one transaction. Their receipts exist only once it is committed.
  [[nodiscard]] Outcome handle(const std::vector<Message>& messages, UnixMs now) {
    Outcome outcome;
    std::vector<Batch> batches;
    for (const Message& message : messages) {
      try {
        read(message, now, batches, outcome);
      } catch (const Malformed& why) {
        outcome.notices.push_back("malformed message on " + detail::excerpt(message.topic) + ": " + why.what() + ": " +
                                  detail::excerpt(message.payload));
      }
    }
    try {
      if (!batches.empty()) commit(batches, now, outcome);
    } catch (const StoreError& error) {
      outcome.store_error = error.what();
    }
    return outcome;
  }

 private:
  void read(const Message& message, UnixMs now, std::vector<Batch>& batches, Outcome& outcome) const {
    const Topic topic = topics_.parse(message.topic);
    switch (topic.kind) {
      case Topic::Kind::data:
        return batches.push_back(parse_batch(topic, message.payload, now));
      case Topic::Kind::time:
        return outcome.replies.push_back(time_answer(topic, message.payload, now));
      case Topic::Kind::misnamed:
        throw Malformed("a device id or a lane must be 1 to 64 characters of A-Z a-z 0-9 _ . : -");
      case Topic::Kind::other:
        return;
    }
  }

  void commit(std::vector<Batch>& batches, UnixMs now, Outcome& outcome) {
    // The order in which lanes are locked. Within a lane, the order of arrival tells which stream is the newer.
    std::stable_sort(batches.begin(), batches.end(), [](const Batch& a, const Batch& b) {
      return std::tie(a.key.device, a.key.lane) < std::tie(b.key.device, b.key.lane);
    });
    std::vector<Seq> throughs;
    throughs.reserve(batches.size());
    Transaction transaction(store_);
    for (const Batch& batch : batches) throughs.push_back(settle(store_, batch, now).through);
    transaction.commit();

    outcome.batches_committed = batches.size();
    for (std::size_t i = 0; i < batches.size(); ++i) {
      outcome.replies.push_back(receipt(batches[i], throughs[i], now));
      if (!batches[i].rejections.empty()) outcome.notices.push_back(rejection_notice(batches[i]));
    }
  }

  [[nodiscard]] Message time_answer(const Topic& topic, std::string_view request, UnixMs now) const {
    const auto [token] = detail::envelope_fields(request, "token");
    return {topics_.down(topic.device, "time"),
            R"({"token":)" + detail::token_json(token) + R"(,"now":)" + std::to_string(now) + '}'};
  }

  [[nodiscard]] Message receipt(const Batch& batch, Seq through, UnixMs now) const {
    return {topics_.down(batch.key.device, "receipt"),
            R"({"stream":")" + batch.key.stream + R"(","first":)" + std::to_string(batch.range.first) + R"(,"last":)" +
                std::to_string(batch.range.last) + R"(,"token":)" + batch.token_json + R"(,"through":)" +
                std::to_string(through) + R"(,"now":)" + std::to_string(now) + '}'};
  }

  static std::string rejection_notice(const Batch& batch) {
    const Rejection& first = batch.rejections.front();
    const std::size_t others = batch.rejections.size() - 1;
    return "rejected seq " + std::to_string(first.seq) + " of " + batch.key.device + '/' + batch.key.lane + ": " +
           first.problem + (others == 0 ? "" : " (and " + std::to_string(others) + " more in its batch)");
  }

  Store& store_;
  Topics topics_;
};

}  // namespace larder::server
