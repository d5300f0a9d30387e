/* server/runtime/heap.c: the only calls that need glibc. */
#include "server/runtime/heap.h"

#include <stdint.h>
#include <sys/resource.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

/* glibc reserves 64 MiB of addresses for each thread's heap. On many cores that alone would pass a cap on them. */
void heap_share_under_a_cap(void)
{
#ifdef __GLIBC__
    enum { CAP_PER_HEAP = 512 << 20 };
    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) == 0 && cap.rlim_cur / CAP_PER_HEAP < INT16_MAX)
        mallopt(M_ARENA_MAX, 1 + (int)(cap.rlim_cur / CAP_PER_HEAP));
#endif
}

void heap_trim(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
