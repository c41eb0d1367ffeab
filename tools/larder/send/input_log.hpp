// What `larder send` says about its input: each refusal by its place, and each other remark once.
#pragma once

#include <set>
#include <string_view>

#include "send/item_splitter.hpp"

namespace larder::cli {

class InputLog {
 public:
  void refuse(const ItemSplitter::Item& item, std::string_view problem);
  void refuse_unread(std::string_view why);
  void accept() { format_ = Format::json; }

  // Says nothing if `notice` has been given before. It must be a constant, and `detail` follows it.
  void remark(const InputPlace& place, std::string_view notice, std::string_view detail = "");

  [[nodiscard]] uint64_t refusals() const { return refusals_; }

 private:
  enum class Format { unknown, csv, json };

  Format format_ = Format::unknown;
  uint64_t refusals_ = 0;
  std::set<std::string_view> notices_given_;
};

}  // namespace larder::cli
