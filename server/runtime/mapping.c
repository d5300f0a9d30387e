/* server/runtime/mapping.c: touching one byte reads megabytes ahead and maps its neighbours, so both are held in check.
 */
#include "server/runtime/mapping.h"

#include "base/context.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A file this large is a model, and reading ahead in it fetches only weights. */
enum { LARGE_FILE = 64 << 20 };

static struct mapping {
    struct mapping *older;
    char *bytes;
    size_t size;
    size_t kept; /* where the pages that may be in memory start */
} * newest;

const char *mapping_open(int descriptor, size_t size)
{
    struct mapping *mapping = malloc(sizeof *mapping);
    void *bytes = mapping ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    if (bytes == MAP_FAILED) {
        free(mapping);
        return NULL;
    }
    if (size > LARGE_FILE)
        madvise(bytes, size, MADV_RANDOM);
    *mapping = (struct mapping){newest, bytes, size};
    newest = mapping;
    return bytes;
}

/* The link to the mapping that holds the address; what it points to is NULL if none does. */
static struct mapping **link_to(const char *at)
{
    struct mapping **link = &newest;
    while (*link && (uintptr_t)at - (uintptr_t)(*link)->bytes >= (*link)->size)
        link = &(*link)->older;
    return link;
}

void mapping_close(const char *bytes)
{
    struct mapping **link = link_to(bytes), *mapping = *link;
    *link = mapping->older;
    munmap(mapping->bytes, mapping->size);
    free(mapping);
}

void mapping_passed(const char *at)
{
    struct mapping *mapping = *link_to(at);
    if (!mapping)
        return;
    size_t kept = (size_t)(at - mapping->bytes) / PASSED_BLOCK * PASSED_BLOCK;
    if (kept > mapping->kept)
        madvise(mapping->bytes + mapping->kept, kept - mapping->kept, MADV_DONTNEED);
    mapping->kept = kept;
}

void mapping_finished(const char *bytes)
{
    struct mapping *mapping = *link_to(bytes);
    if (mapping)
        madvise(mapping->bytes, mapping->size, MADV_DONTNEED);
}
