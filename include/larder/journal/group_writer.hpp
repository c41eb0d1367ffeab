// Writes some readings in one write, each packed against a base if that pays, and writes the bases that they need.
#pragma once

#include "entry_writer.hpp"
#include "packing.hpp"

namespace larder {
namespace detail {

// What is to be appended. With no readings, it is a mark.
struct Group {
  const Reading* readings;
  size_t count;
  const Packing* packing;  // may be null
  uint32_t size;           // the most bytes that its entries take if none is packed
  uint16_t proven_shape;   // one that packed well in the sector before
};

class GroupWriter {
 public:
  GroupWriter(EntryWriter& entries, Bases& bases, Group& group) : entries_(entries), bases_(bases), group_(group) {}

  // False if they do not fit the sector, or failed there. In a sector that `is_new`, they fit unpacked at least.
  [[gnu::noinline]] bool write(bool is_new) {
    Plan plan = Plan();
    for (size_t i = 0; i < group_.count; ++i) {
      if (!prepare(group_.readings[i], plan) && !is_new) return false;
    }
    uint32_t size = measure(plan);
    if (is_new && entries_.sectors().whole_units(size) > entries_.room()) {
      group_.packing = nullptr;
      plan = plan_for(group_.readings[0]);
      size = measure(plan);
    }
    if (!entries_.start(size)) return false;
    for (size_t i = 0; i < group_.count; ++i) {
      if (group_.count > 1) plan = plan_for(group_.readings[i]);
      write_reading(group_.readings[i], plan, i + 1 < group_.count);
    }
    return entries_.finish();
  }

 private:
  struct Plan {
    Base base;
    uint32_t payload_size;
    uint16_t shape;
    uint16_t shape_size;
    bool fits_base;

    bool has_shape() const { return shape != 0; }
    bool is_packed() const { return fits_base; }
  };

  bool must_pack(const Reading& reading) const { return group_.packing->kind_of_text(reading) != reading.kind; }

  [[gnu::noinline]] Plan plan_for(const Reading& reading) {
    Plan plan = {Base(), static_cast<uint32_t>(reading.size), 0, 0, false};
    if (group_.packing != nullptr) plan.shape = group_.packing->shape_of(reading, plan.shape_size);
    if (!plan.has_shape()) return plan;
    plan.base = bases_.find(plan.shape, entries_.sectors(), entries_.header(), entries_.written_end());
    ByteSink counter(nullptr, 0);
    plan.fits_base = plan.base.second_copy.offset != 0 && pack(reading, plan.base, counter) &&
                     counter.size() <= (must_pack(reading) ? max_payload_size : reading.size);
    if (plan.is_packed()) plan.payload_size = static_cast<uint32_t>(counter.size());
    return plan;
  }

  // False if the reading needs a base, and there is no room for that.
  [[gnu::always_inline]] bool prepare(const Reading& reading, Plan& plan) {
    plan = plan_for(reading);
    run_ = plan.shape == last_shape_ ? run_ + 1 : 0;
    last_shape_ = plan.shape;
    if (plan.is_packed() && plan.payload_size <= reading.size / 2) group_.proven_shape = plan.shape;
    if (!plan.has_shape() || plan.is_packed() || !(must_pack(reading) || would_base_pay(reading, plan))) return true;
    const BaseFit fit = write_base(reading, plan.shape);
    if (fit == BaseFit::here) plan = plan_for(reading);
    return fit != BaseFit::in_new_sector || !must_pack(reading);
  }

  // A base costs its text twice, and saves each later reading its shape at least. The rest of the sector is taken to
  // have this shape as often as the part that is used.
  bool would_base_pay(const Reading& reading, const Plan& plan) const {
    if (plan.base.second_copy.offset != 0) return false;
    if (plan.shape == group_.proven_shape) return true;
    const uint32_t size = static_cast<uint32_t>(reading.size);
    const uint32_t used = entries_.written_end() - entries_.sectors().entries_begin() + run_ * size;
    const uint32_t seen = plan.base.seen + run_;
    return seen >= least_seen && seen * entries_.room() / used * plan.shape_size > 3 * (size + max_base_overhead);
  }

  enum class BaseFit : uint8_t { here, in_new_sector, nowhere };

