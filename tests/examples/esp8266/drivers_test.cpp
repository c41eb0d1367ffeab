// A node with each driver on a double of the ESP8266's core: its watchdog, and the sketch's small stack.
#include <Larder.h>

#include <larder/flash/arduino_file.hpp>
#include <larder/flash/arduino_littlefs.hpp>
#include <larder/flash/spi_nor_flash.hpp>
#include <memory>

#include "core.hpp"
#include "drivers/driver_checks.hpp"
#include "drivers/volume.hpp"

namespace manual {
#include <spi_nor_example.inc>  // from docs/firmware/flash-drivers.md
}

namespace larder::test {
namespace {

constexpr uint64_t watchdog_us = 3000000;
constexpr uint64_t longest_step_us = 60000;  // an erase, after the 10 ms between yields

struct Offline {
  static LinkState poll(Inbox& /*inbox*/) { return LinkState::down; }
  static bool subscribe(const char* /*filter*/) { return false; }
  static bool publish(const Message& /*message*/) { return false; }
};

// A file system whose calls take time. LittleFS yields by itself, and a card is not trusted to.
class SlowFiles final : public fs::FSImpl {
 public:
  explicit SlowFiles(Volume::Kind kind) : volume_(kind), yields_(kind == Volume::Kind::littlefs) {}

  int open(const char* path, const char* mode) override { return step().open(path, mode); }
  bool seek(int file, uint32_t position) override { return step().seek(file, position); }
  size_t read(int file, uint8_t* out, size_t size) override { return step().read(file, out, size); }
  size_t write(int file, const uint8_t* data, size_t size) override { return step().write(file, data, size); }
  void flush(int file) override { step().flush(file); }
  size_t size(int file) override { return step().size(file); }
  void close(int file) override { step().close(file); }
  bool exists(const char* path) override { return step().exists(path); }
  bool mkdir(const char* path) override { return step().mkdir(path); }
  bool remove(const char* path) override { return step().remove(path); }

  size_t calls_on_sketch_stack = 0;

 private:
  Volume& step() {
    if (esp8266::is_on_sketch_stack()) ++calls_on_sketch_stack;
    if (yields_) optimistic_yield(10000);
    esp8266::spend(1000);
    return volume_;
  }

  Volume volume_;
  bool yields_;
};

struct Bench {
  Bench() { esp8266::chip = chip.get(); }

  // The first begin, some readings, and a format, under default settings.
  template <class Flash>
  void live(Flash& flash, void (*run)(const std::function<void()>&) = esp8266::run_sketch) {
    Node<> node(flash, adapter, board, buffer);
    std::vector<Status> results;
    run([&] {
      results.push_back(must_format ? node.format(Config("probe")) : node.begin("probe"));
      for (int i = 0; i < 20; ++i) results.push_back(node.append_json(R"({"n":1})"));
      node.poll();
      results.push_back(node.format());
    });
    for (const Status result : results) REQUIRE(std::string(result.c_str()) == "ok");
    REQUIRE(results.size() == 22);
    REQUIRE(chip->now_us > watchdog_us);
    CHECK(chip->longest_unfed_us < watchdog_us);
    if (run == esp8266::run_sketch) CHECK(chip->longest_unyielded_us < longest_step_us);
  }

  std::unique_ptr<esp8266::Chip> chip = std::make_unique<esp8266::Chip>();
  bool must_format = false;
  Offline adapter;
  ArduinoBoard board;
  char buffer[1024] = {};
};

}  // namespace

TEST_CASE("the manual's SPI NOR example yields while it begins and formats") {
  Bench bench;
  bench.live(manual::flash);
}

TEST_CASE("an SPI NOR chip that is slow to finish does not starve the system") {
  Bench bench;
  bench.chip->spi_chip.busy_polls = 1000000;
  SpiNorFlash flash(manual::transfer, nullptr, 0, 16 * 4096);
  bench.live(flash);
}

TEST_CASE("the chip's own flash yields while it is formatted, and feeds the watchdog where it cannot yield") {
  Bench bench;
  bench.must_format = true;
  std::fill(bench.chip->flash.begin(), bench.chip->flash.end(), 0x5A);
  ArduinoFlash flash;
  bench.live(flash, GENERATE(&esp8266::run_sketch, &esp8266::run_in_system));
}

TEST_CASE("a file on a card yields while it is made and formatted") {
  Bench bench;
  SlowFiles files(Volume::Kind::fat);
  SDClass card(files);
  ArduinoFileFlash<SDClass> flash(1U << 20, card, "/journal.bin");
  bench.live(flash);
  CHECK(files.calls_on_sketch_stack > 0);
}

TEST_CASE("LittleFS takes none of the sketch's stack, and its yields reach the system") {
  Bench bench;
  SlowFiles files(Volume::Kind::littlefs);
  fs::FS system(files);
  const auto flash = std::make_unique<ArduinoLittleFsFlash>(64 * 1024, system, "/larder");
  bench.live(*flash);
  esp8266::run_sketch([&] { flash->close(); });
  CHECK(files.calls_on_sketch_stack == 0);
  CHECK(g_pcont == &bench.chip->sketch);
}

TEST_CASE("the LittleFS driver conforms on its own stack, also for a caller that cannot yield") {
  const Bench bench;
  SlowFiles files(Volume::Kind::littlefs);
  fs::FS system(files);
  const auto flash = std::make_unique<ArduinoLittleFsFlash>(16 * 1024, system, "/larder");
  std::string result;
  GENERATE(&esp8266::run_sketch, &esp8266::run_in_system)([&] { result = conformance_of(*flash); });
  CHECK(result == "conforms");
}

}  // namespace larder::test
