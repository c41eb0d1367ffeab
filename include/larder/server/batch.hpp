// A batch, once it has been read and found sound.
#pragma once

#include <vector>

#include "clock_fields.hpp"

namespace larder::server {

// A device's time outside these bounds is not used as `ts`: its clock, or the receiver's, is wrong. A time that is
// called synced can be ahead by no more than that word allows.
inline constexpr UnixMs earliest_ts = 946'684'800'000;  // 2000-01-01
inline constexpr UnixMs max_ts_lead_ms = 86'400'000;

struct Part {
  std::uint32_t kind = 0;  // these three are of the whole reading
  std::uint32_t crc = 0;
  std::size_t whole_size = 0;
  std::size_t offset = 0;
  std::string bytes{};
};

// Every seq in `range` is in at least one of the lists, and none outside it is.
struct Batch {
  StreamKey key;
  Range range;
  Seq head = 0;
  std::string token_json;
  std::vector<Reading> readings;  // seqs ascend
  std::vector<Reading> repeats;   // further records with a seq that is in `readings`
  std::vector<Rejection> rejections;
  std::vector<Span> lost;
  std::optional<Refusal> refusal;
  std::string child_key;  // the keys that name the sensor behind a gateway, with commas between them; or empty
  std::optional<BatchClock> clock;
  std::optional<Part> part;                    // if its one reading is only that
  std::optional<std::uint32_t> compact_token;  // if it came on the compact wire
  bool is_checked = false;                     // it had a checksum, so its device can take a receipt with one
};

}  // namespace larder::server
