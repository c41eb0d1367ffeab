// When a gateway was off. A child could not be heard then, so that time says nothing about its habits.
//
// An outage is a long gap in the readings of a gateway that is otherwise steady. The gaps of any other gateway may only
// mean that nothing was in range.
#pragma once

#include "children/hearings.hpp"

namespace larder::cli {

class Outages {
 public:
  explicit Outages(const Hearings& of_gateway);

  // The child's hearings as if each outage had been one of the gateway's usual gaps. The last one stays where it is.
  [[nodiscard]] Hearings taken_out_of(const Hearings& of_child) const;

 private:
  // In quarter hours since 1970.
  struct Outage {
    std::int64_t from;
    std::int64_t to;
  };

  std::vector<Outage> outages_;  // the latest first
};

}  // namespace larder::cli
