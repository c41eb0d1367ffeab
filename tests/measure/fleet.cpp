// Fills a database with a generated fleet of soil probes, through the real receiver in virtual time that ends now.
// Usage: fleet-measure DB DEVICES READINGS HISTORY_BATCH
// Each probe takes READINGS readings, 5 minutes apart. All but the last few go HISTORY_BATCH at a time.
#include <fmt/format.h>

#include <cmath>
#include <larder/server/receiver.hpp>
#include <random>

#include "export/times.hpp"
#include "store/open_store.hpp"

namespace {

using larder::server::Message;
using larder::server::Seq;
using larder::server::UnixMs;

constexpr UnixMs interval_ms = 300'000;
constexpr double readings_a_day = 288;

struct Stretch {
  double from = 0;  // as shares of the whole run
  double to = 0;
};

struct Fate {
  Stretch away{};
  Stretch lost{};
  Stretch estimated{};
  bool sleeps = false;
  bool refuses = false;
};

// Most have one outage that costs nothing. A few of every forty fare worse.
Fate fate_of(int index) {
  const double start = std::fmod(0.13 + index * 0.381, 0.8);
  switch (index % 40) {
    case 2:
      return {{0.9, 2}};
    case 4:
      return {{0.42, 0.74}, {0.42, 0.49}, {0.66, 0.74}, false, true};
    case 6:
      return {{start, start + 0.1}, {}, {start + 0.03, start + 0.08}};
    default:
      return {{start, start + 0.03 * (index % 3)}, {}, {}, index % 4 == 1};
  }
}

class SoilProbe {
 public:
  SoilProbe(int index, Seq readings, UnixMs end)
      : index_(index), readings_(readings), end_(end), fate_(fate_of(index)), random_(static_cast<unsigned>(index)) {}

  // Sends all up to `head`, unless it is away.
  void connect(Seq head, std::vector<Message>& messages) {
    if (is_within(fate_.away, head)) return;
    std::vector<std::string> records;
    std::vector<std::string> lost;
    for (Seq seq = sent_ + 1; seq <= head; ++seq) {
      if (is_within(fate_.lost, seq)) {
        lost.push_back(fmt::format(R"({{"first":{0},"last":{0},"why":"evicted"}})", seq));
      } else {
        records.push_back(record(seq));
      }
    }
    const std::string up = fmt::format("larder/orchard-{:02}/up/", index_ + 1);
    messages.push_back(
        {up + "data/soil",
         fmt::format(
             R"({{"v":1,"stream":"5c1e9a40d2b37f08","first":{},"last":{},"token":"t","records":[{}],"lost":[{}]}})",
             sent_ + 1, head, fmt::join(records, ","), fmt::join(lost, ","))});
    sent_ = head;
    if (head != readings_) return;
    messages.push_back(
        {up + "status", fmt::format(R"({{"every_s":900,"free_bytes":231040,"refused":{}}})", fate_.refuses ? 12 : 0)});
    if (fate_.sleeps) messages.push_back({up + "link", R"({"state":"sleeping","wake_in_s":300})"});
  }

 private:
  [[nodiscard]] bool is_within(Stretch stretch, Seq seq) const {
    const double share = static_cast<double>(seq) / static_cast<double>(readings_);
    return share > stretch.from && share < stretch.to;
  }

  std::string record(Seq seq) {
    const UnixMs ts = end_ - (readings_ - seq) * interval_ms - 1000;
    const double days = static_cast<double>(seq) / readings_a_day + index_ * 0.05;
    const double sun = std::sin(2 * M_PI * days);
    const double noise = std::normal_distribution<>(0, 0.07)(random_);
    const double moisture_pct = 19 + 14 * std::exp(-0.6 * std::fmod(days + index_, 3)) + noise;
    return fmt::format(
        R"({{"seq":{},"ts":{},{}"values":{{"moisture_pct":{:.1f},"temp_c":{:.1f},"ec_us_cm":{:.0f},"battery_v":{:.2f}}}}})",
        seq, ts, is_within(fate_.estimated, seq) ? R"("time":"estimated",)" : "", moisture_pct,
        14 + 3.5 * sun + 2 * std::sin(days) + noise, 400 + 31 * moisture_pct + 20 * sun,
        3.8 + 0.3 * std::max(sun, -0.2));
  }

  int index_;
  Seq readings_;
  UnixMs end_;
  Fate fate_;
  std::mt19937 random_;
  Seq sent_ = 0;
};

void fill_database(larder::server::Store& store, int devices, Seq readings, Seq history_batch) {
  constexpr Seq sent_singly = 8;
  const UnixMs end = larder::cli::wall_clock_ms();
  std::vector<SoilProbe> probes;
  probes.reserve(static_cast<size_t>(devices));
  for (int i = 0; i < devices; ++i) probes.emplace_back(i, readings, end);

  for (Seq head = 1; head <= readings; ++head) {
    if (head % history_batch != 0 && head < readings - sent_singly) continue;
    std::vector<Message> messages;
    for (SoilProbe& probe : probes) probe.connect(head, messages);
    const auto outcome = larder::server::Receiver(store).handle(messages, end - (readings - head) * interval_ms);
    if (outcome.store_error || outcome.malformed != 0)
      throw std::runtime_error(outcome.store_error.value_or("malformed"));
  }
  larder::server::Transaction transaction(store);
  store.put_listening({end - readings * interval_ms, larder::cli::wall_clock_ms()});
  transaction.commit();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::runtime_error("usage: fleet-measure DB DEVICES READINGS HISTORY_BATCH");
  fill_database(*larder::cli::open_store(argv[1], larder::cli::Access::write), std::stoi(argv[2]), std::stoll(argv[3]),
                std::stoll(argv[4]));
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
