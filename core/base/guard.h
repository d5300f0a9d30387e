/* base/guard.h: where a fault lands. Only attempt() and the library's entry points set one. */
#ifndef SHAPED_BASE_GUARD_H
#define SHAPED_BASE_GUARD_H

#include <setjmp.h>

struct guard {
    jmp_buf landing;
};

#endif
