// Compiled once for each chip: see CMakeLists.txt.
#include "driver.hpp"

#include <stm32_hal.h>

#include <larder/flash/stm32_flash.hpp>

namespace larder::test {
namespace {

class ThisChip : public AnyStm32Flash {
 public:
  ThisChip(uint32_t address, uint32_t size) : flash_(address, size) {}

  FlashGeometry geometry() override { return flash_.geometry(); }
  bool read(uint32_t offset, void* out, size_t size) override { return flash_.read(offset, out, size); }
  bool program(uint32_t offset, const void* data, size_t size) override { return flash_.program(offset, data, size); }
  bool erase(uint32_t sector) override { return flash_.erase(sector); }
  bool handle_nmi() override { return flash_.handle_nmi(); }
  const char* refusal() override { return flash_.refusal(); }

 private:
  Stm32Flash flash_;
};

}  // namespace

AnyStm32Flash* MAKE_DRIVER(uint32_t address, uint32_t size) { return new ThisChip(address, size); }

}  // namespace larder::test
