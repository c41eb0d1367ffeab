// A small world around the real delivery state machine: one lane, a network that holds a few messages in no order, and
// a database. It is plain data, so that an explorer can save it, try a step, and put it back.
#pragma once

#include <algorithm>
#include <array>
#include <larder/delivery/delivery.hpp>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

namespace larder::model {

struct Bounds {
  uint32_t readings;
  uint32_t faults;         // losses, repeats, early time-outs, hang-ups, reboots and restores
  uint32_t transmissions;  // after this many, only a healed link is tried
  uint8_t window;
  uint32_t failing_seq = 0;  // every batch that has this reading vanishes, until the end
  bool is_urgent = false;
  uint32_t large_seq = 0;  // this reading goes in two parts
};

// A batch on its way up, or a receipt on its way down.
struct Message {
  uint8_t is_present, is_receipt, id, first, last, through, is_declaration;
  uint8_t part;  // going up, which one it is, from 1. Going down, one more than the database has

  [[nodiscard]] auto key() const {
    return std::tie(is_present, is_receipt, id, first, last, through, is_declaration, part);
  }
};

class Model {
 public:
  static constexpr size_t max_messages = 12;

  explicit Model(const Bounds& bounds) : bounds_(bounds), lane_(bounds.is_urgent ? 1 : 0) { boot(0); }

  // Calls `attempt` with each step that can come next. A step returns false if it turns out not to be possible.
  template <class Attempt>
  void for_each_step(const Attempt& attempt) {
    attempt("append", [this] { return append(); });
    attempt("connect", [this] { return connect(); });
    for (const uint8_t most : {uint8_t{1}, uint8_t{2}}) {
      attempt("send", [this, most] { return may_transmit() && send(most, true); });
      attempt("send while live batches pause", [this, most] { return may_transmit() && send(most, false); });
    }
    for (size_t i = 0; i < max_messages && network_[i].is_present != 0; ++i) {
      attempt("deliver", [this, i] { return deliver(i); });
      attempt("lose", [this, i] { return fault() && take(i).is_present != 0; });
      attempt("repeat", [this, i] { return fault() && put(network_[i]); });
    }
    for (size_t slot = 0; slot < delivery_.in_flight(); ++slot) {
      attempt("time out", [this, slot] { return (!is_on_its_way(slot) || fault()) && time_out(slot); });
    }
    attempt("try again", [this] { return try_again(); });
    attempt("hang up", [this] { return fault() && hang_up(); });
    for (uint32_t seq = 0; seq <= lane_.ledger().released(); ++seq)
      attempt("reboot", [this, seq] { return fault() && boot(seq); });
    for (uint32_t seq = 0; seq < head_; ++seq) attempt("restore", [this, seq] { return fault() && restore(seq); });
  }

  // No reading is freed without its receipt. None is given up but the one that fails, in a lane that is full.
  void check_safety() const {
    if ((mask_of(1, lane_.ledger().released()) & ~receipts_heard_) != 0)
      throw std::logic_error("freed without a receipt");
    if ((declared_ & ~(is_full_ ? mask_of(bounds_.failing_seq, bounds_.failing_seq) : 0)) != 0)
      throw std::logic_error("a reading is given up without cause");
  }

  // With no more faults, and with a heartbeat now and then, all arrives and the lane falls idle.
  void check_that_it_drains() {
    connect();
    if (bounds_.failing_seq != 0) get_past_failing_reading();
    for (int heartbeats = 0; heartbeats < 2; ++heartbeats) {
      for (int turn = 0; work(); ++turn) {
        if (turn > 300) throw std::logic_error("it never falls idle");
        check_safety();
      }
      if (heartbeats == 0) check_in();
    }
    if (lane_.ledger().released() != head_) throw std::logic_error("it is idle with readings pending");
    if ((stored_ | declared_) != mask_of(1, head_)) throw std::logic_error("the database lacks a reading");
  }

 private:
  static uint32_t mask_of(uint32_t first, uint32_t last) {
    return last < first ? 0 : ((2U << last) - (1U << first)) & ~1U;
  }

  bool fault() { return ++faults_ <= bounds_.faults; }
  bool may_transmit() { return ++transmissions_ <= bounds_.transmissions; }

  bool boot(uint32_t released) {
    delivery_ = detail::Delivery();
    delivery_.add(lane_);
    lane_.start(released);
    lane_.on_appended(head_);
    check_in();
    is_up_ = false;
    next_part_ = 1;
    for (Message& message : network_) message.id = 0;  // its token has another run's nonce
    tidy();
    return true;
  }

  void check_in() {
    if (lane_.ledger().released() != 0) lane_.ask_for_receipt();
  }

  bool append() { return head_ < bounds_.readings && append_beyond_bounds(); }

  bool append_beyond_bounds() {
    lane_.on_appended(++head_);
    return true;
  }

  bool try_again() {
    if (lane_.pause_ms() == detail::never_ms) return false;
    lane_.try_again();
    return true;
  }

  // The others arrive while it waits, however long that is. Then the lane fills.
  void get_past_failing_reading() {
    for (int turn = 0; turn < 200; ++turn) {
      if (turn == 100 || head_ <= bounds_.failing_seq) append_beyond_bounds();
      work();
      check_safety();
    }
    if ((stored_ | mask_of(1, bounds_.failing_seq)) != mask_of(1, head_) && faults_ == 0)
      throw std::logic_error("a failing reading holds up the others");
    is_full_ = true;
    lane_.on_full(head_);
  }

