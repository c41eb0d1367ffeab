// A double of the call by which another thread enters lwIP.
#pragma once

#include "../opt.h"

// NOLINTNEXTLINE(readability-identifier-naming): the name is lwIP's
struct tcpip_api_call_data {
  u8_t unused;
};

err_t tcpip_api_call(err_t (*function)(tcpip_api_call_data* call), tcpip_api_call_data* call);
