// Reads what a batch says of its device's clock. These keys were free for any use before they had this meaning, so one
// of another form is skipped like an unknown key.
#pragma once

#include <array>

#include "dating/evidence.hpp"
#include "envelope.hpp"

namespace larder::server {

// Two for each of 1,000 readings, and the newest. Each costs the store some work while other devices wait.
inline constexpr std::size_t max_points = 4096;

struct BatchClock {
  std::int64_t id = 0;
  Stamp sent = 0;  // 0 if the batch did not come from its device just now
  TickQuality tick{};
  Evidence points{};
};

namespace detail {

// An array of just so many whole numbers, each below 2^42.
template <std::size_t Count>
std::optional<std::array<std::uint64_t, Count>> numbers_in(std::string_view slice) {
  std::array<std::uint64_t, Count> numbers{};
  std::size_t count = 0;
  const bool are_sound = !slice.empty() && for_each_element(slice, [&](std::string_view text) {
    const std::uint64_t number = parse_as<std::uint64_t>(text).value_or(UINT64_MAX);
    if (count < Count) numbers[count] = number;
    count += number < larder::detail::one_epoch ? 1 : Count + 1;
  });
  return are_sound && count == Count ? std::optional(numbers) : std::nullopt;
}

// 0 unless it is one of the tick.
inline Stamp stamp_of(std::uint64_t epoch, std::uint64_t ms) {
  return epoch != 0 && epoch >> 22 == 0 ? epoch * larder::detail::one_epoch + ms : 0;
}

// A pair, or a distance from the stamp `before`.
inline Stamp stamp_in(std::string_view slice, Stamp before = 0) {
  if (const auto distance = parse_as<std::uint32_t>(slice); distance && before != 0)
    return larder::detail::epoch_of(before + *distance) != 0 ? before + *distance : 0;
  const auto numbers = numbers_in<2>(slice);
  return numbers ? stamp_of((*numbers)[0], (*numbers)[1]) : 0;
}

inline std::optional<BatchClock> clock_in(std::string_view slice) {
  if (const auto plain = numbers_in<3>(slice))
    return BatchClock{static_cast<std::int64_t>((*plain)[0]), stamp_of((*plain)[1], (*plain)[2]), rc_tick()};
  const auto numbers = numbers_in<5>(slice);
  if (!numbers) return std::nullopt;
  const auto [id, epoch, ms, tolerance, stability] = *numbers;
  const auto ppm = [](std::uint64_t number) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(number, 500'000));
  };
  return BatchClock{static_cast<std::int64_t>(id), stamp_of(epoch, ms), {ppm(tolerance), ppm(stability)}};
}

inline void add_points(std::string_view slice, BatchClock& clock) {
  if (slice.empty()) return;
  for_each_element(slice, [&clock](std::string_view text) {
    const auto numbers = numbers_in<5>(text);
    if (!numbers) return;
    const auto [epoch, ms, unix_ms, error_ms, origin] = *numbers;
    if (stamp_of(epoch, ms) == 0 || error_ms >> 32 != 0 || origin > 7 || origin % 4 == 3) return;
    if (clock.points.size() == max_points) throw Malformed("it has over 4,096 points");
    clock.points.push_back({stamp_of(epoch, ms), static_cast<UnixMs>(unix_ms), static_cast<std::int64_t>(error_ms),
                            static_cast<Source>(origin % 4), origin >= 4 ? worst_tick() : clock.tick});
  });
}

}  // namespace detail
}  // namespace larder::server
