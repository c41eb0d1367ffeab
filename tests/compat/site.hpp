// One device and one backend in virtual time. The device takes a reading a minute, and a round trip takes one step.
#pragma once

#include <cstdlib>
#include <functional>
#include <utility>

#include "ends.hpp"
#include "support/catch.hpp"

namespace compat {

class Site {
 public:
  using MakeBackend = std::function<std::unique_ptr<Backend>()>;

  Site(const Release& firmware, MakeBackend make_backend, Wire wire = Wire::json)
      : firmware_(firmware.make_firmware(world_, wire)),
        make_backend_(std::move(make_backend)),
        backend_(make_backend_()) {}

  // Each receipt gets these further members.
  void add_to_receipts(std::string members) { receipt_extra_ = std::move(members); }

  void run(int minutes) {
    for (int minute = 0; minute < minutes; ++minute) {
      const std::string values = R"({"n":)" + std::to_string(taken_.size() + 1) + '}';
      REQUIRE(firmware_->append(values));
      taken_.push_back({values, unix_ms_, true});
      for (int elapsed_ms = 0; elapsed_ms < minute_ms; elapsed_ms += step_ms) step();
    }
  }

  // The device knows of the first, and finds out about the second by its time-outs.
  void run_through_outages() {
    run(10);
    world_.is_online = false;
    run(40);
    world_.is_online = true;
    run(10);
    is_backend_up_ = false;
    run(20);
    is_backend_up_ = true;
    run(15);
  }

  // The database goes back to what it was 20 minutes before.
  void run_through_restore() {
    const size_t backup = heard_.size();
    run(20);
    heard_.resize(backup);
    replace_backend(make_backend_);
    run(15);
  }

  // The new one starts with what the old one had stored.
  void replace_backend(const MakeBackend& make_backend) {
    backend_ = make_backend();
    for (const auto& [packet, unix_ms] : heard_) backend_->handle(packet, unix_ms);
  }

  // A light sleep that the node is not told of.
  void run_through_stopped_tick() {
    unix_ms_ += int64_t{10} * minute_ms;
    run(20);
  }

  [[nodiscard]] Contents contents() const { return backend_->contents(); }

  void require_each_reading_once() const {
    const Contents stored = contents();
    CHECK(firmware_->pending() == 0);
    CHECK(stored.malformed == 0);
    CHECK(stored.conflicts == 0);
    REQUIRE(stored.rows.size() == taken_.size());
    for (const auto& [seq, row] : stored.rows) REQUIRE(row.values == taken(seq).values);
  }

  // How many stored times are over 10 s out.
  [[nodiscard]] int wrong_times() const {
    int count = 0;
    for (const auto& [seq, row] : contents().rows) count += std::abs(row.ts - taken(seq).ts) > 10'000 ? 1 : 0;
    return count;
  }

 private:
  static constexpr int minute_ms = 60'000;
  static constexpr int step_ms = 500;

  [[nodiscard]] const Row& taken(int64_t seq) const { return taken_.at(static_cast<size_t>(seq - 1)); }

  void step() {
    firmware_->poll();
    for (const Packet& packet : std::exchange(world_.sent, {})) {
      if (!is_backend_up_) continue;
      Packets replies = backend_->handle(packet, unix_ms_);
      if (!replies.empty()) heard_.emplace_back(packet, unix_ms_);
      for (Packet& reply : replies) {
        if (reply.topic == "larder/probe/down/receipt") reply.payload.insert(reply.payload.size() - 1, receipt_extra_);
        world_.arrived.push_back(std::move(reply));
      }
    }
    unix_ms_ += step_ms;
    world_.tick_ms += step_ms;
  }

  Surroundings world_;
  std::unique_ptr<Firmware> firmware_;
  MakeBackend make_backend_;
  std::unique_ptr<Backend> backend_;
  std::vector<std::pair<Packet, int64_t>> heard_;  // all that was answered
  std::vector<Row> taken_;
  std::string receipt_extra_;
  int64_t unix_ms_ = 1'767'225'600'000;
  bool is_backend_up_ = true;
};

}  // namespace compat
