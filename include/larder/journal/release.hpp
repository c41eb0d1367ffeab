// How readings leave a journal. Nothing is erased here: once every reading in a sector has been released or given up,
// that sector is free, and it is reused when it is the oldest. What has been released is recorded in a mark, which is
// appended as a reading is.
#pragma once

#include "append.hpp"

namespace larder {

inline void JournalBase::release(uint32_t seq) {
  chain_.delivered = detail::larger(chain_.delivered, base() + detail::smaller(seq, head()));
}

inline Status JournalBase::flush() {
  if (!is_open()) return Status::not_begun;
  const bool was_sealed = is_sealed();
  const Status status = was_sealed && unsaved() == 0 && has_sector() ? Status::ok : write_mark();
  // A second mark shows the next mount that the first is whole, so that it need not write one of its own.
  if (status && !was_sealed && detail::room_in(chain_) >= detail::max_mark_size) write_mark();
  return status;
}

inline void JournalBase::evict(detail::Drop why) {
  if (can_evict()) evict_through(blocking_seq(), why);
}

inline void JournalBase::evict_through(uint32_t seq, detail::Drop why) {
  if (seq <= dropped() || seq > head()) return;
  chain_.identity.dropped = base() + seq;
  chain_.identity.drop = why;
}

inline Status JournalBase::discard(uint64_t new_stream) {
  const detail::Identity before = chain_.identity;
  if (pending() == 0) start_stream(new_stream);
  chain_.identity.dropped = chain_.tail.head;
  chain_.identity.drop = detail::Drop::discarded;
  chain_.tail.resume = detail::Resume::never;
  const Status status = write_mark();
  if (!status) chain_.identity = before;
  return status;
}

inline Status JournalBase::retire() {
  chain_.retires = true;
  chain_.tail.resume = detail::Resume::never;
  return write_mark();
}

inline uint32_t JournalBase::free_bytes() const {
  const uint32_t quota = detail::smaller(chain_.quota, pool().sector_count());
  const uint32_t free_sectors = quota - detail::smaller(quota, detail::oldest_needed(chain_).sectors_held);
  const uint32_t bytes = detail::room_in(chain_) + free_sectors * pool().entries_size();
  return bytes - detail::smaller(bytes, detail::room_for_marks(pool()));
}

inline JournalUsage JournalBase::usage(uint32_t from_seq) const {
  if (!is_open()) return JournalUsage();
  detail::Stretch oldest;
  chain_.locate_from(base() + detail::larger(from_seq, dropped() + 1), oldest);
  const uint32_t last_gone = own(detail::larger<uint32_t>(oldest.sector.first_seq, 1) - 1);
  return JournalUsage{detail::larger(last_gone, dropped()) + 1, free_bytes(), pool().laps()};
}

}  // namespace larder
