// The mailbox between a client's task and poll(), on one thread. threads/ has it on two.
#include <larder/forward/topics.hpp>
#include <larder/mqtt/mailbox.hpp>
#include <random>

#include "support/catch.hpp"

namespace larder::test {
namespace {

struct Payloads final : Inbox {
  bool on_message(const char* /*topic*/, const void* payload, size_t size) override {
    all.emplace_back(static_cast<const char*>(payload), size);
    return true;
  }
  void on_puback(uint32_t /*tag*/) override {}
  std::vector<std::string> all;
};

constexpr std::string_view command_topic = "p/d/down/command";

detail::Fragment piece(const std::string& payload, size_t offset, size_t size) {
  return {offset == 0 ? command_topic.data() : nullptr,
          offset == 0 ? command_topic.size() : 0,
          payload.data() + offset,
          size,
          offset,
          payload.size()};
}

TEST_CASE("a mailbox hands over each message whole and in order, or counts it as dropped") {
  const unsigned seed = GENERATE(range(1U, 21U));
  CAPTURE(seed);
  std::minstd_rand random(seed);
  constexpr size_t max_size = 200;
  detail::Mailbox<max_size> mailbox;
  Payloads inbox;
  std::vector<std::string> kept;
  for (int n = 0; n < 500; ++n) {
    const std::string payload(random() % (max_size + 1 - command_topic.size()), static_cast<char>(n));
    const bool was_empty = inbox.all.size() == kept.size();
    const uint32_t dropped = mailbox.dropped();
    const size_t cut = payload.empty() ? 0 : 1 + random() % payload.size();
    mailbox.put(piece(payload, 0, cut));
    if (random() % 4 == 0) mailbox.deliver(inbox);
    if (cut < payload.size()) mailbox.put(piece(payload, cut, payload.size() - cut));
    if (mailbox.dropped() == dropped) kept.push_back(payload);
    if (was_empty) REQUIRE(mailbox.dropped() == dropped);
  }
  mailbox.deliver(inbox);
  CHECK(mailbox.dropped() > 0);
  CHECK(inbox.all == kept);
}

TEST_CASE("a mailbox passes on no message that is cut short, out of order or too large") {
  detail::Mailbox<200> mailbox;
  mailbox.set_needs(detail::protocol_needs());
  const std::string payload = "0123456789";
  const std::string huge(70000, 'x');
  mailbox.put(piece(payload, 0, 4));  // the connection ends here
  mailbox.put(piece(huge, 0, 6));
  mailbox.put(piece(huge, 6, huge.size() - 6));
  mailbox.put(piece(payload, 0, 4));
  mailbox.put(piece(payload, 6, 4));
  mailbox.put(piece(payload, 4, 6));
  mailbox.put({"own/topic", 9, "mine", 4, 0, 4});
  mailbox.put(piece(payload, 0, 10));
  Payloads inbox;
  mailbox.deliver(inbox);
  CHECK(inbox.all == std::vector<std::string>{payload});
  CHECK(mailbox.dropped() == 1);
}

TEST_CASE("a mailbox sorts messages for the node that began last") {
  const auto told_kind = [](const void* context, const char* /*topic*/, size_t /*size*/) {
    return *static_cast<const MessageKind*>(context);
  };
  const MessageKind kinds[] = {MessageKind::answer, MessageKind::not_ours, MessageKind::answer};
  detail::Mailbox<200> mailbox;
  mailbox.set_needs(detail::protocol_needs());
  for (const MessageKind& kind : kinds) {
    mailbox.set_needs({told_kind, &kind, 0, false});
    mailbox.put({"own/topic", 9, "mine", 4, 0, 4});
    Payloads inbox;
    mailbox.deliver(inbox);
    CHECK(inbox.all.size() == (kind == MessageKind::answer ? 1 : 0));
  }
}

}  // namespace
}  // namespace larder::test
