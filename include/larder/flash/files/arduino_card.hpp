// Recognises the ESP32 Arduino core's SD and SD_MMC, which are FatFs on a card, and finds where they are mounted.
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

template <class FileSystem>
using IsEsp32Card = Compiles<CardCalls, FileSystem>;

}  // namespace detail
}  // namespace larder
