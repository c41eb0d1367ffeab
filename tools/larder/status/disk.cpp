#include "status/disk.hpp"

#include <filesystem>

#include "store/snapshot.hpp"

namespace larder::cli {

// The pages that `larder prune` has freed are room too, though the disk does not get them back.
bool has_full_disk(Snapshot& snapshot) {
  constexpr std::uintmax_t least_room_bytes = std::uintmax_t{256} << 10;
  if (!snapshot.is_sqlite()) return false;
  bool is_full = false;
  snapshot.query(
      "SELECT file, freelist_count * page_size FROM pragma_database_list, pragma_freelist_count, pragma_page_size "
      "WHERE name = 'main'",
      {}, [&is_full](const sql::Row& row) {
        std::error_code error;
        const std::uintmax_t available = std::filesystem::space(row.text(0), error).available;
        is_full = !error && available + static_cast<std::uintmax_t>(row.integer(1)) < least_room_bytes;
      });
  return is_full;
}

}  // namespace larder::cli
