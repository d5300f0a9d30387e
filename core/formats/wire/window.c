/* formats/wire/window.c: `held` bytes from `next` are the source's from `at`. */
#include "formats/wire/window.h"

void window_fill(struct window *window, size_t size)
{
    const struct source *source = window->source;
    require_bytes(window->ctx, window->format, source->size, window->at, size);
    if (source->bytes) {
        window->next = source->bytes + window->at;
        window->held = window_left(window);
        return;
    }
    size_t kept = window->held, room = window_left(window) < WINDOW_SIZE ? window_left(window) : WINDOW_SIZE;
    if (!window->buffer)
        window->buffer = scratch(window->ctx, room);
    if (window->next)
        memmove(window->buffer, window->next, kept);
    source_fill(window->ctx, source, window->at + kept, window->buffer + kept, room - kept);
    window->next = window->buffer;
    window->held = room;
}

void window_skip(struct window *window, uint64_t size)
{
    if (size <= window->held) {
        window_take(window, size);
        return;
    }
    require_bytes(window->ctx, window->format, window->source->size, window->at, size);
    window->at += size;
    window->held = 0;
}
