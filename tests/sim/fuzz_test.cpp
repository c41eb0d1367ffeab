// The fuzz test that teams run on their own firmware.
#include <catch2/catch.hpp>
#include <larder/larder.hpp>
#include <larder/testing/arduino_socket.hpp>
#include <larder/testing/fuzz.hpp>

namespace fuzz_test {
namespace {

namespace mqtt = larder::testing::mqtt;
using larder::testing::Fuzz;
using larder::testing::Rig;
using larder::testing::Verdict;

struct Level {
  uint32_t cm;

  void describe(larder::Fields& fields) const { fields.integer("cm", cm); }
};

// A team's own MQTT client, over a `Stream` of bytes. It heeds only what the stream says that it has taken.
template <class Stream>
class Modem {
 public:
  Modem(Stream& stream, Client& client) : stream_(stream), client_(client) {}

  larder::LinkState poll(larder::Inbox& inbox) {
    while (client_.available() != 0) arrived_ += static_cast<char>(client_.read());
    while (std::optional<mqtt::Packet> packet = mqtt::take_packet(arrived_)) {
      is_up_ = true;
      if (packet->type() != mqtt::publish) continue;
      const std::string topic = packet->take_text();
      inbox.on_message(topic.c_str(), packet->body.data(), packet->body.size());
    }
    return client_.connected() == 0 ? larder::LinkState::down
           : is_up_                 ? larder::LinkState::up
                                    : larder::LinkState::connecting;
  }

  void connect(const larder::Session& session) {
    is_up_ = false;
    arrived_.clear();
    if (client_.connect("broker", 1883) != 0)
      send(mqtt::connect,
           mqtt::text("MQTT") + mqtt::u8(4) + mqtt::u8(2) + mqtt::u16(0) + mqtt::text(session.client_id));
  }

  void disconnect() { client_.stop(); }
  bool subscribe(const char* filter) {
    return send(mqtt::subscribe | 2, mqtt::u16(1) + mqtt::text(filter) + mqtt::u8(0));
  }
  bool publish(const larder::Message& message) {
    return send(mqtt::publish, mqtt::text(message.topic) + std::string(message.payload, message.size));
  }

 private:
  bool send(unsigned type, const std::string& body) {
    const std::string bytes = mqtt::frame(type, body);
    const bool is_sent = stream_.write(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()) == bytes.size();
    if (!is_sent) client_.stop();
    return is_sent;
  }

  Stream& stream_;
  Client& client_;
  std::string arrived_;
  bool is_up_ = false;
};

struct Tank {
  // It takes a reading every two minutes, for three hours.
  Fuzz fuzz(const std::function<void(Rig&)>& make_node) {
    Fuzz made(
        [this, make_node](Rig& rig) {
          make_node(rig);
          config.run_connection = true;
          rig.expect(static_cast<bool>(node->begin(config)), "begin");
          taken_ms = rig.millis();
        },
        [this](Rig& rig) {
          if (rig.millis() - taken_ms >= 120'000) {
            taken_ms = rig.millis();
            if (has_gps) node->set_time(rig.read_time());
            (lane != nullptr && rig.dice().chance(0.3) ? *lane : *node).append(Level{rig.dice().below(300)});
          }
          node->poll();
        });
    made.duration_ms = 10'800'000;
    made.flash.sector_count = 12;
    return made;
  }

  Fuzz fuzz() {
    return fuzz([this](Rig& rig) { node = &rig.node<Level>(); });
  }

  larder::Config config{"tank-1"};
  larder::Node<Level>* node = nullptr;
  larder::Lane<Level>* lane = nullptr;
  uint32_t taken_ms = 0;
  bool has_gps = false;
};

void require_passes(const Fuzz& fuzz) {
  int64_t stored = 0;
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    const Verdict verdict = fuzz.run(seed);
    INFO(verdict.report);
    REQUIRE(verdict.report.empty());
    stored += verdict.counts.stored;
  }
  REQUIRE(stored > 100);
}

}  // namespace

