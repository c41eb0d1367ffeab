// A database in RAM that can fail on new rows and take repeats, as one with a broken trigger or constraint does.
#pragma once

#include "../server/memory_store.hpp"

namespace larder::testing {

class FaultyStore final : public server::MemoryStore {
 public:
  using Test = std::function<bool(const server::StreamKey& key, const server::Reading& reading)>;

  // From now on, a transaction fails if it has a new reading for which `fails` is true. Null ends that.
  void fail_on(Test fails) { fails_ = std::move(fails); }

  std::vector<std::size_t> insert_readings(const server::StreamKey& key,
                                           const std::vector<server::Reading>& readings) override {
    for (const server::Reading& reading : readings) {
      if (fails_ && !find_reading(key, reading.seq) && fails_(key, reading))
        throw server::StoreError("a trigger failed on seq " + std::to_string(reading.seq));
    }
    return MemoryStore::insert_readings(key, readings);
  }

 private:
  Test fails_;
};

}  // namespace larder::testing
