// Divides a node's flash region: the clock's share, then what was added in that order, and the rest for the main lane.
#pragma once

#include "../board.hpp"
#include "../forward/tenant.hpp"

namespace larder {
namespace detail {

class Tenants {
 public:
  Tenants(FlashRef flash, Journal& clock, Tenant& main) : flash_(flash), clock_{&clock, "$clock", 0, nullptr, &main} {}

  void add(Tenant& tenant) {
    Tenant* before = &clock_;
    while (before->next->next != nullptr) before = before->next;
    tenant.next = before->next;
    before->next = &tenant;
  }

  // Reads only. With `any_content`, the one thing refused is a region that is too small.
  [[gnu::noinline]] Status open(bool any_content) {
    const FlashRegion region(flash_);
    clock_.sectors = clock_sectors(region.sector_count());
    uint32_t first = 0;
    for (Tenant* tenant = &clock_; tenant != nullptr; tenant = tenant->next) {
      const uint32_t sectors = tenant->next != nullptr ? tenant->sectors : region.sector_count() - first;
      const uint32_t label = crc32(0, tenant->name, strlen(tenant->name));
      const Status status = tenant->journal->open(region.slice(first, sectors), label);
      if (status == Status::bad_geometry || !(status || status == Status::blank || any_content)) return status;
      first += sectors;
    }
    return Status::ok;
  }

  // After open(): gives each journal a new stream id for `make`, which is Journal::create or Journal::format.
  template <Status (Journal::*Make)(uint64_t)>
  Status make(const BoardRef& board) {
    Status status;
    for (Tenant* tenant = &clock_; tenant != nullptr && status; tenant = tenant->next) {
      status = (tenant->journal->*Make)(board.entropy64());
    }
    return status;
  }

  template <class Call>
  void for_each_extension(Call call) const {
    for (const Tenant* tenant = clock_.next; tenant != nullptr; tenant = tenant->next) {
      if (tenant->extension != nullptr) call(*tenant->extension);
    }
  }

 private:
  FlashRef flash_;
  Tenant clock_;
};

}  // namespace detail
}  // namespace larder
