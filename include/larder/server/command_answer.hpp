// Reads a device's answer to a command.
#pragma once

#include "envelope.hpp"
#include "model.hpp"
#include "topics.hpp"

namespace larder::server::detail {

// A newer device may have other outcomes and reasons, so any name is taken.
inline CommandAnswer parse_command_answer(std::string_view message) {
  const auto [id, outcome, why] = envelope_fields(message, "id", "outcome", "why");
  CommandAnswer answer{string_in(id).value_or(""), string_in(outcome).value_or(""), string_in(why).value_or("")};
  // PostgreSQL cannot store a NUL, and would fail the batches that share the transaction.
  if (answer.id.empty() || answer.id.size() > 64 || answer.id.find('\0') != std::string::npos)
    throw Malformed("id must be a string of 1 to 64 bytes, without NUL");
  if (!is_name(answer.outcome) || !(answer.why.empty() || is_name(answer.why)))
    throw Malformed("outcome and why must be 1 to 64 characters of A-Z a-z 0-9 _ . : -");
  return answer;
}

}  // namespace larder::server::detail
