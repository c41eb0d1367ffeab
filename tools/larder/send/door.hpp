// JOURNAL.socket, through which other runs reach the one that holds the journal.
#pragma once

#include <filesystem>
#include <optional>

#include "common/descriptor.hpp"
#include "send/send.hpp"

namespace larder::cli {

// It must not outlive the lock on the journal.
class Door {
 public:
  // If there can be no socket, the log says why, and the run goes on alone.
  explicit Door(const SendOptions& options);
  ~Door();
  Door(const Door&) = delete;
  Door& operator=(const Door&) = delete;

  // Readable when someone waits. -1 if there is no socket.
  [[nodiscard]] int descriptor() const { return socket_.get(); }

  // Nothing if nobody waits.
  [[nodiscard]] std::optional<Descriptor> admit() const;

 private:
  std::filesystem::path path_;
  Descriptor socket_;
  ino_t inode_ = 0;
};

// Nothing if nobody answers this user. Throws Failure if the socket is a stranger's.
std::optional<Descriptor> knock(const SendOptions& options);

}  // namespace larder::cli
