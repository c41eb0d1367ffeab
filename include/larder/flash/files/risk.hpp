// The risks of keeping a journal in one large file, which the card drivers refuse unless the firmware names them.
#pragma once

#include <stdint.h>

namespace larder {

enum class Accept : uint8_t {
  no_risk,
  loss_in_power_cut,  // on FAT, where every append rewrites the file's directory entry
  flash_wear,         // on LittleFS, where every append copies the rest of the file
};

namespace detail {

// Returns why a file with this risk is refused, or null if there is no risk or it is the accepted one.
inline const char* refusal_of(Accept risk, Accept accepted) {
  if (risk == Accept::no_risk || risk == accepted) return nullptr;
  return risk == Accept::flash_wear
             ? "one large file would wear out this file system: use a LittleFS driver"
             : "a power cut could lose the journal: for a card use decltype(SD) or Mounted::fatfs_on_sd, or else pass "
               "Accept::loss_in_power_cut";
}

}  // namespace detail
}  // namespace larder
