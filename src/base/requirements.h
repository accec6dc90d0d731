/* What the build needs of the system. make compiles this first, so that a lack is named. */
#pragma once

#include <limits.h>

#ifndef __GLIBC__
#error "tcpbench needs the GNU C library (glibc), and does not build with musl or others"
#else

#include <bpf/libbpf.h>
#include <elfutils/libdw.h>
#include <jansson.h>
#include <netlink/route/link.h>
#include <uthash.h>

#if JANSSON_VERSION_HEX < 0x020d00
#error "tcpbench needs jansson 2.13 or later"
#endif

#endif