TEST_CASE("firmware that sleeps, and waits busily, passes its fuzz test") {
  Fuzz fuzz(
      [](Rig& rig) {
        larder::Node<Level>& node = rig.node<Level>();
        larder::Config config("tank-1", larder::compact_encoder());
        config.run_connection = true;
        config.tick_ran_on = rig.woke_from_sleep();
        node.begin(config);
        larder::Wake wake(node, rig.carry());
        node.append(Level{rig.dice().below(300)});
        while (wake.is_due() && wake.poll()) {
        }
        rig.deep_sleep(wake.finish());
      },
      [](Rig& rig) { rig.expect(false, "nothing runs after a deep sleep"); });
  fuzz.duration_ms = 14'400'000;
  require_passes(fuzz);
}

TEST_CASE("firmware whose update adds a lane passes its fuzz test") {
  Tank tank;
  tank.has_gps = true;
  bool was_updated = false;
  require_passes(tank.fuzz([&](Rig& rig) {
    tank.node = &rig.node<Level>();
    tank.lane = rig.is_updated() ? &rig.make<larder::Lane<Level>>(larder::LaneOptions{"alarms"}) : nullptr;
    if (tank.lane != nullptr) tank.node->add(*tank.lane, 3);
    was_updated = was_updated || rig.is_updated();
  }));
  CHECK(was_updated);
}

TEST_CASE("firmware with plain messages, and with or without a topic for history, passes its fuzz test") {
  Tank tank;
  tank.config.encoder = larder::plain_encoder("tank/1");
  if (GENERATE(true, false)) tank.config.encoder.history_topic = "tank/1/history";
  require_passes(tank.fuzz([&](Rig& rig) {
    tank.node = &rig.node<Level>();
    tank.node->free_on_echo();
  }));
}

TEST_CASE("a team's own MQTT client passes over a stream of bytes") {
  Tank tank;
  require_passes(tank.fuzz([&](Rig& rig) {
    auto& client = rig.make<larder::testing::ArduinoSocket>(rig);
    tank.node = &rig.node<Level>(rig.make<Modem<Client>>(client, client));
  }));
}

TEST_CASE("a client that takes each write for whole is found out") {
  struct Careless {
    size_t write(const uint8_t* data, size_t size) const { return (socket.write(data, size), size); }

    larder::testing::VirtualSocket& socket;
  };
  Tank tank;
  Fuzz fuzz = tank.fuzz([&](Rig& rig) {
    auto& client = rig.make<larder::testing::ArduinoSocket>(rig);
    tank.node = &rig.node<Level>(rig.make<Modem<Careless>>(rig.make<Careless>(Careless{rig.socket()}), client));
  });
  fuzz.adjust = [](larder::sim::Scenario& scenario) { scenario.patience_ms = 3'600'000; };
  CHECK_FALSE(fuzz.run(1));
}

TEST_CASE("a failure names the promise and the seed, has a short trace, and comes again with its seed") {
  Tank tank;
  Fuzz fuzz = tank.fuzz([&](Rig& rig) {
    tank.node = &rig.node<Level>();
    tank.node->free_on_puback(rig.client());
  });
  fuzz.adjust = [](larder::sim::Scenario& scenario) { scenario.receivers[0].absences = {600'000, 60'000, 600'000}; };
  const std::string report = fuzz.run(7).report;
  CHECK_THAT(report, Catch::StartsWith("FAILED with seed 7\nThe promise: an accepted reading reaches the database\n"));
  CHECK_THAT(report, Catch::Contains("was freed before the database had it") && Catch::Contains("appends {"));
  CHECK(std::count(report.begin(), report.end(), '\n') < 25);
  CHECK(fuzz.run(7).report == report);
}

TEST_CASE("a team's own rule can fail a run, and so does firmware that has no node") {
  Tank tank;
  Fuzz fuzz = tank.fuzz();
  CHECK(fuzz.run_input(nullptr, 0) == 0);
  fuzz.check = [](Rig& rig, const larder::server::MemoryStore& store) {
    rig.expect(store.streams().empty(), "no rows");
  };
  CHECK_THAT(fuzz.run(1).report, Catch::Contains("a rule of your own") && Catch::Contains("no rows"));

  const auto nothing = [](Rig& /*rig*/) {};
  CHECK_THAT(Fuzz(nothing, nothing).run(1).report, Catch::Contains("never begun a node"));
}

}  // namespace fuzz_test
