// FILE-reserve, which keeps some disk beside an SQLite database for `larder prune`.
//
// Deleting rows takes room too: SQLite writes each change to its log first, and cannot reuse the log until the file has
// grown by the pages that wait in it. So on a full disk, nothing could be deleted to make room.
#pragma once

#include <string>

namespace larder::cli {

// All take the database's full path. None fails: the database works without a reserve.

// Makes the reserve, or tops it up. It leaves at least as much free as it takes.
void keep_reserve(const std::string& file);

// Gives its room to the disk.
void release_reserve(const std::string& file);

// Releases the reserve at once if the disk is nearly full, since even to open the database takes room. At its end it
// puts back what it can of a reserve that was there.
class ReserveLoan {
 public:
  explicit ReserveLoan(std::string file);
  ReserveLoan(const ReserveLoan&) = delete;
  ReserveLoan& operator=(const ReserveLoan&) = delete;
  ~ReserveLoan();

 private:
  std::string file_;
  bool had_reserve_ = false;
};

}  // namespace larder::cli
