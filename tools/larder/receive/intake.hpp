// Shares each commit fairly between devices.
//
// A broker has one queue for the receiver, and drops what does not fit. A flood in it would delay all other messages,
// or have them dropped. So a flood waits here, where it is in nobody's way, and the lightest messages go first. A
// message's load is its weight once it is expanded, plus that of its device's earlier ones. So it makes no difference
// whether a flood is many messages or a few heavy ones, or comes under one id or many.
#pragma once

#include <functional>
#include <larder/server/message.hpp>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace larder::cli {

class Intake {
 public:
  using LongestShape = std::function<size_t(std::string_view device)>;
  using DropVisitor = std::function<void(const std::string& device)>;
  // Returns the indexes of the messages that it has left for later.
  using Handler = std::function<std::vector<size_t>(const std::vector<server::Message>&)>;

  // For Receiver::set_budget(). A commit then takes a fraction of a second.
  static constexpr size_t expansion_budget_bytes = size_t{2} << 20;

  Intake(LongestShape longest_shape, DropVisitor on_drop)
      : longest_shape_(std::move(longest_shape)), on_drop_(std::move(on_drop)) {}

  // When the memory is used up, the messages with the greatest load are dropped.
  void add(const std::string& device, server::Message message, server::UnixMs now);

  // Hands over one commit's messages, if only none. Each device's are in their order of arrival.
  void serve(server::UnixMs now, const Handler& handle);

  [[nodiscard]] bool is_empty() const { return waiting_.empty(); }
  // False while so much ordinary JSON waits that the rest of a fleet's backlog is better left at the broker. In
  // compact batches, that backlog is small enough to wait here.
  [[nodiscard]] bool has_room() const;
  // True if a flood is waiting, so that other devices' messages may be behind more of it at the broker.
  [[nodiscard]] bool should_read_on() const { return has_flood_ && has_room(); }

 private:
  struct Waiting {
    std::string device;
    server::Message message;
    server::UnixMs since;
    size_t weight = 0;
    size_t load = 0;
    bool is_in_share = false;  // of its device in one commit
    bool is_gone = false;
  };
  // What a device has waiting.
  struct Queue {
    size_t longest_shape = 0;  // that it has told, or that its waiting messages can tell
    size_t messages = 0;
    size_t bytes = 0;
    size_t load = 0;
  };

  void weigh(Waiting& entry);
  void remove_gone();
  void drop_heaviest();
  [[nodiscard]] std::vector<Waiting*> lightest_first();
  [[nodiscard]] std::vector<Waiting*> next_commit();

  LongestShape longest_shape_;
  DropVisitor on_drop_;
  std::vector<Waiting> waiting_;  // in the order of arrival
  std::unordered_map<std::string, Queue> queues_;
  size_t bytes_ = 0;
  size_t ordinary_bytes_ = 0;  // JSON that is not part of a flood
  bool has_flood_ = false;
};

}  // namespace larder::cli
