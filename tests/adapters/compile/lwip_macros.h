// The macros that lwIP's sockets.h defines by default, of those whose names C++ code is likely to have.
#pragma once

// NOLINTBEGIN(readability-identifier-naming): the names are lwIP's
#define accept(s, addr, addrlen) lwip_accept(s, addr, addrlen)
#define bind(s, name, namelen) lwip_bind(s, name, namelen)
#define shutdown(s, how) lwip_shutdown(s, how)
#define connect(s, name, namelen) lwip_connect(s, name, namelen)
#define listen(s, backlog) lwip_listen(s, backlog)
#define recv(s, mem, len, flags) lwip_recv(s, mem, len, flags)
#define send(s, dataptr, size, flags) lwip_send(s, dataptr, size, flags)
#define socket(domain, type, protocol) lwip_socket(domain, type, protocol)
#define select(count, readset, writeset, exceptset, timeout) lwip_select(count, readset, writeset, exceptset, timeout)
#define poll(fds, nfds, timeout) lwip_poll(fds, nfds, timeout)
#define read(s, mem, len) lwip_read(s, mem, len)
#define write(s, dataptr, len) lwip_write(s, dataptr, len)
#define close(s) lwip_close(s)
// NOLINTEND(readability-identifier-naming)
