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
      {"oversize",
       {"too large to send",
        "Make its readings smaller, or raise its buffer, its max_message or the limit that the broker states."}},
      {"undeliverable",
       {"given up for room after failing again and again",
        "Check the broker's limit on a message's size, and the receiver's log for rows that the database refuses."}},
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

LossWords explain_refusal(std::string_view cause) {
  static const std::map<std::string_view, LossWords> known{
      {"full", {"for lack of room", "Let it connect and deliver, or give that lane more room."}},
      {"bad_reading",
       {"as bad input",
        "Its log names each: a line or a file that `larder send` could not read, or a reading that append did not "
        "take."}},
      {"flash_error", {"for a flash error", "Check its flash or card, its flash driver and its power supply."}},
  };
  const auto found = known.find(cause);
  return found != known.end() ? found->second : LossWords{cause, "Its firmware gave this reason: look there."};
}

}  // namespace larder::cli
