// The reasons for which readings are declared lost or refused, in an operator's words.
#pragma once

#include <string_view>

namespace larder::cli {

struct LossWords {
  std::string_view cause;  // it follows a count, as in "3 dropped to make room"
  std::string_view advice;
};

// A reason that the firmware made up is its own cause, and is not copied.
LossWords explain_loss(std::string_view reason);
LossWords explain_refusal(std::string_view cause);

}  // namespace larder::cli
