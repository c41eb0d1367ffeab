// Writes a lane's readings as their differences from a base where that pays, and writes the bases that they need.
//
// JSON is packed as it is, and a struct as the JSON that it would be sent as. So the flash holds all that is needed to
// send a struct, whatever firmware comes later.
#pragma once

#include "../reading/pack.hpp"
#include "../reading/values.hpp"
#include "append.hpp"
#include "entry_reader.hpp"

namespace larder {
namespace detail {

class PackedWriter {
 public:
  // The plan's fields are set by plan().
  PackedWriter(EntryWriter& entries, Group& group, Decoder decoder)
      : entries_(entries), chain_(entries.chain()), group_(group), decoder_(decoder) {}

  // False if the readings do not fit the newest sector, or failed there.
  [[gnu::always_inline]] bool write() {
    // A new base can change the plan of any reading, so the size is known only after a pass that changes nothing.
    uint32_t size = 0;
    for (int pass = 0; has_changed_; ++pass) {
      has_changed_ = false;
      size = 0;
      for (size_t i = 0; i < group_.count; ++i) {
        plan(i);
        if (pass < 2 && !provide_base() && !group_.has_new_sector) return false;
        size += size_of(entry_, payload_size_);
      }
    }
    if (!entries_.make_way(size)) return group_.has_new_sector && write_as_given(entries_, group_);
    entries_.begin_write(size);
    for (size_t i = 0; i < group_.count; ++i) {
      if (group_.count > 1) plan(i);
      entry_.has_more = i + 1 < group_.count;
      entries_.begin_entry(entry_, payload_size_);
      put_payload();
      entries_.end_entry(entry_);
    }
    return entries_.end_write();
  }

 private:
  static constexpr uint32_t max_base_overhead = long_head_size + 7 + crc_size;
  static constexpr uint32_t least_seen = 2;

  const Pool& pool() const { return *chain_.pool; }
  bool is_packed() const { return entry_.form >= Form::packed_first; }

  // Only a base makes a struct readable by all.
  bool must_pack() const { return !is_json_kind(reading_->kind); }
  uint32_t kind_of_text() const { return must_pack() ? json_kind : reading_->kind; }

  // Returns its size.
  [[gnu::always_inline]] uint32_t write_text(const ByteSink& sink) const {
    JsonWriter text(sink);
    write_values(*reading_, decoder_, text);
    return static_cast<uint32_t>(text.size());
  }

  // Works out the entry of one reading.
  [[gnu::noinline]] void plan(size_t i) {
    const uint16_t last_shape = i == 0 ? 0 : shape_;
    reading_ = &group_.readings[i];
    entries_.describe(*reading_, i, entry_);
    payload_size_ = static_cast<uint32_t>(reading_->size);
    shape_ = 0;
    if (reading_->kind != bytes_kind && !find_base()) plan_unpacked();
    run_ = shape_ == last_shape ? run_ + 1 : 0;
  }

  // Most readings have the shape of the one before, so that one's base is tried at once.
  [[gnu::always_inline]] bool find_base() {
    if (chain_.bases.recent != 0 && pack(chain_.bases.recent, false)) return true;
    find_shape();
    for (uint32_t offset = 0; (offset = next_base()) != 0; has_base_ = true) {
      if (pack(offset, false)) return true;
    }
    return false;
  }

  void plan_unpacked() {
    has_changed_ |= chain_.bases.note_new_shape(Position{chain_.tail.offset, chain_.next_index()});
    if (must_pack()) return;
    entry_.form = Form::with_shape;
    entry_.second = kind_and_shape(reading_->kind, shape_);
  }

  void find_shape() {
    ByteSink counter(nullptr, 0);
    ShapeWriter shape(counter, kind_of_text());
    text_size_ = write_text(sink_for(shape));
    shape_size_ = static_cast<uint32_t>(counter.size());
    shape_ = static_cast<uint16_t>(shape.checksum() % 0x3FFF + 1);
    searched_to_ = chain_.bases.from;
    seen_ = 0;
    has_base_ = false;
  }

  // The offset of the next base that may have the reading's shape, or 0.
  [[gnu::noinline]] uint32_t next_base() {
    EntryReader found(pool(), chain_.newest, searched_to_);
    while (found.next_position().offset < chain_.tail.offset && chain_.bases.covers(found.next_position()) &&
           (found.skim() || found.next())) {
      const Entry& entry = found.entry();
      if ((entry.form != Form::base && entry.form != Form::with_shape) || shape_in(entry.second) != shape_) continue;
      ++seen_;
      searched_to_ = found.next_position();
      if (Bases::is_second_copy(entry, found.position(), pool().entries_begin())) return found.position().offset;
    }
    return 0;
  }

