// Two sampling tasks and the node's, under ThreadSanitizer, which fails the run on any race. Nothing but the hand-over
// orders the tasks: the test's own atomics are relaxed.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <larder/larder.hpp>
#include <thread>
#include <vector>

namespace {

constexpr auto relaxed = std::memory_order_relaxed;
constexpr uint32_t capacity = 8;
constexpr uint32_t while_connecting = 20;
constexpr uint32_t afterwards = 500;

void expect(bool holds, const char* otherwise) {
  if (holds) return;
  (void)std::fprintf(stderr, "%s\n", otherwise);
  std::_Exit(1);
}

struct Sample {
  uint32_t task;
  uint32_t number;
  uint32_t tick_ms;

  void describe(larder::Fields& fields) const {
    fields.integer("task", task);
    fields.integer("number", number);
    fields.integer("tick_ms", tick_ms);
  }
};

// Each look at the tick moves it on.
struct Board {
  uint32_t tick_ms() { return ticks.fetch_add(1, relaxed); }
  uint32_t entropy() { return ++draws; }

  std::atomic<uint32_t> ticks{0};
  uint32_t draws = 0;
};

// Its connect ends only when both tasks have got past their first readings. If they waited for it, the test would hang.
struct BlockingClient {
  static larder::LinkState poll(larder::Inbox& /*inbox*/) { return larder::LinkState::down; }
  static bool subscribe(const char* /*filter*/) { return false; }
  static bool publish(const larder::Message& /*message*/) { return false; }
  static void disconnect() {}

  void connect(const larder::Session& /*session*/) {
    is_connecting.store(true, relaxed);
    while (tasks_past.load(relaxed) < 2) std::this_thread::yield();
  }

  std::atomic<bool> is_connecting{false};
  std::atomic<int> tasks_past{0};
};

using Handover = larder::Handover<Sample, capacity>;

struct Device {
  void sample(uint32_t task, Handover& handover) {
    uint32_t number = 0;
    const auto put = [&] {
      const uint32_t tick_ms = board.tick_ms();
      if (handover.put(Sample{task, number, tick_ms}, tick_ms)) ++number;
    };
    while (!client.is_connecting.load(relaxed)) std::this_thread::yield();
    for (uint32_t i = 0; i < while_connecting; ++i) put();
    expect(number == capacity && handover.turned_away() == while_connecting - capacity, "a full queue is miscounted");
    client.tasks_past.fetch_add(1, relaxed);
    for (; number < capacity + afterwards; std::this_thread::yield()) put();
    tasks_done.fetch_add(1, relaxed);
  }

  std::vector<uint8_t> memory = std::vector<uint8_t>(size_t{64} * 4096, 0xFF);
  larder::RamFlash flash{memory.data(), memory.size()};
  BlockingClient client;
  Board board;
  char buffer[1024] = {};
  larder::Node<Sample> node{flash, client, board, buffer};
  Handover first{node};
  Handover second{node};
  std::atomic<int> tasks_done{0};
};

// Each task's readings are on flash once, in order, with stamps that are as far apart as their ticks.
void check_journal(const larder::Journal& journal) {
  uint32_t counts[2] = {};
  uint64_t offset = 0;
  larder::JournalReader reader(journal, 1);
  char text[128];
  for (larder::JournalItem item; reader.next(item, text, sizeof text - 1);) {
    expect(item.gap == larder::Gap::none, "a reading is missing");
    const larder::Command values("", larder::JsonText{static_cast<const char*>(item.reading.data), item.reading.size});
    Sample sample = {};
    expect(values.get("task", sample.task) && values.get("number", sample.number) &&
               values.get("tick_ms", sample.tick_ms) && sample.task < 2,
           "a reading is altered");
    expect(sample.number == counts[sample.task]++, "a reading is lost, doubled or out of order");
    if (item.first == 1) offset = item.reading.stamp - sample.tick_ms;
    expect(item.reading.stamp - sample.tick_ms == offset, "a reading's time is not that of its tick");
  }
  expect(counts[0] == capacity + afterwards && counts[1] == counts[0], "a reading that put() took is not on flash");
}

}  // namespace

int main() {
  static Device device;
  larder::Config config("probe-1");
  config.run_connection = true;
  expect(device.node.begin(config) == larder::Status::ok, "the node does not begin");

  std::thread first([] { device.sample(0, device.first); });
  std::thread second([] { device.sample(1, device.second); });
  for (; device.tasks_done.load(relaxed) < 2; std::this_thread::yield()) device.node.poll();
  first.join();
  second.join();
  device.node.poll();

  check_journal(device.node.journal());
  expect(device.node.stats().refused == device.first.turned_away() + device.second.turned_away(),
         "what was turned away is not counted as refused");
}
