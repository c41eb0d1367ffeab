// A double of where the ESP8266 Arduino core keeps a file system. The real figures come from the linker script.
#pragma once

#include <stdint.h>

uint32_t file_system_address();
uint32_t file_system_size();

#define FS_PHYS_ADDR file_system_address()
#define FS_PHYS_SIZE file_system_size()
