// A double of Nordic's device header: the registers that the flash driver uses, at the addresses that the nRF51 and
// nRF52 share. It is for firmware under QEMU.
#pragma once

#include <stdint.h>

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier,performance-no-int-to-ptr): Nordic's and ARM's
struct NRF_FICR_Type {
  uint32_t before_page_size[4];
  volatile uint32_t CODEPAGESIZE;
  volatile uint32_t CODESIZE;
};

struct NRF_NVMC_Type {
  uint32_t before_ready[0x100];
  volatile uint32_t READY;
  uint32_t before_config[0x40];
  volatile uint32_t CONFIG;
  volatile uint32_t ERASEPAGE;
};

#define NRF_FICR (reinterpret_cast<NRF_FICR_Type*>(0x10000000))
#define NRF_NVMC (reinterpret_cast<NRF_NVMC_Type*>(0x4001E000))
#define NVMC_READY_READY_Busy 0U
#define NVMC_CONFIG_WEN_Pos 0U
#define NVMC_CONFIG_WEN_Ren 0U
#define NVMC_CONFIG_WEN_Wen 1U
#define NVMC_CONFIG_WEN_Een 2U

inline void __DSB() { __asm__ volatile("dsb" ::: "memory"); }

inline uint32_t __get_PRIMASK() {
  uint32_t value = 0;
  __asm__ volatile("mrs %0, primask" : "=r"(value));
  return value;
}

inline uint32_t __get_IPSR() {
  uint32_t value = 0;
  __asm__ volatile("mrs %0, ipsr" : "=r"(value));
  return value;
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier,performance-no-int-to-ptr)
