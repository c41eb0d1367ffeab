// The hardware that a fuzz test gives your firmware. A power cut or a deep sleep ends the firmware's call with an
// exception, wherever it is, so do not catch everything there.
#pragma once

#include "../node/node.hpp"
#include "sim/harvest.hpp"
#include "virtual_socket.hpp"

namespace larder::testing {

class Rig;

// `setup` runs at each boot, and `loop` again and again after it: at once when there is work, or else each second.
struct Sketch {
  std::function<void(Rig&)> setup;
  std::function<void(Rig&)> loop;
};

class Rig final : public sim::Device {
 public:
  class Flash {
   public:
    explicit Flash(Rig& rig) : rig_(rig) {}

    [[nodiscard]] FlashGeometry geometry() const { return chip().geometry(); }
    bool read(uint32_t offset, void* out, size_t size) { return chip().read(offset, out, size); }

    bool program(uint32_t offset, const void* data, size_t size) {
      return change([&] { return chip().program(offset, data, size); });
    }

    bool erase(uint32_t sector) {
      return change([&] { return chip().erase(sector); });
    }

   private:
    [[nodiscard]] StrictFlash& chip() const { return rig_.hardware_.flash(); }

    template <class Call>
    bool change(const Call& call) {
      if (!rig_.is_running()) return false;
      rig_.harvest_.look();
      const bool has_worked = call();
      return rig_.has_kept_power() ? has_worked : rig_.is_running();
    }

    Rig& rig_;
  };

  class Board {
   public:
    explicit Board(Rig& rig) : rig_(rig) {}

    uint32_t tick_ms() { return rig_.millis(); }
    uint32_t entropy() { return rig_.hardware_.board.entropy(); }

   private:
    Rig& rig_;
  };

  static constexpr const char* kind = "device";

  // A Fuzz makes it.
  Rig(sim::World& world, const std::string& its_name, uint64_t seed, const Sketch& sketch)
      : Device(world, its_name, seed), sketch_(sketch) {
    const auto wake = [this] {
      if (state_ == State::idle) step_.set_after(0);
    };
    hardware_.client.on_news(wake);
    socket_.on_news(wake);
    start_faults();
  }

  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() override { clear_ram(); }

  // Makes an object in the device's RAM. The next power cut or deep sleep destroys it.
  template <class T, class... Arguments>
  T& make(Arguments&&... arguments) {
    const auto made = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    ram_.push_back(made);
    return *made;
  }

  // Makes the node there, with the rig's own MQTT client or with your adapter. Call its begin() yourself.
  template <class... Types>
  Node<Types...>& node(const LaneOptions& main = LaneOptions()) {
    return node<Types...>(hardware_.client, main);
  }

  template <class... Types, class Adapter,
            class = std::enable_if_t<!std::is_same_v<std::decay_t<Adapter>, LaneOptions>>>
  Node<Types...>& node(Adapter& adapter, const LaneOptions& main = LaneOptions()) {
    std::vector<char>& buffer = make<std::vector<char>>(size_t{2048});
    return watch(make<Node<Types...>>(flash_, adapter, board_, buffer.data(), buffer.size(), main));
  }

  // For a node that your own code makes from flash() and board(), before its begin(). It must live in make()'s RAM.
  template <class Made>
  Made& watch(Made& made) {
    harvest_.follow(&made);
    return made;
  }

  Flash& flash() { return flash_; }
  Board& board() { return board_; }
  VirtualClient& client() { return hardware_.client; }
  VirtualSocket& socket() { return socket_; }  // for an MQTT client of your own
  Carry& carry() { return hardware_.carry; }   // in RAM that a deep sleep keeps
  Dice& dice() { return sensor_; }             // for what your sensors read

  // The tick. Time passes in a loop that keeps asking for it, so a busy wait ends.
  uint32_t millis() {
    if (++looks_at_tick_ > looks_in_no_time) wait(busy_ms);
    catch_up();
    return hardware_.board.tick_ms();
  }

  void delay(uint32_t ms) {
    looks_at_tick_ = 0;
    wait(true_ms_of(ms) + 1);
  }

