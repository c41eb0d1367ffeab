// A double of the Pico SDK's flash calls, on a board with 2 MiB. The real XIP_BASE is a constant.
#pragma once

#include <stddef.h>
#include <stdint.h>

uintptr_t xip_base();

#define XIP_BASE xip_base()
#define PICO_FLASH_SIZE_BYTES 0x200000U

void flash_range_erase(uint32_t offset, size_t count);
void flash_range_program(uint32_t offset, const uint8_t* data, size_t count);
void flash_do_cmd(const uint8_t* out, uint8_t* in, size_t count);
