/* formats/wire/bytes.h: small readings of raw bytes that several formats share. */
#ifndef SHAPED_FORMATS_WIRE_BYTES_H
#define SHAPED_FORMATS_WIRE_BYTES_H

#include "base/text.h"

#include <inttypes.h>

/* `width` is at most 8. */
static inline uint64_t little_endian(const char *bytes, size_t width)
{
    uint64_t number = 0;
    memcpy(&number, bytes, width);
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? number : __builtin_bswap64(number);
}

static inline bool bytes_start_with(const char *bytes, size_t size, const char *start)
{
    return size >= strlen(start) && !memcmp(bytes, start, strlen(start));
}

/* Fails unless a file of `size` bytes has `needed` more from the offset `at`, which is within it. */
static inline void require_bytes(struct context *ctx, const char *format, uint64_t size, uint64_t at, uint64_t needed)
{
    if (needed > size - at)
        fail(ctx,
             "the %s file is cut off: it has %" PRIu64 " bytes, and needs at least %" PRIu64 " more; copy it again",
             format, size, needed - (size - at));
}

#endif
