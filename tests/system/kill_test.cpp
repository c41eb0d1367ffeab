// kill -9 of each process, at random moments while readings flow.
#include <cstdlib>
#include <random>
#include <thread>

#include "support/test_rig.hpp"

namespace larder::test {
namespace {

// The moments differ on every run. LARDER_SEED repeats a run's delays, though not the scheduler's part in it.
class Moments {
 public:
  Moments() { std::cout << "LARDER_SEED=" << seed_ << '\n'; }

  unsigned below(unsigned limit) { return static_cast<unsigned>(random_() % limit); }
  void sleep_up_to_ms(unsigned limit) { std::this_thread::sleep_for(std::chrono::microseconds(below(limit * 1000))); }

 private:
  static unsigned long choose_seed() {
    const char* given = std::getenv("LARDER_SEED");
    return given != nullptr ? std::stoul(given) : std::random_device()();
  }

  unsigned long seed_ = choose_seed();
  std::mt19937 random_{seed_};
};

// Returns at a random moment soon after batches have begun to reach the database.
void reach_mid_flow(TestRig& rig, Moments& moments) {
  const size_t before = rig.stored();
  rig.give(200);
  rig.await_stored(before + 1);
  rig.give(200);
  moments.sleep_up_to_ms(15);
}

// A line that a killed sender was given, but did not echo, may be stored or not. If it is, it must be whole.
void accept_stored_lines_in_doubt(TestRig& rig) {
  for (const auto& row : rig.database().run("SELECT seq, payload ->> 'n' FROM readings")) {
    rig.accepted().emplace(std::stoull(row[0]), numbered_reading(std::stoull(row[1])));
  }
}

}  // namespace

TEST_CASE("kill -9 of the sender loses no accepted reading and doubles none") {
  constexpr int kills = 30;
  Moments moments;
  TestRig rig;
  rig.start_backend();
  for (int kill = 0; kill < kills; ++kill) {
    rig.start_sender();
    if (moments.below(2) == 0) {
      reach_mid_flow(rig, moments);
    } else {
      rig.give(200);
      moments.sleep_up_to_ms(80);  // in start-up, or among the first appends
    }
    rig.sender().require_running();
    rig.sender().kill();
  }
  rig.deliver(1);

  accept_stored_lines_in_doubt(rig);
  rig.require_exactly_once(rig.accepted().size());
  rig::Database db = rig.database();
  REQUIRE(db.number("SELECT count(*) - count(DISTINCT payload) FROM readings") == 0);

  // Every seq is accounted for, and a kill spends one at most.
  const int64_t spent = db.number("SELECT coalesce(sum(last_seq - first_seq + 1), 0) FROM losses");
  REQUIRE(spent <= kills);
  REQUIRE(db.number("SELECT count(*) FROM losses WHERE reason <> 'torn'") == 0);
  REQUIRE(db.number("SELECT max(seq) - count(*) FROM readings") == spent);
}

TEST_CASE("kill -9 of the receiver loses no reading and doubles none") {
  Moments moments;
  TestRig rig;
  rig.start_backend();
  rig.start_sender();
  for (int kill = 0; kill < 6; ++kill) {
    reach_mid_flow(rig, moments);
    rig.receiver().require_running();
    rig.start_receiver();
  }
  REQUIRE(rig.sender().finish() == 0);
  rig.require_exactly_once(rig.given());
}

TEST_CASE("kill -9 of the broker loses no reading and doubles none") {
  Moments moments;
  TestRig rig;
  rig.start_backend();
  rig.start_sender();
  // Few, as each connection that does not hold doubles the sender's wait before the next.
  for (int kill = 0; kill < 3; ++kill) {
    reach_mid_flow(rig, moments);
    rig.broker().kill();
    moments.sleep_up_to_ms(300);
    rig.broker().start();
  }
  REQUIRE(rig.sender().finish() == 0);
  rig.require_exactly_once(rig.given());
}

}  // namespace larder::test
