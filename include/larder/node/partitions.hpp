// The journals that share a node's flash region: the clock's, what was added, and the main lane's. Each has a quota of
// sectors, and no place: the clock gets a share, what was added gets what it asked for, and the main lane the rest.
#pragma once

#include "../journal/journal.hpp"
#include "../journal/name.hpp"
#include "extension.hpp"
#include "timebase.hpp"

namespace larder {
namespace detail {

// The clock's share of a node's region.
constexpr uint32_t clock_sectors(uint32_t region_sectors) {
  return smaller<uint32_t>(larger<uint32_t>(region_sectors / 16, 2), 8);
}

// One journal's share of the region: the clock's, a lane's or an extension's.
struct Partition {
  Partition(Journal& its_journal, const char* its_name, Extension* its_extension = nullptr)
      : journal(&its_journal), name(its_name), extension(its_extension) {}

  bool is_lane() const { return name[0] != '$'; }

  Journal* journal;
  const char* name;  // its checksum is the journal's label; names of Larder's own start with `$`
  Extension* extension;
  uint32_t sectors = 0;
  Partition* next = nullptr;    // the main lane's is the last
  const void* owner = nullptr;  // the list that it was last added to
};

class Partitions {
 public:
  Partitions(FlashPort flash, Journal& clock, Partition& main) : flash_(flash), clock_(clock, "$clock") {
    clock_.next = &main;
    clock_.owner = main.owner = this;
  }

  // False if the partition is here already, or the list is not intact. That is remembered, so that begin() can say it.
  bool add(Partition& partition, uint32_t sectors) {
    Partition* before = &clock_;
    for (const Partition* other = clock_.next; other != nullptr && !is_misused_; other = other->next) {
      is_misused_ = other == &partition || other->owner != this;
      is_name_shared_ = is_name_shared_ || (!is_misused_ && have_same_name(partition, *other));
      if (other->next != nullptr) before = before->next;
    }
    if (is_misused_) return false;
    partition.sectors = sectors;
    partition.owner = this;
    partition.next = before->next;
    before->next = &partition;
    return true;
  }

  // Takes back the last add(), which `was_taken` or not, to a list that had nothing wrong with it.
  void take_back(const Partition& partition, bool was_taken) {
    is_misused_ = is_name_shared_ = false;
    for (Partition* before = &clock_; before != nullptr && was_taken; before = before->next) {
      if (before->next == &partition) before->next = partition.next;
    }
  }

  // False once a partition has been added to another node, which takes the rest of this list with it.
  bool is_intact() const {
    const Partition* partition = &clock_;
    while (partition != nullptr && partition->owner == this) partition = partition->next;
    return partition == nullptr;
  }

  bool is_misused() const { return is_misused_; }
  bool is_name_shared() const { return is_name_shared_; }

  // The clock's journal, which leads the list of those that share the region.
  Journal& leader() const { return *clock_.journal; }
  const Partition* first() const { return &clock_; }

  // Reads only. A blank region is ok, and is claimed by the first write.
  // Returns ok, bad_geometry, foreign, newer_format, other_layout or flash_error.
  [[gnu::noinline]] Status open(const Timebase& timebase, bool had_no_cut, void (*feed_watchdog)()) {
    FlashRegion region(flash_);
    region.call_during_long_work(feed_watchdog);
    leader().pool().start(region);
    clock_.sectors = clock_sectors(region.sector_count());
    uint32_t left = region.sector_count();
    bool fits = true;
    for (Partition* partition = &clock_; partition != nullptr; partition = partition->next) {
      const uint32_t quota = partition->next != nullptr ? partition->sectors : left;
      fits = fits && quota >= 2 && quota <= left;
      left -= smaller(quota, left);
      // Firmware knows these names by their labels, so they need no room on flash.
      const bool is_well_known = !partition->is_lane() || strcmp(partition->name, "main") == 0;
      partition->journal->join(leader().pool(), label_of(partition->name), is_well_known ? nullptr : partition->name,
                               quota);
    }
    if (!fits) return Status::bad_geometry;
    const Status status = mount(leader().pool(), had_no_cut ? &replay_quickly : &replay);
    if (!status && status != Status::blank) return status;
    if (!had_no_cut) leader().pool().random = timebase.entropy() | 1;
    for (Partition* partition = &clock_; partition != nullptr; partition = partition->next) {
      if (!partition->journal->chain().has_sector()) partition->journal->start_stream(timebase.entropy64());
      partition->journal->set_mounted();
    }
    return Status::ok;
  }

  template <class Call>
  void for_each_extension(Call call) const {
    for (const Partition* partition = clock_.next; partition != nullptr; partition = partition->next) {
      if (partition->extension != nullptr) call(*partition->extension);
    }
  }

 private:
  // A null name is refused by begin().
  static bool have_same_name(const Partition& a, const Partition& b) {
    return a.name != nullptr && b.name != nullptr && label_of(a.name) == label_of(b.name);
  }

  FlashPort flash_;
  Partition clock_;
  bool is_misused_ = false;
  bool is_name_shared_ = false;
};

}  // namespace detail
}  // namespace larder
