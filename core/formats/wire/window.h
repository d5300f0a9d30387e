/* formats/wire/window.h: reading a source from front to back, holding only a little of it.
 *
 * `struct window in = {ctx, source, "GGUF"};` starts at its first byte. No byte is fetched twice, so the source may be
 * a compressed one. */
#ifndef SHAPED_FORMATS_WIRE_WINDOW_H
#define SHAPED_FORMATS_WIRE_WINDOW_H

#include "base/store.h"
#include "formats/wire/bytes.h"

enum { WINDOW_SIZE = 64 << 10 };

struct window {
    struct context *ctx;
    const struct source *source;
    const char *format; /* what the file is called when it is cut off */
    uint64_t at;        /* of the next byte */

    /* Private. */
    const char *next;
    size_t held;
    char *buffer;
};

static inline uint64_t window_left(const struct window *window)
{
    return window->source->size - window->at;
}

void window_fill(struct window *window, size_t size);

/* The next bytes, at most WINDOW_SIZE, which last until the next call. This and all below fail past the end. */
static inline const char *window_peek(struct window *window, size_t size)
{
    if (size > window->held || !window->next)
        window_fill(window, size);
    return window->next;
}

/* The same, and moves past them. */
static inline const char *window_take(struct window *window, size_t size)
{
    const char *bytes = window_peek(window, size);
    window->next += size;
    window->held -= size;
    window->at += size;
    return bytes;
}

/* A little-endian number of at most 8 bytes. */
static inline uint64_t window_number(struct window *window, size_t width)
{
    return little_endian(window_take(window, width), width);
}

/* Moves past any number of bytes, without fetching them. */
void window_skip(struct window *window, uint64_t size);

#endif
