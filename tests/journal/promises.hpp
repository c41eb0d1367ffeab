// The model: a plain map of what a journal has promised about each seq, and a check of the journal against it.
#pragma once

#include <algorithm>
#include <array>
#include <larder/journal/reader.hpp>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace larder::test {

// Throws, so that Catch2, libFuzzer and the soak can share the checks.
inline void insist(bool holds, const char* fault, uint64_t detail = 0) {
  if (!holds) throw std::runtime_error(std::string(fault) + " (" + std::to_string(detail) + ")");
}

// Owes nothing to the journal's own checksum.
inline uint64_t fingerprint(const Reading& reading) {
  const std::string_view payload(static_cast<const char*>(reading.data), reading.size);
  return (std::hash<std::string_view>()(payload) * 1000003 + reading.stamp) * 1000003 + reading.kind;
}

// Calls `visit` with every item from `seq` on, and checks that they leave out no seq.
template <class Visit>
void for_each_item(const Journal& journal, uint32_t seq, Visit visit) {
  std::array<uint8_t, detail::max_payload_size> buffer;
  JournalReader reader(journal, seq);
  JournalItem item;
  while (reader.next(item, buffer.data(), buffer.size())) {
    insist(item.first == seq && item.last >= seq, "the reader skipped or repeated a seq", seq);
    seq = item.last + 1;
    visit(item);
  }
  insist(seq > journal.head(), "the reader stopped before the head", seq);
}

class Promises {
 public:
  // An append that did not return ok may have left its reading behind.
  void offered(uint32_t seq, const Reading& reading) { facts_[seq].may_be.push_back(fingerprint(reading)); }

  void accepted(uint32_t seq, const Reading& reading) {
    insist(seq > spent_, "a seq was used twice", seq);
    hold(seq, reading);
  }

  void sent(const JournalItem& item) {
    if (item.gap == Gap::none) facts_[item.first].may_be = {fingerprint(item.reading)};
    spend(item.last);
  }

  void spend(uint32_t seq) { spent_ = std::max(spent_, seq); }
  void released(uint32_t seq) { released_ = std::max(released_, seq); }
  void evicted(uint32_t seq) { evicted_ = std::max(evicted_, seq); }
  void excuse(uint32_t seq) { facts_[seq].must_survive = false; }
  [[nodiscard]] bool was_accepted(uint32_t seq) const { return facts_.count(seq) != 0 && facts_.at(seq).must_survive; }

  // Returns the pending readings that the journal reports as lost.
  [[nodiscard]] std::vector<uint32_t> compare(const Journal& journal) const {
    insist(journal.head() >= spent_, "the head went back", journal.head());
    insist(journal.delivered() <= released_, "a reading counts as delivered without a receipt", journal.delivered());
    std::vector<uint32_t> lost;
    for_each_item(journal, 1, [&](const JournalItem& item) {
      if (item.gap == Gap::none) return compare(item);
      const uint32_t first = std::max({item.first, released_ + 1, evicted_ + 1});
      for (auto fact = facts_.lower_bound(first); fact != facts_.end() && fact->first <= item.last; ++fact) {
        if (fact->second.must_survive) lost.push_back(fact->first);
      }
    });
    return lost;
  }

  void compare(const JournalItem& item) const {
    const auto fact = facts_.find(item.first);
    insist(fact != facts_.end(), "a reading came from nowhere", item.first);
    const std::vector<uint64_t>& may_be = fact->second.may_be;
    insist(std::count(may_be.begin(), may_be.end(), fingerprint(item.reading)) != 0, "a reading is wrong", item.first);
  }

 private:
  struct Fact {
    std::vector<uint64_t> may_be;
    bool must_survive = false;
  };

  void hold(uint32_t seq, const Reading& reading) {
    facts_[seq] = Fact{{fingerprint(reading)}, true};
    spend(seq);
  }

  std::map<uint32_t, Fact> facts_;
  uint32_t spent_ = 0;  // no seq up to this one may name a new reading
  uint32_t released_ = 0;
  uint32_t evicted_ = 0;
};

}  // namespace larder::test
