// Sends the readings of lanes that earlier firmware had and this one has not, as after a rollback.
//
// One spare lane takes them in turn. When one has nothing pending, it is retired: it keeps a single sector, which says
// where its stream would go on if it came back, and the others are erased for the lanes that there are. Retired lanes
// may keep a sixteenth of the region, and the last one its sector, as long as each journal in use can have two. They
// are opened again whenever the other lanes ask how far the database goes, so that a restored one hears what it lacks.
#pragma once

#include "../json/writer.hpp"
#include "config.hpp"
#include "lane_parts.hpp"

namespace larder {
namespace detail {

class DroppedLanes {
 public:
  // `decoder` is for structs that format 1 stored.
  explicit DroppedLanes(Decoder decoder) : lane_(options_for(name_), decoder) {}

  LaneParts& lane() { return lane_; }
  const LaneParts& lane() const { return lane_; }
  bool is_open() const { return lane_.store.journal().is_open(); }

  // After each mount.
  [[gnu::noinline]] void start(const Journal& leader) {
    close();
    next_place_ = leader.pool().first_stray;
    visits_retired_ = false;
  }

  // Has open_next() go through all of them again, the retired ones too.
  void visit_retired(const Journal& leader) {
    visits_retired_ = true;
    if (leader.pool().first_stray != no_place || leader.pool().has_retired) next_place_ = 0;
  }

  bool is_retired() const { return lane_.store.journal().chain().newest.is_retired; }

  // Mounts the next. False if there is none.
  [[gnu::noinline]] bool open_next(Journal& leader) {
    close();
    const Sectors& sectors = leader.pool();
    for (; next_place_ < sectors.sector_count() && !is_open(); ++next_place_) {
      const uint32_t label = dropped_label_at(next_place_, leader, visits_retired_);
      if (label != 0) open(leader, label);
    }
    return is_open();
  }

  // Once nothing is pending. Erases one sector at most. True when the lane is done with.
  bool retire_step() {
    Journal& journal = lane_.store.journal();
    last_label_ = journal.chain().label;
    if (!is_erasing() && !is_retired() && !journal.retire()) return true;
    erase_from_ = journal.erase_one_older(is_erasing() ? erase_from_ : 0);
    return !is_erasing();
  }

  // Once the last has been retired.
  [[gnu::noinline]] void forget_earlier(const Journal& leader) const {
    const Pool& pool = leader.pool();
    uint32_t spare = pool.sector_count();
    for (const Chain* chain = pool.chains; chain != nullptr; chain = chain->next) spare -= 2;
    SectorHeader header;
    for (uint32_t place = 0, earlier = 0; place < pool.sector_count(); ++place) {
      if (pool.read_header(place, header) != Status::ok || !header.is_retired() ||
          owner_of(pool, header.label) != nullptr)
        continue;
      const bool is_kept =
          header.label == last_label_ ? spare != 0 : ++earlier < smaller(pool.sector_count() / 16 + 1, spare);
      if (!is_kept) pool.wipe(place);
    }
  }

  // The sectors of commands stay while the firmware has none, so that no command runs twice if they come back.
  static bool is_of_commands(uint32_t label) {
    return label == label_of("$commands.a") || label == label_of("$commands.b");
  }

 private:
  bool is_erasing() const { return erase_from_ != no_place; }

  static LaneOptions options_for(const char* name) {
    LaneOptions options;
    options.name = name;
    options.priority = -128;
    return options;
  }

  // 0 if the sector is not one of a dropped lane that needs attention.
  static uint32_t dropped_label_at(uint32_t place, const Journal& leader, bool may_be_retired) {
    SectorHeader header;
    if (leader.pool().read_header(place, header) != Status::ok || (header.is_retired() && !may_be_retired)) return 0;
    return owner_of(leader.pool(), header.label) != nullptr || is_of_commands(header.label) ? 0 : header.label;
  }

  void open(Journal& leader, uint32_t label) {
    Journal& journal = lane_.store.journal();
    if (!mount_late(journal, leader.pool(), label, name_)) return;
    journal.chain().quota = larger<uint32_t>(oldest_needed(journal.chain()).sectors_held, 2);
    if (read_name(journal.chain(), name_) && is_valid_name(name_)) return;
    // Cuts can tear the name in each sector, but no reading then follows it. Its torn seqs wait for the lane's return.
    if (!format1::wrote(journal.chain().newest) && !has_pending_reading(journal)) return close();
    // Format 1 kept no names. Under another name the lane needs another stream, which has only what is pending.
    JsonWriter text(name_, sizeof name_);
    text.raw("lane-").hex(label).put('\0');
    journal.start_stream(~journal.stream() + journal.delivered());
  }

  static bool has_pending_reading(const Journal& journal) {
    JournalReader reader(journal, journal.delivered() + 1);
    JournalItem item;
    while (reader.next(item, nullptr, 0)) {
      if (item.gap == Gap::none) return true;
    }
    return false;
  }

  void close() {
    lane_.store.stop();
    lane_.store.journal().close();
    lane_.start(0);
    lane_.refusals = Refusals();
    memcpy(name_, "main", sizeof "main");
    erase_from_ = no_place;
  }

  LaneParts lane_;
  char name_[max_name_size + 1] = {};
  bool visits_retired_ = false;
  uint32_t next_place_ = 0;
  uint32_t erase_from_ = 0;
  uint32_t last_label_ = 0;
};

}  // namespace detail
}  // namespace larder
