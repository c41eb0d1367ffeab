// When a gateway was off. A child could not be heard then, so that time says nothing about its habits.
//
// An outage is any long gap in a gateway's readings, however often it comes: some gateways are off every night.
#pragma once

#include "children/hearings.hpp"

namespace larder::cli {

class Outages {
 public:
  explicit Outages(const Hearings& of_gateway);

  // The child's hearings as if each outage had been one of the gateway's usual gaps. The last one stays where it is.
  [[nodiscard]] Hearings taken_out_of(const Hearings& of_child) const;

  // How much of the time from `from` to `to` went by in outages like those of the week before, if it had several.
  // Shorter gaps do not count: they come when the child that was heard most often has stopped.
  [[nodiscard]] std::int64_t habitual_ms(server::UnixMs from, server::UnixMs to) const;

 private:
  // In quarter hours since 1970.
  struct Outage {
    std::int64_t from;
    std::int64_t to;
  };

  std::int64_t usual_gap_;       // an outage starts so long after a hearing
  std::vector<Outage> outages_;  // the latest first
};

}  // namespace larder::cli
