// System calls that give a descriptor, or must not fail.
#pragma once

#include <cerrno>
#include <string>
#include <system_error>

#include "common/descriptor.hpp"

namespace larder::rig {

using cli::Descriptor;

// Passes on the result of a system call, or throws its error.
inline int checked(int result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

}  // namespace larder::rig
