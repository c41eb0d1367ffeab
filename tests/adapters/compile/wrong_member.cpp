// Firmware that compiles, until ADAPTER_MEMBER, FLASH_MEMBER or BOARD_MEMBER declares a member wrongly.
#include <larder/board.hpp>
#include <larder/flash/port.hpp>
#include <larder/mqtt/port.hpp>

using namespace larder;

struct Adapter {
  LinkState poll(Inbox& inbox);
  bool subscribe(const char* filter);
  bool publish(const Message& message);
#ifdef ADAPTER_MEMBER
  ADAPTER_MEMBER;
#endif
};

struct Flash {
  FlashGeometry geometry() const;
  bool read(uint32_t offset, void* out, size_t size);
  bool program(uint32_t offset, const void* data, size_t size);
  bool erase(uint32_t sector);
#ifdef FLASH_MEMBER
  FLASH_MEMBER;
#endif
};

struct Board {
  uint32_t tick_ms();
  uint32_t entropy();
#ifdef BOARD_MEMBER
  BOARD_MEMBER;
#endif
};

void make_ports(Adapter& adapter, Flash& flash, Board& board) {
  adapter_port(adapter);
  flash_port(flash);
  board_port(board);
}
