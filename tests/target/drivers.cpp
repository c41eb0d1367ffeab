// The drivers and boards for 32-bit chips, instantiated over the doubles of their vendors' headers. It is never linked.
#include <FS.h>

#include <larder/board/arduino.hpp>
#include <larder/board/esp32.hpp>
#include <larder/flash/arduino_file.hpp>
#include <larder/flash/arduino_littlefs.hpp>
#include <larder/flash/esp32_flash.hpp>
#include <larder/flash/esp8266_flash.hpp>
#include <larder/flash/posix_file.hpp>
#include <larder/flash/posix_littlefs.hpp>
#include <larder/flash/rp2040_flash.hpp>
#include <larder/flash/spi_nor_flash.hpp>
#include <larder/flash/stm32_flash.hpp>
#include <larder/larder.hpp>

template <class Flash, class Board>
bool mount(Flash& flash, Board board) {
  const larder::BoardPort port = larder::board_port(board);
  larder::Journal journal;
  return journal.begin(flash, port.ops->entropy(port.board)) && board.tick_ms() != 0;
}

template bool mount(larder::Esp32Flash&, larder::Esp32Board);
template bool mount(larder::Esp32Flash&, larder::Esp32AwakeBoard);
template bool mount(larder::Esp8266Flash&, larder::ArduinoBoard);
template bool mount(larder::Rp2040Flash&, larder::ArduinoBoard);
template bool mount(larder::Stm32Flash&, larder::ArduinoBoard);
template bool mount(larder::SpiNorFlash&, larder::ArduinoBoard);
template bool mount(larder::PosixLittleFsFlash&, larder::Esp32Board);
template bool mount(larder::ArduinoFileFlash<fs::SDFS>&, larder::ArduinoBoard);
template bool mount(larder::ArduinoFileFlash<SDClass>&, larder::ArduinoBoard);

bool mount_folder(fs::FS& littlefs) {
  larder::ArduinoLittleFsFlash flash(256 * 1024, littlefs, "/larder");
  return mount(flash, larder::ArduinoBoard());
}

bool mount_files(fs::FS& card) {
  larder::PosixFileFlash posix(4U << 20, "/sd/larder/journal.bin", larder::Mounted::fatfs_on_sd);
  larder::ArduinoFileFlash<fs::FS> arduino(4U << 20, card, "/larder/journal.bin");
  return mount(posix, larder::Esp32Board()) && mount(arduino, larder::ArduinoBoard());
}
