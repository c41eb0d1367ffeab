#include "import/dump_batches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace larder::cli {
namespace {

// Each batch is one transaction, and a receiver may be waiting for it. Both are within the protocol's limits too.
constexpr size_t max_batch_items = 1000;
constexpr size_t max_batch_bytes = size_t{1} << 20;

class BatchCutter {
 public:
  BatchCutter(const Journal& journal, const std::function<void(const std::string&)>& visit)
      : journal_(journal), visit_(visit) {}

  void add_record(uint32_t seq, const std::string& members) {
    add(records_, fmt::format(R"({{"seq":{},{}}})", seq, members), seq, seq);
  }

  void add_loss(uint32_t first, uint32_t last, const char* why) {
    if (first > last) return;
    add(losses_, fmt::format(R"({{"first":{},"last":{},"why":"{}"}})", first, last, why), first, last);
  }

  void flush() {
    if (is_empty()) return;
    visit_(fmt::format(
        R"({{"v":1,"stream":"{}","first":{},"last":{},"token":"","clock":[0,0,0,0,0],"records":[{}],"lost":[{}]}})",
        stream_name(journal_), first_, last_, fmt::join(records_, ","), fmt::join(losses_, ",")));
    records_.clear();
    losses_.clear();
    bytes_ = 0;
  }

 private:
  [[nodiscard]] bool is_empty() const { return records_.empty() && losses_.empty(); }

  void add(std::vector<std::string>& list, std::string text, uint32_t first, uint32_t last) {
    if (is_empty()) first_ = first;
    last_ = last;
    bytes_ += text.size();
    list.push_back(std::move(text));
    if (records_.size() + losses_.size() == max_batch_items || bytes_ >= max_batch_bytes) flush();
  }

  const Journal& journal_;
  const std::function<void(const std::string&)>& visit_;
  std::vector<std::string> records_;
  std::vector<std::string> losses_;
  uint32_t first_ = 0;
  uint32_t last_ = 0;
  size_t bytes_ = 0;
};

void add_gap(BatchCutter& batches, const JournalItem& gap, const Journal& journal) {
  const uint32_t delivered = journal.delivered();
  if (gap.gap != Gap::gone) return batches.add_loss(gap.first, gap.last, gap.gap == Gap::torn ? "torn" : "damaged");
  batches.add_loss(gap.first, std::min(gap.last, delivered), "overwritten");
  // Format 1 kept no record of what it gave up.
  batches.add_loss(std::max(gap.first, delivered + 1), gap.last,
                   gap.last <= journal.dropped() ? detail::reason_for(journal.why_dropped()) : "unspecified");
}

}  // namespace

std::string stream_name(const Journal& journal) { return fmt::format("{:016x}", journal.stream()); }

void for_each_batch(const FoundJournal& lane, const std::function<void(const std::string&)>& visit) {
  BatchCutter batches(lane.journal, visit);
  lane.for_each_item(1, [&](const JournalItem& item) {
    if (item.gap == Gap::none) return batches.add_record(item.first, ReadingLines::members(item.reading));
    // What a short dump lacks may well be on the chip, so it is not declared lost. The next batch starts after it.
    if (lane.flash->is_cut_short()) return batches.flush();
    add_gap(batches, item, lane.journal);
  });
  batches.flush();
}

}  // namespace larder::cli