  [[gnu::noinline]] BaseFit write_base(const Reading& reading, uint16_t shape) {
    const Sectors& sectors = entries_.sectors();
    ByteSink counter(nullptr, 0);
    group_.packing->write_text(reading, counter);
    const uint32_t text_size = static_cast<uint32_t>(counter.size());
    const uint32_t needed = 2 * sectors.whole_units(text_size + max_base_overhead) + sectors.whole_units(group_.size);
    if (text_size > max_payload_size || needed > sectors.entries_size()) return BaseFit::nowhere;
    if (needed > entries_.room() || !entries_.resume()) return BaseFit::in_new_sector;
    Base base = {entries_.position().offset - sectors.entries_begin(), Position(), shape, 0};
    Numbers numbers;
    numbers.add(base.id).add(kind_and_shape(group_.packing->kind_of_text(reading), shape));
    const EntryHead head = {numbers.size() + text_size, Form::base, false, false};
    // Each copy is a write of its own, so that no unit holds a part of both.
    for (int copy = 0; copy < 2; ++copy) {
      base.second_copy = entries_.position();
      if (!entries_.start(head.entry_size())) return BaseFit::in_new_sector;
      entries_.begin_entry(head, numbers);
      ByteSink text = sink_for(entries_.units());
      group_.packing->write_text(reading, text);
      entries_.end_entry();
      if (!entries_.finish()) return BaseFit::in_new_sector;
    }
    bases_.add(base);
    return BaseFit::here;
  }

  // The base is checked as it is read: a difference from a wrong number would be a wrong value with a sound CRC.
  [[gnu::noinline]] bool pack(const Reading& reading, const Base& base, ByteSink& packed) const {
    EntryBytes bytes(entries_.sectors(), entries_.header());
    if (!bytes.open(base.second_copy.offset) || bytes.head().form != Form::base || bytes.number() != base.id)
      return false;
    return kind_in(bytes.number()) == group_.packing->kind_of_text(reading) &&
           group_.packing->pack(reading, bytes, packed) && bytes.finish_as(base.second_copy.index);
  }

  // `single` is the plan of a group of one.
  uint32_t measure(const Plan& single) {
    uint32_t size = 0;
    for (size_t i = 0; i < group_.count; ++i) {
      Numbers numbers;
      const Plan plan = group_.count > 1 ? plan_for(group_.readings[i]) : single;
      size += head_for(group_.readings[i], plan, static_cast<uint32_t>(i), numbers).entry_size();
    }
    return size;
  }

  // For the entry that is `ahead` of the next.
  EntryHead head_for(const Reading& reading, const Plan& plan, uint32_t ahead, Numbers& numbers) const {
    const SectorHeader& header = entries_.header();
    numbers.add(zigzag(reading.stamp - expected_stamp(header, entries_.position().index + ahead)));
    Form form = Form::plain;
    if (plan.is_packed()) {
      form = plan.base.id == 0 ? Form::packed_first : Form::packed;
      if (plan.base.id != 0) numbers.add(plan.base.id);
    } else if (plan.has_shape() && !must_pack(reading)) {
      form = Form::with_shape;
      numbers.add(kind_and_shape(reading.kind, plan.shape));
    } else if (reading.kind != header.kind) {
      form = Form::with_kind;
      numbers.add(reading.kind);
    }
    return EntryHead{numbers.size() + plan.payload_size, form, false, false};
  }

  void write_reading(const Reading& reading, const Plan& plan, bool has_more) {
    Numbers numbers;
    EntryHead head = head_for(reading, plan, 0, numbers);
    head.has_more = has_more;
    entries_.begin_entry(head, numbers);
    ByteSink packed = sink_for(entries_.units());
    if (!plan.is_packed()) entries_.units().put(reading.data, plan.payload_size);
    if (plan.is_packed() && !(pack(reading, plan.base, packed) && packed.size() == plan.payload_size))
      entries_.units().fail();
    entries_.end_entry();
  }

  static constexpr uint32_t max_base_overhead = long_head_size + 7 + crc_size;
  static constexpr uint32_t least_seen = 2;

  EntryWriter& entries_;
  Bases& bases_;
  Group& group_;
  uint32_t run_ = 0;  // readings of the group just before this one that have its shape
  uint16_t last_shape_ = 0;
};

}  // namespace detail
}  // namespace larder
