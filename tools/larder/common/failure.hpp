// An error that ends the program: a sentence for the user, and an exit status from <sysexits.h>.
#pragma once

#include <sysexits.h>

#include <stdexcept>
#include <string>

namespace larder::cli {

class Failure : public std::runtime_error {
 public:
  Failure(int exit_status, const std::string& message) : std::runtime_error(message), exit_status_(exit_status) {}

  [[nodiscard]] int exit_status() const { return exit_status_; }

 private:
  int exit_status_;
};

}  // namespace larder::cli
