// A journal in a folder of a mounted LittleFS, beside the firmware's own files, under ESP-IDF.
//
//   larder::PosixLittleFsFlash flash(256 * 1024, "/littlefs/larder");
#pragma once

#include "files/posix_handle.hpp"
#include "littlefs/folder_flash.hpp"

namespace larder {

using PosixLittleFsFlash = FolderFlash<detail::PosixHandle>;

}  // namespace larder
