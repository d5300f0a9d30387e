/* base/sort.h: sorting what is often in order already. */
#ifndef SHAPED_BASE_SORT_H
#define SHAPED_BASE_SORT_H

#include <stdlib.h>
#include <string.h>

/* As qsort(), but `items` may be NULL if there are none. */
static inline void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    size_t ordered = 1;
    while (ordered < count && compare((char *)items + (ordered - 1) * size, (char *)items + ordered * size) <= 0)
        ordered++;
    if (ordered < count)
        qsort(items, count, size, compare);
}

/* The same. Returns the first item that equals the one before it, or NULL. */
static inline void *sort_to_repeat(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    char *all = items;
    size_t at = 1;
    while (at < count && compare(all + (at - 1) * size, all + at * size) < 0)
        at++;
    if (at >= count)
        return NULL;
    qsort(items, count, size, compare);
    for (at = 1; at < count; at++)
        if (!compare(all + (at - 1) * size, all + at * size))
            return all + at * size;
    return NULL;
}

static inline int bytewise(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static inline void sort_names(const char **names, size_t count)
{
    sort_items(names, count, sizeof *names, bytewise);
}

#endif