  bool connect() {
    if (std::exchange(is_up_, true)) return false;
    delivery_.on_new_connection();
    return true;
  }

  bool hang_up() {
    if (!std::exchange(is_up_, false)) return false;
    while (delivery_.in_flight() != 0) time_out(0);
    return true;
  }

  bool restore(uint32_t seq) {
    const uint32_t before = stored_ | declared_;
    stored_ &= mask_of(1, seq);
    declared_ &= mask_of(1, seq);
    parts_held_ = 0;
    return (stored_ | declared_) != before;
  }

  bool send(uint8_t most, bool allows_live) {
    detail::Send batch = is_up_ ? delivery_.next({allows_live, true, true, most, bounds_.window}) : detail::Send();
    if (batch.lane == nullptr) return false;
    if (batch.range.last > head_) throw std::logic_error("it sends a seq that was never issued");
    batch.range.last = std::min(batch.range.last, batch.range.first + most - 1);
    if (batch.range.first < bounds_.large_seq) batch.range.last = std::min(batch.range.last, bounds_.large_seq - 1);
    const bool is_part = batch.purpose == detail::Purpose::readings && batch.range.first == bounds_.large_seq;
    if (is_part && batch.traffic == Traffic::live) {
      lane_.add_to_backlog(bounds_.large_seq);
      return true;
    }
    if (is_part) batch = {&lane_, {bounds_.large_seq, bounds_.large_seq}, batch.traffic, detail::Purpose::part};
    const uint32_t id = delivery_.next_id();
    const bool declares = batch.purpose == detail::Purpose::declare;
    delivery_.on_sent({batch, id, id, declares ? 1U : 0U, 0, {}});
    const auto byte = [](uint32_t value) { return static_cast<uint8_t>(value); };
    if (!declares && vanishes(batch.range)) return true;
    put({1, 0, byte(id), byte(batch.range.first), byte(batch.range.last), 0, byte(declares ? 1 : 0),
         byte(is_part ? next_part_ : 0)});
    return true;
  }

  // The receipt has an empty range until the reading is whole.
  void join(Message& message) {
    if (message.part == parts_held_ + 1) ++parts_held_;
    if (parts_held_ != 2) --message.last;
    parts_held_ %= 2;
    message.part = static_cast<uint8_t>(parts_held_ + 1);
  }

  [[nodiscard]] bool vanishes(SeqRange range) const {
    return range.first <= bounds_.failing_seq && bounds_.failing_seq <= range.last;
  }

  bool time_out(size_t slot) {
    delivery_.on_failure(slot, 3, false);
    return true;
  }

  [[nodiscard]] bool is_on_its_way(size_t slot) const {
    const uint32_t id = delivery_[slot].id;
    return std::any_of(network_.begin(), network_.end(),
                       [id](const Message& one) { return one.is_present != 0 && one.id == id; });
  }

  bool deliver(size_t i) {
    Message message = take(i);
    if (message.is_receipt == 0) {
      if (message.part != 0) join(message);
      (message.is_declaration != 0 ? declared_ : stored_) |= mask_of(message.first, message.last);
      while (((stored_ | declared_) >> (message.through + 1) & 1) != 0) ++message.through;
      message.is_receipt = 1;
      return put(message);
    }
    receipts_heard_ |= mask_of(message.first, message.last);
    const size_t slot = message.id != 0 ? delivery_.find(message.id) : detail::no_slot;
    if (slot != detail::no_slot) delivery_.on_answer(slot);
    if (slot != detail::no_slot && message.part != 0) next_part_ = message.part;
    lane_.on_receipt({{message.first, message.last}, message.id, message.through}, slot != detail::no_slot);
    lane_.release();
    return true;
  }

  // One step of a healed link. False if there is nothing left to do.
  bool work() {
    if (network_[0].is_present != 0) return deliver(0);
    if (delivery_.in_flight() != 0) return time_out(0);
    return send(bounds_.failing_seq != 0 ? 1 : 2, true) ||
           try_again();  // the pacer would shrink a batch that keeps failing
  }

  bool put(Message message) {
    if (network_.back().is_present != 0) throw std::logic_error("the model's network is too small");
    network_.back() = message;
    tidy();
    return true;
  }

  Message take(size_t i) {
    const Message message = std::exchange(network_[i], Message());
    tidy();
    return message;
  }

  // The network has no order, so one order is chosen for all that are alike.
  void tidy() {
    std::sort(network_.begin(), network_.end(), [](const Message& a, const Message& b) { return a.key() > b.key(); });
  }

  Bounds bounds_;
  detail::LaneProgress lane_;
  detail::Delivery delivery_;
  std::array<Message, max_messages> network_{};
  uint32_t head_ = 0;
  uint32_t stored_ = 0;  // these three have a bit for each seq
  uint32_t declared_ = 0;
  uint32_t receipts_heard_ = 0;
  uint32_t faults_ = 0;
  uint32_t transmissions_ = 0;
  uint8_t parts_held_ = 0;  // by the database
  uint8_t next_part_ = 1;   // as the device has heard
  bool is_full_ = false;
  bool is_up_ = false;
};

}  // namespace larder::model
