/* server/runtime/heap.h: tuning glibc's allocator. With any other, these do nothing. */
#ifndef SHAPED_SERVER_RUNTIME_HEAP_H
#define SHAPED_SERVER_RUNTIME_HEAP_H

/* Call it before starting threads, so that their heaps stay within a cap on the process's addresses. */
void heap_share_under_a_cap(void);

/* Gives the system back the memory that is free. */
void heap_trim(void);

#endif
