// What Larder asks of the board it runs on. A board is any class with these members; it inherits from nothing.
//
//   uint32_t tick_ms();  counts milliseconds from anywhere, is never set, and may wrap; if it stops in a sleep that
//                        keeps RAM, call the node's sleep() before each
//   uint32_t entropy();  32 bits that differ from device to device and from boot to boot
//
// Stream ids come from entropy(). A generator with a fixed seed would make a replaced chip look like duplicates.
#pragma once

#include <stdint.h>

#include "detail/traits.hpp"

namespace larder {
namespace detail {

template <class Board>
using BoardCalls = decltype(void(some<Board>().tick_ms() + some<Board>().entropy()));

class BoardRef {
 public:
  template <class Board, class = typename Unless<Board, BoardRef>::Type>
  explicit BoardRef(Board& board) : board_(&board), dispatch_(pick<Board>(Compiles<BoardCalls, Board>())) {
    static_assert(Compiles<BoardCalls, Board>::value,
                  "A board needs uint32_t tick_ms() and uint32_t entropy(): see larder/board.hpp");
  }

  uint32_t tick_ms() const { return dispatch_(board_, true); }
  uint32_t entropy() const { return dispatch_(board_, false); }

  uint64_t entropy64() const {
    const uint64_t high = entropy();
    return high << 32 | entropy();
  }

 private:
  using Dispatch = uint32_t (*)(void*, bool);

  template <class Board>
  static Dispatch pick(Bool<true> /*is_board*/) {
    return &dispatch<Board>;
  }
  template <class Board>
  static Dispatch pick(Bool<false> /*is_board*/) {
    return nullptr;
  }

  template <class Board>
  static uint32_t dispatch(void* object, bool tick) {
    Board& board = *static_cast<Board*>(object);
    return tick ? static_cast<uint32_t>(board.tick_ms()) : static_cast<uint32_t>(board.entropy());
  }

  void* board_;
  Dispatch dispatch_;
};

}  // namespace detail
}  // namespace larder
