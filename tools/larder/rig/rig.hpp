// The whole path on one machine, from real parts:  larder send -> Link -> mosquitto -> larder receive -> SQLite
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "rig/broker.hpp"
#include "rig/link.hpp"
#include "rig/sender.hpp"

namespace larder::rig {

struct Layout {
  std::string program;              // `larder`; this and the paths below are absolute
  std::filesystem::path directory;  // for the journal, the broker's files and every log
  std::filesystem::path database;
  std::string device;
};

class Rig {
 public:
  using Options = std::vector<std::string>;

  // No process runs yet. `broker_settings` are lines of mosquitto.conf.
  explicit Rig(Layout layout, const std::string& broker_settings = "");

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::filesystem::path journal() const { return layout_.directory / "journal"; }
  Broker& broker() { return broker_; }
  Link& link() { return link_; }
  Child& receiver() { return receiver_.value(); }
  Sender& sender() { return sender_.value(); }
  // What every sender so far has accepted.
  Accepted& accepted() { return accepted_; }

  // Each kills the one before it, if that still runs.
  Child& start_receiver(const Options& options = {});
  Sender& start_sender(const Options& options = {});
  // Starts the broker and the receiver, and returns once the receiver has subscribed.
  void start_backend();

  // `larder send` at eager pace, through the link.
  [[nodiscard]] std::vector<std::string> send_command(const Options& options) const;

  // How many rows `readings` has now.
  [[nodiscard]] size_t stored() const;

 private:
  Layout layout_;
  Broker broker_;
  Link link_;
  Accepted accepted_;
  std::optional<Child> receiver_;
  std::optional<Sender> sender_;
};

}  // namespace larder::rig
