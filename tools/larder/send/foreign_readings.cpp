#include "send/foreign_readings.hpp"

#include <fmt/core.h>

#include <larder/journal/journal.hpp>
#include <larder/journal/name.hpp>
#include <set>

#include "send/spool.hpp"
#include "status/wording.hpp"

namespace larder::cli {
namespace {

uint64_t count_foreign_readings(FileFlash& flash, const std::string& device) {
  const uint32_t own = detail::device_label(device.c_str());
  const auto is_foreign = [own](uint32_t label) { return label != 0 && label != own; };

  // The headers show which lanes another device has ever written, and only those need a mount.
  std::set<uint32_t> lanes;
  const detail::Sectors sectors(flash);
  detail::SectorHeader header{};
  for (uint32_t place = 0; place < sectors.sector_count(); ++place) {
    if (sectors.read_header(place, header) == Status::ok && is_foreign(header.device)) lanes.insert(header.label);
  }
  uint64_t count = 0;
  for (const uint32_t lane : lanes) {
    Journal journal;
    if (journal.open(flash, lane) && is_foreign(journal.chain().identity.device)) count += journal.pending();
  }
  return count;
}

}  // namespace

void refuse_foreign_readings(FileFlash& flash, const SendOptions& options) {
  const uint64_t foreign = options.adopt_pending ? 0 : count_foreign_readings(flash, options.device);
  if (foreign == 0) return;
  throw journal_failure(options, EX_DATAERR,
                        fmt::format("has {} pending under another --device, and was left unchanged. Run under that "
                                    "id until they are delivered, or give --adopt-pending to send them as {}'s",
                                    count_text(static_cast<int64_t>(foreign), "reading"), options.device));
}

}  // namespace larder::cli
