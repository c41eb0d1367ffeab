// One file on an SD card, behind the double of Arduino's File. A cut destroys every block that the write touches.
#pragma once

#include <FS.h>

#include <larder/testing/dice.hpp>
#include <limits>
#include <vector>

struct fs::Card {
  std::vector<uint8_t> bytes;
  bool has_file = false;
  size_t capacity = std::numeric_limits<size_t>::max();
  int writes_until_cut = -1;  // negative for no cut
  int failing_opens = 0;
  bool has_power = true;
  larder::testing::Dice dice{1};
};