  // Makes it the plan to pack the reading against the base at `offset`. False if that does not work, or does not pay.
  // The base is checked as it is read: a difference from a wrong number would be a wrong value with a sound CRC.
  [[gnu::noinline]] bool pack(uint32_t offset, bool goes_to_flash) {
    EntryReader base(pool(), chain_.newest);
    if (!base.open(offset) || base.entry().form != Form::base || kind_in(base.entry().second) != kind_of_text() ||
        !base.has_more())
      return false;
    ByteSink packed = goes_to_flash ? sink_for<UnitWriter>(entries_) : ByteSink(packed_, sizeof packed_);
    Packer packer(base, packed);
    write_text(sink_for(packer));
    if (!packer.finish() || !base.is_sound(0, chain_.next_index()) ||
        packed.size() > (must_pack() ? max_payload_size : reading_->size))
      return false;
    chain_.bases.recent = offset;
    shape_ = shape_in(base.entry().second);
    entry_.second = static_cast<uint32_t>(base.entry().first);
    entry_.form = entry_.second == 0 ? Form::packed_first : Form::packed;
    payload_size_ = static_cast<uint32_t>(packed.size());
    if (payload_size_ <= reading_->size / 2) group_.proven_shape = shape_;
    return true;
  }

  // Most payloads are short, and were kept when they were measured.
  void put_payload() {
    const uint32_t size = payload_size_;
    if (!is_packed() || size <= sizeof packed_)
      return entries_.put(is_packed() ? packed_ : reading_->data, static_cast<size_t>(size));
    if (!pack(chain_.bases.recent, true) || payload_size_ != size) entries_.fail();
  }

  // False if the reading needs a base, and only a new sector has room for that.
  [[gnu::noinline]] bool provide_base() {
    if (shape_ == 0 || is_packed() || !(must_pack() || would_base_pay())) return true;
    const uint32_t needed = 2 * pool().whole_units(text_size_ + max_base_overhead) + group_.size;
    if (text_size_ > max_payload_size || needed > pool().entries_size()) return true;
    return (entries_.make_way(needed) && write_base()) || !must_pack();
  }

  // A base costs its text twice, and saves each later reading its shape at least. The rest of the sector is taken to
  // have this shape as often as the part that was searched.
  bool would_base_pay() const {
    if (has_base_) return false;
    if (shape_ == group_.proven_shape) return true;
    const uint32_t searched = chain_.tail.offset - larger(chain_.bases.from.offset, pool().entries_begin());
    const uint32_t used = larger<uint32_t>(searched + run_ * text_size_, 1);
    const uint32_t seen = seen_ + run_;
    return seen >= least_seen && seen * room_in(chain_) / used * shape_size_ > 3 * (text_size_ + max_base_overhead);
  }

  bool write_base() {
    const uint32_t id = chain_.tail.offset - pool().entries_begin();
    Entry base = {Form::base, false, false, kind_and_shape(kind_of_text(), shape_), id};
    // Each copy is a write of its own, so that no unit holds a part of both.
    for (int copy = 0; copy < 2; ++copy) {
      chain_.bases.recent = chain_.tail.offset;
      entries_.begin_write(size_of(base, text_size_));
      entries_.begin_entry(base, text_size_);
      write_text(sink_for<UnitWriter>(entries_));
      entries_.end_entry(base);
      if (!entries_.end_write()) return false;
    }
    return has_changed_ = true;
  }

  EntryWriter& entries_;
  Chain& chain_;
  Group& group_;
  Decoder decoder_;
  bool has_changed_ = true;  // where the bases are, in this pass

  // The plan for one reading.
  bool has_base_;   // of its shape, which does not serve
  uint16_t shape_;  // from 1 to 16,383, or 0 for a reading that is never packed
  const Reading* reading_;
  Entry entry_;
  uint32_t payload_size_;
  uint32_t run_ = 0;  // readings of the group just before it that have its shape
  // These four are known only once the last base has failed.
  Position searched_to_;
  uint32_t text_size_;
  uint32_t shape_size_;
  uint32_t seen_;  // readings in the sector that have its shape
  char packed_[24];
};

// What a lane gives to Journal::append().
class LanePacking : public Packing {
 public:
  // Inlined, so that the measure of the stack sees who packs.
  [[gnu::always_inline]] explicit LanePacking(Decoder decoder) : Packing{&write_packed}, decoder_(decoder) {}

 private:
  static bool write_packed(EntryWriter& entries, Group& group) {
    return PackedWriter(entries, group, static_cast<const LanePacking*>(group.packing)->decoder_).write();
  }

  Decoder decoder_;
};

}  // namespace detail
}  // namespace larder
