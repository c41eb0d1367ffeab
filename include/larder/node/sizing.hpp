// How long an outage a flash region can ride out.
#pragma once

#include "partitions.hpp"

namespace larder {

struct Workload {
  uint32_t reading_size;  // the sum of a struct's fields, or the length of the JSON
  uint32_t period_s;
  bool deep_sleep;  // the node begins anew for each reading
};

// The readings that a lane of `lane.sector_count` sectors is sure to hold, wherever in a sector the outage starts.
inline uint32_t readings_held(FlashGeometry lane, const Workload& workload) {
  if (lane.sector_size == 0) return 0;
  const uint32_t unit = detail::larger<uint32_t>(lane.program_size, 1);
  detail::group_small_sectors(lane);
  const auto units = [unit](uint32_t size) { return (size + unit - 1) / unit; };
  const uint32_t bookkeeping =
      2 * units(detail::header_size) + detail::tally_slots(lane.sector_size, unit) + units(detail::footer_size);
  if (lane.sector_count < 2 || lane.sector_size / unit <= bookkeeping) return 0;
  // The worst case: each reading has a stamp of seven bytes, as after a reboot, and a mount skips a few bytes.
  const uint32_t entry_size =
      detail::min_reading_size + 6 + workload.reading_size + (workload.reading_size < 120 ? 0 : 2);
  const uint32_t each = units(entry_size) + (workload.deep_sleep ? units(detail::guard_size(unit)) : 0);
  const uint32_t in_sector = (lane.sector_size / unit - bookkeeping) / each;
  const uint32_t kept_for_marks =
      units(detail::room_for_marks(lane.sector_size, unit) + detail::max_numbers_size) / each + 1;
  return in_sector * (lane.sector_count - 1) - detail::smaller(in_sector, kept_for_marks);
}

// The whole days offline that the main lane of a node on `region` holds. `added_sectors` are those given to add().
inline uint32_t days_offline(FlashGeometry region, const Workload& workload, uint32_t added_sectors = 0) {
  if (region.sector_size == 0) return 0;
  detail::group_small_sectors(region);
  region.sector_count -=
      detail::smaller(region.sector_count, detail::clock_sectors(region.sector_count) + added_sectors);
  return static_cast<uint32_t>(uint64_t{readings_held(region, workload)} * workload.period_s / 86400);
}

}  // namespace larder
