// A double of lwIP's options for PPP, which lwip/opt.h uses and does not include.
#pragma once

#define PPP_SUPPORT 0
#define PPP_NUM_TIMEOUTS 0
