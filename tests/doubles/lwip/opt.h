// A double of lwIP's options, at their defaults but for NO_SYS and one more timer, and of its basic types.
#pragma once

#include <stdint.h>

#ifndef NO_SYS
#define NO_SYS 1
#endif
#define LWIP_ALTCP 0
#define LWIP_TIMERS_CUSTOM 0
#define MEM_LIBC_MALLOC 0
#define MEM_USE_POOLS 0
#define MEM_SIZE 1600
#define MEMP_MEM_MALLOC 0
#define TCP_SND_BUF 1072
#define LWIP_NUM_SYS_TIMEOUT_INTERNAL (3 + PPP_NUM_TIMEOUTS)
#ifndef MEMP_NUM_SYS_TIMEOUT
#define MEMP_NUM_SYS_TIMEOUT (LWIP_NUM_SYS_TIMEOUT_INTERNAL + 1)
#endif

// NOLINTBEGIN(readability-identifier-naming): the names are lwIP's
using u8_t = uint8_t;
using u16_t = uint16_t;
using u32_t = uint32_t;
using err_t = int8_t;
enum err_enum_t { ERR_OK = 0, ERR_MEM = -1, ERR_TIMEOUT = -3, ERR_ISCONN = -10, ERR_CONN = -11 };
// NOLINTEND(readability-identifier-naming)
