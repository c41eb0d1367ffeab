#include "status/loss_reasons.hpp"

#include <map>

namespace larder::cli {

LossWords explain_loss(std::string_view reason) {
  static const std::map<std::string_view, LossWords> known{
      {"torn", {"cut off by a power failure", "If this happens often, check its battery or power supply."}},
      {"damaged", {"damaged in its flash", "If this happens again, replace its flash or card."}},
      {"evicted", {"dropped to make room", "Give its journal more room, or let it connect more often."}},
      {"expired", {"dropped for being too old", "Raise the lane's age limit, or let it connect more often."}},
      {"discarded", {"unsent when its firmware formatted the journal", "Let a device deliver before it is reset."}},
      {"oversize", {"too large to send", "Make its readings smaller, or raise its buffer and the broker's limit."}},
      {"overwritten",
       {"missing from a restored or new database",
        "Look in a newer backup, or in the backend that the device had before."}},
      {"rejected", {"not valid on arrival", "The table `rejections` has each reading and its fault."}},
      {"abandoned", {"unsent when its journal was erased or replaced", "Let a device deliver before you erase it."}},
      {"unspecified", {"with no reason given", "Look at the device's own log."}},
  };
  const auto found = known.find(reason);
  return found != known.end() ? found->second : LossWords{reason, "Its firmware gave this reason: look there."};
}

}  // namespace larder::cli
