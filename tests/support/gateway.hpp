// The batches of a gateway whose sensors are named by `model` and `id`.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

namespace larder::test {

class Gateway {
 public:
  // `id` is JSON.
  void hear(const std::string& model, const std::string& id, int64_t ts, double temp_c = 20) {
    take(fmt::format(R"({{"model":"{}","id":{},"temp_c":{}}})", model, id, temp_c), ts);
  }

  void take(const std::string& values, int64_t ts) {
    records_.push_back(fmt::format(R"({{"seq":{},"ts":{},"values":{}}})", head() + 1, ts, values));
  }

  [[nodiscard]] int64_t head() const { return static_cast<int64_t>(records_.size()); }

  [[nodiscard]] std::string batch(int64_t first, int64_t last) const {
    return fmt::format(
        R"({{"v":1,"stream":"aa","first":{},"last":{},"head":{},"child_key":"model,id","token":"t","records":[{}]}})",
        first, last, head(), fmt::join(records_.begin() + first - 1, records_.begin() + last, ","));
  }

  // All that it has taken since the last call.
  std::string news() {
    const int64_t first = sent_ + 1;
    sent_ = head();
    return batch(first, sent_);
  }

 private:
  std::vector<std::string> records_;
  int64_t sent_ = 0;
};

}  // namespace larder::test
