// What Larder asks of the board it runs on. A board is any class with these members; it inherits from nothing.
//
//   uint32_t tick_ms();  counts milliseconds from anywhere, is never set, and may wrap; if it stops in a sleep that
//                        keeps RAM, call the node's sleep() before each
//   uint32_t entropy();  32 bits that differ from device to device and from boot to boot
//
// and, where it knows them:
//
//   TickQuality tick_quality();       what the tick is, unless `config.tick` says otherwise; rc_tick() if absent
//   TickQuality best_tick_quality();  the most that `config.tick` may claim for it
//   uint32_t tick_id();               changes when the count may have jumped; `config.tick_ran_on` is then ignored
//
// Stream ids come from entropy(). A generator with a fixed seed would make a replaced chip look like duplicates.
#pragma once

#include <stdint.h>

#include "clock/tick_quality.hpp"
#include "detail/bytes.hpp"
#include "detail/optional_member.hpp"

namespace larder {

// What is known of a board's tick at a start.
struct TickFacts {
  TickQuality quality;
  uint32_t id;
};

// A board as plain functions. board_port() fills these from a class, and C code can fill them itself.
struct BoardOps {
  uint32_t (*tick_ms)(void* board);
  uint32_t (*entropy)(void* board);
  TickFacts (*tick_facts)(void* board, TickQuality claimed);  // `claimed` is config.tick. May be null
};

struct BoardPort {
  void* board;
  const BoardOps* ops;
};

namespace detail {

template <class Board>
using TickQualityCall = decltype(void(some<TickQuality>() = some<Board>().tick_quality()));
template <class Board>
using BestTickQualityCall = decltype(void(some<TickQuality>() = some<Board>().best_tick_quality()));
template <class Board>
using TickIdCall = decltype(void(static_cast<uint32_t>(some<Board>().tick_id())));

// The optional members, whatever their signatures are.
template <class Board, class... Arguments>
using AnyTickQuality = decltype(void(some<Board>().tick_quality(some<Arguments>()...)));
template <class Board, class... Arguments>
using AnyBestTickQuality = decltype(void(some<Board>().best_tick_quality(some<Arguments>()...)));
template <class Board, class... Arguments>
using AnyTickId = decltype(void(some<Board>().tick_id(some<Arguments>()...)));
template <class Board>
using TickQualityData = decltype(void(some<TickQuality>() = some<Board>().tick_quality));
template <class Board>
using BestTickQualityData = decltype(void(some<TickQuality>() = some<Board>().best_tick_quality));

template <class Board>
struct BoardMistakes {
  static constexpr bool tick_quality =
      !Compiles<TickQualityCall, Board>::value &&
      (HasFunction<AnyTickQuality, Board>::value || Compiles<TickQualityData, Board>::value);
  static constexpr bool best_tick_quality =
      !Compiles<BestTickQualityCall, Board>::value &&
      (HasFunction<AnyBestTickQuality, Board>::value || Compiles<BestTickQualityData, Board>::value);
  static constexpr bool tick_id = !Compiles<TickIdCall, Board>::value && HasFunction<AnyTickId, Board>::value;
};

// `claimed` is config.tick, whose zeros stand for what the board declares. No claim is better than `best`.
inline TickQuality settle_tick(TickQuality claimed, TickQuality declared, TickQuality best) {
  if (claimed.tolerance_ppm == 0) claimed.tolerance_ppm = declared.tolerance_ppm;
  if (claimed.stability_ppm == 0) claimed.stability_ppm = declared.stability_ppm;
  return TickQuality{larger(claimed.tolerance_ppm, best.tolerance_ppm),
                     larger(claimed.stability_ppm, best.stability_ppm)};
}

template <class Board>
using BoardCalls = decltype(void(some<Board>().tick_ms() + some<Board>().entropy()));

template <class Board>
struct BoardOpsOf {
  static Board& self(void* board) { return *static_cast<Board*>(board); }

  static uint32_t tick_ms(void* board) { return static_cast<uint32_t>(self(board).tick_ms()); }
  static uint32_t entropy(void* board) { return static_cast<uint32_t>(self(board).entropy()); }

  static TickQuality declared(Board& board, Bool<true> /*has_it*/) { return board.tick_quality(); }
  static TickQuality best(Board& board, Bool<true> /*has_it*/) { return board.best_tick_quality(); }
  static uint32_t id(Board& board, Bool<true> /*has_it*/) { return static_cast<uint32_t>(board.tick_id()); }
  static TickQuality declared(Board& /*board*/, Bool<false> /*has_it*/) { return rc_tick(); }
  static TickQuality best(Board& /*board*/, Bool<false> /*has_it*/) { return TickQuality{0, 0}; }
  static uint32_t id(Board& /*board*/, Bool<false> /*has_it*/) { return 0; }

  static TickFacts tick_facts(void* board, TickQuality claimed) {
    return TickFacts{settle_tick(claimed, declared(self(board), Compiles<TickQualityCall, Board>()),
                                 best(self(board), Compiles<BestTickQualityCall, Board>())),
                     id(self(board), Compiles<TickIdCall, Board>())};
  }

  static const BoardOps* get(Bool<false> /*is_board*/) { return nullptr; }
  static const BoardOps* get(Bool<true> /*is_board*/) {
    static constexpr BoardOps ops = {&tick_ms, &entropy, &tick_facts};
    return &ops;
  }
};

}  // namespace detail

template <class Board>
BoardPort board_port(Board& board) {
  using IsBoard = detail::Compiles<detail::BoardCalls, Board>;
  static_assert(IsBoard::value, "A board needs uint32_t tick_ms() and uint32_t entropy(): see larder/board.hpp");
  using Mistakes = detail::BoardMistakes<Board>;
  static_assert(!IsBoard::value || !Mistakes::tick_quality,
                "A board's tick_quality must be TickQuality tick_quality(): "
                "write it so, or rename it if it is not meant for Larder");
  static_assert(!IsBoard::value || !Mistakes::best_tick_quality,
                "A board's best_tick_quality must be TickQuality best_tick_quality(): "
                "write it so, or rename it if it is not meant for Larder");
  static_assert(
      !IsBoard::value || !Mistakes::tick_id,
      "A board's tick_id must be uint32_t tick_id(): write it so, or rename it if it is not meant for Larder");
  return BoardPort{&board, detail::BoardOpsOf<Board>::get(IsBoard())};
}

inline BoardPort board_port(BoardPort& port) { return port; }
inline BoardPort board_port(const BoardPort& port) { return port; }

}  // namespace larder
