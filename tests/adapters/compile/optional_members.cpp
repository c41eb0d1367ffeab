// Which declarations count as a mistaken optional member, and which are right or are the firmware's own.
#include <larder/board.hpp>
#include <larder/flash/port.hpp>
#include <larder/mqtt/port.hpp>

using namespace larder;

template <class T>
constexpr int mistakes_in() {
  using Adapter = detail::AdapterMistakes<T>;
  using Flash = detail::FlashMistakes<T>;
  using Board = detail::BoardMistakes<T>;
  return Adapter::connect + Adapter::set_needs + Adapter::limits + Adapter::shows_puback + Flash::is_blank +
         Flash::sync + Board::tick_quality + Board::best_tick_quality + Board::tick_id;
}

#define MISTAKES(count, Name, ...) \
  struct Name final {              \
    __VA_ARGS__;                   \
  };                               \
  static_assert(mistakes_in<Name>() == (count), #Name)

// clang-format off
MISTAKES(1, LimitsAsNumber, uint32_t limits() const);
MISTAKES(1, LimitsAsStaticNumber, static size_t limits());
MISTAKES(1, LimitsByArgument, void limits(AdapterLimits& out));
MISTAKES(1, LimitsAsData, AdapterLimits limits);
MISTAKES(1, LimitsOverloaded, uint32_t limits(); uint32_t limits(int which));
MISTAKES(1, NeedsByPointer, void set_needs(const Needs* needs));
MISTAKES(1, NeedsLeftOut, void set_needs());
MISTAKES(1, OnlyConnect, void connect(const Session& session));
MISTAKES(1, OnlyDisconnect, void disconnect());
MISTAKES(1, SessionNotConst, void connect(Session& session); void disconnect());
MISTAKES(1, SessionByPointer, void connect(const Session* session); void disconnect());
MISTAKES(1, SessionAndMore, void connect(const Session& session, int timeout_ms); void disconnect());
MISTAKES(1, DisconnectWithArgument, void connect(const Session& session); void disconnect(bool force));
MISTAKES(1, PubackAsField, const bool shows_puback = true);
MISTAKES(1, PubackAsVariable, static bool shows_puback);
MISTAKES(1, PubackAsFunction, bool shows_puback() const);
MISTAKES(1, PubackAsStaticFunction, static bool shows_puback());
MISTAKES(1, SyncWithErrorCode, int sync());
MISTAKES(1, SyncWithArgument, bool sync(uint32_t sector));
MISTAKES(1, BlankWithoutResult, void is_blank(uint32_t offset, size_t size));
MISTAKES(1, QualityAsData, TickQuality tick_quality);
MISTAKES(1, BestAsNumber, uint32_t best_tick_quality());
MISTAKES(1, IdAsText, const char* tick_id());

MISTAKES(0, RightAdapter, bool connect(Session session); int disconnect(bool force = false); void set_needs(Needs needs);
         static AdapterLimits limits(); static constexpr bool shows_puback = false);
MISTAKES(0, RightFlash, bool sync() const; bool is_blank(size_t offset, size_t size));
MISTAKES(0, RightBoard, const TickQuality& tick_quality(); static TickQuality best_tick_quality(); uint64_t tick_id());
MISTAKES(0, RightBesideOwn, AdapterLimits limits(); void limits(int low, int high); bool sync(); void sync(int mode));
MISTAKES(0, OwnConnect, void connect());
MISTAKES(0, OwnPair, bool connect(const char* host, uint16_t port); bool connect(bool clean); void disconnect());
MISTAKES(0, OwnData, int limits[2]; bool sync; bool is_blank; uint32_t tick_id; int tick_quality);
MISTAKES(0, OwnAndPrivate, private: uint32_t limits(); void sync(); void disconnect(); void tick_id());
// clang-format on

static_assert(mistakes_in<const RightBoard>() == 2, "a const board cannot call members that are not const");
