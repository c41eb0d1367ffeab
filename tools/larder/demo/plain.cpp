#include "demo/plain.hpp"

#include "common/failure.hpp"
#include "rig/wait.hpp"

namespace larder::demo {

PlainPublishing::PlainPublishing(rig::Rig& rig)
    : link_port_(rig.link().port()), subscriber_(rig.broker().port(), {"plain/#"}) {
  restart_publisher();
  subscriber_.await_ready();
  publisher_->await_ready();
}

void PlainPublishing::publish(const std::string& reading) {
  if (publisher_->publish(readings_topic, reading)) ++reported_sent_;
}

void PlainPublishing::poll() {
  publisher_->poll();
  subscriber_.poll();
}

void PlainPublishing::drain() {
  // A broker keeps one client's messages in order, so no reading can come after this one.
  constexpr const char* end_topic = "plain/end";
  const bool drained = rig::eventually([this] {
    publisher_->poll();
    publisher_->publish(end_topic, "");
    return !subscriber_.payloads(end_topic).empty();
  });
  if (!drained) throw cli::Failure(EX_SOFTWARE, "plain publishing did not recover from the faults");
}

}  // namespace larder::demo
