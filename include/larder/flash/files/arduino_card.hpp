// Recognises the Arduino cores' SD cards by their types, and finds where an ESP32's is mounted.
#pragma once

#if defined(ARDUINO_ARCH_ESP32)
#include <FS.h>
#include <FSImpl.h>
#endif

#include "../../detail/traits.hpp"

namespace larder {
namespace detail {

template <class FileSystem>
using CardTypeCall = decltype(void(some<FileSystem>().cardType()));

// Older cores have no FS::mountpoint(). All of them keep it in a member that a derived class may name.
template <class FileSystem>
struct MountPoint : FileSystem {
  template <class Self = MountPoint>
  static auto of(FileSystem& system) -> decltype((system.*&Self::_impl)->mountpoint()) {
    return (system.*&Self::_impl)->mountpoint();
  }
};

template <class FileSystem>
using CardCalls =
    decltype(void(some<CardTypeCall<FileSystem>*>()), void(MountPoint<FileSystem>::of(some<FileSystem>())));

// SD or SD_MMC, which are FatFs.
template <class FileSystem>
using IsEsp32Card = Compiles<CardCalls, FileSystem>;

template <class FileSystem>
using FatTypeCall = decltype(void(some<FileSystem>().fatType()));

// SD, which is SdFat.
template <class FileSystem>
using IsEsp8266Card = Compiles<FatTypeCall, FileSystem>;

}  // namespace detail
}  // namespace larder
