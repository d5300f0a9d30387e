/* base/sort.h: sorting what is often in order already. */
#ifndef SHAPED_BASE_SORT_H
#define SHAPED_BASE_SORT_H

#include <stdlib.h>

/* As qsort(), but `items` may be NULL if there are none. */
static inline void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    size_t ordered = 1;
    while (ordered < count && compare((char *)items + (ordered - 1) * size, (char *)items + ordered * size) <= 0)
        ordered++;
    if (ordered < count)
        qsort(items, count, size, compare);
}

#endif
