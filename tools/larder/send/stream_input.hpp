// Input that is read once, from its start: standard input, a file or a pipe.
#pragma once

#include "common/descriptor.hpp"
#include "send/input.hpp"

namespace larder::cli {

class StreamInput final : public Input {
 public:
  // "-" is standard input. Throws Failure.
  StreamInput(const SendOptions& options, const std::string& path);

  [[nodiscard]] Source source() const override { return {id_, false}; }
  [[nodiscard]] std::string place() const override { return std::to_string(items_); }
  bool is_ready() override;
  [[nodiscard]] int descriptor() const override { return ended_ || !waiting().empty() ? -1 : fd_; }
  size_t read(const ReadMoment& now) override;
  [[nodiscard]] bool is_endless() const override { return is_named_pipe_; }
  [[nodiscard]] bool has_ended() const override { return ended_; }
  [[nodiscard]] bool has_leftovers() const override;
  [[nodiscard]] std::string describe_rest() const override;

 private:
  void open(const std::string& path);
  bool check_for_empty();
  [[nodiscard]] int64_t unread_bytes() const;

  std::string name_;
  std::string id_;
  Descriptor owned_;
  int fd_ = STDIN_FILENO;
  bool is_file_ = false;
  bool is_named_pipe_ = false;  // and named as the input
  bool ended_ = false;
  uint64_t items_ = 0;
  ItemSplitter splitter_{[this](const ItemSplitter::Item& item) {
    ++items_;
    take(item);
  }};
};

}  // namespace larder::cli
