// Stops the build with one sentence where lwIP's sockets.h has made macros of names that Larder's members have.
// Hiding the macros from these headers would not help, since the firmware's own node.poll() would break next.
#pragma once

#if defined(poll) || defined(read) || defined(write) || defined(connect) || defined(close) || defined(send)
#error "lwIP's socket macros break Larder's poll() and read(): set LWIP_COMPAT_SOCKETS to 2 or 0 in lwipopts.h"

// The build has failed already. This keeps pages of further errors from hiding the sentence.
#undef accept
#undef bind
#undef close
#undef connect
#undef listen
#undef poll
#undef read
#undef recv
#undef select
#undef send
#undef shutdown
#undef socket
#undef write
#endif
