#include "rig/rig.hpp"

#include "rig/database.hpp"

namespace larder::rig {
namespace {

std::vector<std::string> with_options(std::vector<std::string> command, const Rig::Options& options) {
  command.insert(command.end(), options.begin(), options.end());
  return command;
}

}  // namespace

Rig::Rig(Layout layout, const std::string& broker_settings)
    : layout_(std::move(layout)), broker_(layout_.directory, broker_settings), link_(broker_.port()) {}

Child& Rig::start_receiver(const Options& options) {
  return receiver_.emplace(
      layout_.directory, "receiver",
      with_options({layout_.program, "receive", "--broker", broker_.url(), "--db", layout_.database}, options));
}

Sender& Rig::start_sender(const Options& options) {
  if (sender_) {
    sender_->kill();
    sender_->advance();
  }
  return sender_.emplace(layout_.directory, "sender", with_options(send_command(options), {"--echo"}), accepted_);
}

void Rig::start_backend() {
  broker_.start();
  start_receiver();
  receiver_->await_log("subscribed to");
}

std::vector<std::string> Rig::send_command(const Options& options) const {
  return with_options({layout_.program, "send", "--broker", link_.url(), "--device", layout_.device, "--journal",
                       journal(), "--pace", "eager"},
                      options);
}

size_t Rig::stored() const {
  return static_cast<size_t>(Database(layout_.database).number("SELECT count(*) FROM readings"));
}

}  // namespace larder::rig
