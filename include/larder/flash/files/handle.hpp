// What the drivers on file systems need of an open file. posix_handle.hpp and arduino_handle.hpp supply it:
//
//   bool open(const char* path, Opening how);   closes the last file first; never truncates
//   void close();
//   bool is_open();
//   uint32_t size();                            as it was when the file was opened
//   uint32_t block_size();                      of the file system, or 0 if it does not say
//   bool seek(uint32_t offset);
//   bool read(uint8_t* out, size_t size);       all of it
//   bool write(const uint8_t* data, size_t size);
//   bool sync();
//
// and, whether or not a file is open, exists(path), make_folder(path) and remove(path).
#pragma once

#include "path.hpp"

namespace larder {
namespace detail {

enum class Opening : uint8_t { read_only, update, create };

// Of the file systems on devices, only FAT finds a file by its name in the other case. `path` must exist.
template <class Handle>
bool is_on_fat(Handle& handle, const char* path) {
  Path other(path);
  return other.swap_case_of_last_letter() && handle.exists(other.c_str());
}

}  // namespace detail
}  // namespace larder
