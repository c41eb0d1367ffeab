// The program behind tools/measure work: the most flash work that one call of a node does, over a region's whole life.
#include <iostream>

#include "measure/node_rig.hpp"

namespace {

using namespace larder;  // NOLINT(google-build-using-namespace)
using measure::Json;

class Life {
 public:
  explicit Life(uint32_t sectors) : flash_({4096, sectors, 1, 0xFF}) {
    config_.run_connection = true;
    config_.pace = eager_pace();
  }

  // It fills offline and drains, and then does so again on sectors that have all been used.
  Json run() {
    begin("begin_blank");
    for (int lap = 0; lap < 2; ++lap) {
      while (append()) board_.advance(60'000);
      begin("begin");
      for (; node_->pending() != 0; board_.advance(10)) watch("poll", [this] { node_->poll(); });
    }
    watch("format", [this] { require(node_->format()); });
    return worst_;
  }

 private:
  static void require(Status status) {
    if (!status) throw std::runtime_error(status.c_str());
  }

  template <class Call>
  void watch(const char* name, Call call) {
    const testing::FlashCounters before = flash_.counters();
    call();
    const auto note = [&](const char* key, uint64_t amount) {
      Json& most = worst_[name][key];
      if (most.is_null() || most.get<uint64_t>() < amount) most = amount;
    };
    note("read_bytes", flash_.counters().bytes_read - before.bytes_read);
    note("programmed_bytes", flash_.counters().bytes_programmed - before.bytes_programmed);
    note("erases", flash_.counters().erases - before.erases);
  }

  void begin(const char* name) {
    node_ = std::make_unique<Node<>>(flash_, link_, board_, buffer_.data(), buffer_.size());
    watch(name, [this] { require(node_->begin(config_)); });
  }

  bool append() {
    std::array<uint8_t, 96> bytes{};
    for (uint8_t& byte : bytes) byte = dice_.byte();
    Status status;
    watch("append", [&] { status = node_->append_bytes(bytes.data(), bytes.size()); });
    return static_cast<bool>(status);
  }

  testing::StrictFlash flash_;
  testing::VirtualBoard board_;
  testing::Dice dice_{1};
  measure::CountingLink link_{board_};
  Config config_{"orchard-17"};
  std::array<char, 4096> buffer_{};
  std::unique_ptr<Node<>> node_;
  Json worst_;
};

}  // namespace

int main() try {
  std::cout << Json{{"256_kib", Life(64).run()}, {"16_mib", Life(4096).run()}} << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