  // `setup` comes next, with woke_from_sleep() true unless power has failed meanwhile. The tick runs on.
  [[noreturn]] void deep_sleep(uint32_t ms) {
    if (is_running()) {
      world_.note(name(), "sleeps for {} ms", ms);
      lose_ram();
      wake_.set_after(true_ms_of(ms));
    }
    throw Halt();
  }

  [[nodiscard]] bool woke_from_sleep() const { return woke_from_sleep_; }

  // False until an update has come. Behave as your next firmware from then on.
  [[nodiscard]] bool is_updated() const { return is_updated_; }

  // Unix ms from a source such as GPS, which is sometimes wrong. Pass it to set_time() at once.
  int64_t read_time() { return read_own_time_source(); }

  // Fails the run unless a rule of your own holds.
  void expect(bool holds, const std::string& what) {
    if (!holds) world_.add_breach(name(), "fails on: " + what, sim::Promise::own);
  }

 private:
  enum class State : uint8_t { off, idle, in_call, halting };

  struct Halt {};

  static constexpr int64_t busy_ms = 10;
  static constexpr uint32_t idle_ms = 1000;
  static constexpr int looks_in_no_time = 100;
  static constexpr int64_t longest_call_ms = 7 * int64_t{86'400'000};

  void boot(bool tick_ran_on) override {
    world_.note(name(), tick_ran_on ? "wakes" : "starts");
    woke_from_sleep_ = tick_ran_on;
    is_updated_ = is_updated_ || hardware_.is_updated;
    call(sketch_.setup);
  }

  void lose_ram() override {
    harvest_.look();
    harvest_.follow(nullptr);
    hardware_.client.cut_power();
    socket_.cut_power();
    step_.cancel();
    wake_.cancel();
    if (state_ == State::in_call) state_ = State::halting;
    if (state_ == State::idle) clear_ram();
  }

  void on_healed() override {
    if (lanes_.empty()) world_.add_breach(name(), "has never begun a node that the rig knows of");
    harvest_.demand_no_more();
  }

  [[nodiscard]] bool has_lane(size_t /*lane*/) const override { return true; }

  void call(const std::function<void(Rig&)>& function) {
    state_ = State::in_call;
    looks_at_tick_ = 0;
    called_ms_ = world_.timeline.now_ms();
    try {
      function(*this);
    } catch (const Halt&) {  // NOLINT(bugprone-empty-catch): the state says so too
    }
    if (state_ == State::halting) return clear_ram();
    state_ = State::idle;
    harvest_.look();
    const uint32_t quiet_ms = harvest_.node() == nullptr ? idle_ms : std::min(harvest_.node()->quiet_ms(), idle_ms);
    const bool has_waited = world_.timeline.now_ms() != called_ms_;
    step_.set_after(has_waited ? 0 : std::max<int64_t>(socket_.available() != 0 ? 0 : quiet_ms, busy_ms));
  }

  // Leaves the firmware's call if that has to end. False for a destructor, which no real device would have run.
  bool is_running() {
    if (state_ == State::halting && std::uncaught_exceptions() == 0) throw Halt();
    return state_ == State::in_call;
  }

  void wait(int64_t ms) {
    if (!is_running()) return;
    if (world_.timeline.now_ms() - called_ms_ > longest_call_ms)
      throw std::runtime_error("setup or loop has not returned for a week");
    harvest_.look();
    world_.timeline.run_until(world_.timeline.now_ms() + ms, [this] { return state_ == State::halting; });
    is_running();
  }

  void clear_ram() {
    state_ = State::off;
    while (!ram_.empty()) ram_.pop_back();
  }

  const Sketch& sketch_;
  Flash flash_{*this};
  Board board_{*this};
  VirtualSocket socket_{link_, world_.broker, seeds_.next()};
  sim::Harvest harvest_{world_, hardware_, lanes_};
  Alarm step_{world_.timeline, [this] { call(sketch_.loop); }};
  Alarm wake_{world_.timeline, [this] { boot(true); }};
  std::vector<std::shared_ptr<void>> ram_;
  State state_ = State::off;
  int64_t called_ms_ = 0;
  int looks_at_tick_ = 0;
  bool woke_from_sleep_ = false;
  bool is_updated_ = false;
};

}  // namespace larder::testing
