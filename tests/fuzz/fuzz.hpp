// What the libFuzzer targets share. A target is a file here that defines fuzz(), and throws if a promise is broken.
#pragma once

#include <string_view>

#include "journal/promises.hpp"

namespace larder::test {

void fuzz(std::string_view input);

}  // namespace larder::test

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  larder::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
