// Reads an STM32's flash, and survives a torn word.
// Most families store an error-correcting code (ECC) with each word. A power cut during a write or an erase can leave a
// word that does not match its code. To read it raises a bus fault on an H7, and an NMI on the others. Both stop the
// usual firmware for good, and again at each boot. Here they only make the read return false.
#pragma once

#include "cache.hpp"

namespace larder {
namespace detail {
namespace stm32 {

inline void copy_words(uint32_t address, uint32_t* out, uint32_t size) {
  const auto* from = reinterpret_cast<const volatile uint32_t*>(uintptr_t{address});  // NOLINT(*-no-int-to-ptr)
  for (uint32_t i = 0; i < size / 4; ++i) out[i] = READ_REG(from[i]);
}

inline void finish_accesses() {
  __DSB();
  __ISB();
}

#ifdef LARDER_STM32_ECC_RAISES_NMI

// An NMI cannot be masked, so the firmware's handler must ask handle_nmi() whether it is ours.
class Reader {
 public:
  bool read_unit(uint32_t address, uint32_t* out, uint32_t size) {
    if (address == last_torn_) return false;
    const uint32_t mask = __get_PRIMASK();
    __disable_irq();  // a fault in an interrupt's own read is not ours
    clear_ecc_flags();
    state_ = State::reading;
    copy_words(address, out, size);
    finish_accesses();
    const bool is_torn = has_ecc_fault() || state_ == State::answered;  // in this order: the handler clears the flag
    if (!is_torn) state_ = State::idle;
    __set_PRIMASK(mask);
    if (!is_torn) return true;
    await_nmi();
    // The wrong bytes are now in the cache and in the flash's buffer, and a read from there raises no fault. The cache
    // can be emptied. The buffer holds this unit only until another is read.
    resume_cache(pause_cache(), address, size);
    last_torn_ = address;
    return false;
  }

  void note_erase() { last_torn_ = 0; }

  bool handle_nmi() {
    if (state_ == State::idle || (state_ != State::testing && !has_ecc_fault())) return false;
    clear_ecc_flags();
    state_ = State::answered;
    return true;
  }

  // A torn word is rare, so a handler that lacks its line would first be noticed in the field. This raises an NMI now.
  // If your debugger shows the chip stuck in NMI_Handler below this call, add: if (flash.handle_nmi()) return;
  bool is_handler_in_place() {
    state_ = State::testing;
    SCB->ICSR = pend_nmi;
    return await_nmi();
  }

 private:
  enum class State : uint8_t { idle, reading, testing, answered };

  static constexpr uint32_t nmi_wait = 1000;  // turns of a loop; an NMI comes a few cycles after its cause
  static constexpr uint32_t pend_nmi = 1UL << 31;

  bool await_nmi() {
    for (uint32_t turn = 0; turn < nmi_wait && state_ != State::answered; ++turn) finish_accesses();
    const bool has_come = state_ == State::answered;
    state_ = State::idle;
    return has_come;
  }

  static bool has_ecc_fault() {
#if defined(FLASH_ECC2R_ECCD)
    return (FLASH->ECCR & FLASH_ECCR_ECCD) != 0 || (FLASH->ECC2R & FLASH_ECC2R_ECCD) != 0;
#elif defined(FLASH_ECCR_ECCD2)
    return (FLASH->ECCR & (FLASH_ECCR_ECCD | FLASH_ECCR_ECCD2)) != 0;
#else
    return (FLASH->ECCR & FLASH_ECCR_ECCD) != 0;
#endif
  }

  // A flag is cleared by writing 1 to it. That of a corrected error goes too, as it can keep the next from being set.
  static void clear_ecc_flags() {
    const uint32_t flags = FLASH->ECCR;
    FLASH->ECCR = flags;
#ifdef FLASH_ECC2R_ECCD
    const uint32_t bank_2_flags = FLASH->ECC2R;
    FLASH->ECC2R = bank_2_flags;
#endif
    __DSB();
  }

  volatile State state_ = State::idle;
  uint32_t last_torn_ = 0;
};

#else

class Reader {
 public:
#ifdef STM32H7
  // With FAULTMASK and BFHFNMIGN set, the core ignores a bus fault in a load. So firmware needs no handler.
  bool read_unit(uint32_t address, uint32_t* out, uint32_t size) const {
    const uint32_t mask = __get_FAULTMASK();
    __set_FAULTMASK(1);
    const uint32_t control = SCB->CCR;
    SCB->CCR = control | SCB_CCR_BFHFNMIGN_Msk;
    take_ecc_fault();
    finish_accesses();
    copy_words(address, out, size);
    finish_accesses();
    const bool is_torn = take_ecc_fault();
    SCB->CCR = control;
    finish_accesses();
    __set_FAULTMASK(mask);
    if (is_torn) resume_cache(pause_cache(), address, size);
    return !is_torn;
  }
#else
  bool read_unit(uint32_t address, uint32_t* out, uint32_t size) const {
    copy_words(address, out, size);
    return true;
  }
#endif

  void note_erase() const {}
  bool handle_nmi() const { return false; }
  bool is_handler_in_place() const { return true; }

#ifdef STM32H7
 private:
  static bool take_ecc_fault() {
    uint32_t status = FLASH->SR1;
    FLASH->CCR1 = FLASH_CCR_CLR_DBECCERR | FLASH_CCR_CLR_SNECCERR;
#ifdef DUAL_BANK
    status |= FLASH->SR2;
    FLASH->CCR2 = FLASH_CCR_CLR_DBECCERR | FLASH_CCR_CLR_SNECCERR;
#endif
    return (status & FLASH_SR_DBECCERR) != 0;
  }
#endif
};

#endif

}  // namespace stm32
}  // namespace detail
}  // namespace larder
