// Either end of wire protocol 1 can be upgraded without the other.
#include "four_key_backend.hpp"
#include "site.hpp"

namespace compat {
namespace {

// Until the tick stops, every pairing gets every time right.
void run_through_all_faults(Site& site) {
  site.run_through_outages();
  site.run_through_restore();
  site.require_each_reading_once();
  CHECK(site.wrong_times() == 0);
  site.run_through_stopped_tick();
  site.require_each_reading_once();
}

}  // namespace

TEST_CASE("this firmware and this receiver get every reading and every time right") {
  Site site(this_release(), this_release().make_receiver, GENERATE(Wire::json, Wire::compact));
  run_through_all_faults(site);
  CHECK(site.wrong_times() == 0);
}

// Such a backend has no `through`, so it cannot be refilled after a restore.
TEST_CASE("this firmware delivers to a backend whose receipts have four keys") {
  using Answers = FourKeyBackend::Answers;
  const Answers answers = GENERATE(Answers::everything, Answers::only_readings);
  CAPTURE(answers);
  Site site(this_release(), [answers] { return std::make_unique<FourKeyBackend>(answers); });
  site.run_through_outages();
  if (answers == Answers::everything) CHECK(site.wrong_times() == 0);
  site.run_through_stopped_tick();
  site.require_each_reading_once();
}

#ifdef HAS_FIRST_RELEASE

TEST_CASE("this firmware delivers to the receiver of 0.1.0") {
  Site site(this_release(), first_release().make_receiver);
  run_through_all_faults(site);
  // That receiver dates nothing, so what was sent before the device noticed the stop keeps its time.
  CHECK(site.wrong_times() <= 1);
}

TEST_CASE("firmware of 0.1.0 leaves in this receiver just what it leaves in its own") {
  Site upgraded(first_release(), this_release().make_receiver);
  if (GENERATE(false, true)) upgraded.add_to_receipts(R"(,"others":1)");
  Site original(first_release(), first_release().make_receiver);
  run_through_all_faults(upgraded);
  run_through_all_faults(original);
  CHECK(upgraded.contents().rows == original.contents().rows);
  CHECK(original.wrong_times() > 0);  // that firmware does not take back what it sent after its tick stopped
}

#endif

#ifdef HAS_SECOND_RELEASE

TEST_CASE("this firmware delivers to the receiver of 0.2.0 on the JSON wire") {
  Site site(this_release(), second_release().make_receiver);
  run_through_all_faults(site);
  CHECK(site.wrong_times() <= 1);  // as with 0.1.0
}

TEST_CASE("what this firmware has for the receiver of 0.2.0 on the compact wire is all stored once that is upgraded") {
  Site site(this_release(), second_release().make_receiver, Wire::compact);
  site.run(60);
  site.replace_backend(this_release().make_receiver);
  site.run(30);
  site.require_each_reading_once();
  CHECK(site.wrong_times() == 0);
}

TEST_CASE("firmware of 0.2.0 leaves in this receiver just what it leaves in its own, on either wire") {
  const Wire wire = GENERATE(Wire::json, Wire::compact);
  CAPTURE(wire);
  Site upgraded(second_release(), this_release().make_receiver, wire);
  Site original(second_release(), second_release().make_receiver, wire);
  run_through_all_faults(upgraded);
  run_through_all_faults(original);
  CHECK(upgraded.contents().rows == original.contents().rows);
}

#endif

}  // namespace compat
