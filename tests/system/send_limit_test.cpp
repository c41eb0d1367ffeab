// `larder send` on brokers that limit the size of a message.
#include "support/test_rig.hpp"

namespace larder::test {
namespace {

std::string padded_line(size_t size) { return R"({"pad":")" + std::string(size - 10, 'x') + "\"}\n"; }

std::string hundred_lines_with_a_large_11th() {
  std::string lines;
  for (size_t n = 1; n <= 100; ++n) lines += n == 11 ? padded_line(1500) : numbered_reading(n) + '\n';
  return lines;
}

class LimitedRig : public TestRig {
 public:
  explicit LimitedRig(const std::string& limit) : TestRig(limit) { start_backend(); }

  rig::Child& send(const Options& options, const std::string& input = hundred_lines_with_a_large_11th()) {
    rig::Child& child = child_.emplace(path(), "sender", send_command(options));
    child.write(input);
    child.close_input();
    return child;
  }

  void require_all_stored() {
    rig::Child& child = child_.value();
    REQUIRE(rig::eventually([&] { return !child.running(); }, std::chrono::minutes(4)));
    CAPTURE(child.log());
    CHECK(child.wait() == 0);
    CHECK(stored() == 100);
    CHECK(database().number("SELECT length(payload) FROM readings WHERE seq = 11") == 1500);
  }

 private:
  std::optional<rig::Child> child_;
};

}  // namespace

TEST_CASE("send finds a silent limit, and a reading over it goes in parts") {
  LimitedRig rig("message_size_limit 1024");
  rig.send({});
  rig.require_all_stored();
}

TEST_CASE("send keeps to the limit that a broker states under MQTT 5, and is never cut off") {
  LimitedRig rig("max_packet_size 1024");
  const rig::Child& sender = rig.send({"--mqtt5"});
  rig.require_all_stored();
  CHECK_THAT(sender.log(), !Catch::Contains("offline") && !Catch::Contains("no receipts"));
}

TEST_CASE("send refuses by number a line that cannot fit --max-message, and delivers the largest that can") {
  LimitedRig rig("max_packet_size 1024");
  const auto command = rig.send_command({"--max-message", "1024"});
  const Finished sent = rig.run(command, hundred_lines_with_a_large_11th());
  const std::string refusal = "line 11 refused: the reading has 1500 bytes, and --max-message leaves room for ";
  REQUIRE_THAT(sent.log, Catch::Contains(refusal) && !Catch::Contains("offline"));
  CHECK(sent.status == 65);
  CHECK(rig.stored() == 99);

  const size_t room = std::stoul(sent.log.substr(sent.log.find(refusal) + refusal.size()));
  CHECK_THAT(rig.run(command, padded_line(room) + padded_line(room + 1)).log, Catch::Contains("line 2 refused"));
  CHECK(rig.stored() == 100);
  CHECK(rig.database().number("SELECT count(*) FROM losses") == 0);
  CHECK(rig.run(rig.send_command({"--max-message", "200"})).status == 64);
}

}  // namespace larder::test
