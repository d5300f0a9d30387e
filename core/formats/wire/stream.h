/* formats/wire/stream.h: reading a source from front to back, holding only a little of it.
 *
 * `struct stream in = {ctx, source, "GGUF"};` starts at its first byte. No byte is fetched twice, so the source may be
 * a compressed one. */
#ifndef SHAPED_FORMATS_WIRE_STREAM_H
#define SHAPED_FORMATS_WIRE_STREAM_H

#include "base/store.h"
#include "formats/wire/bytes.h"

enum { STREAM_BUFFER = 64 << 10 };

struct stream {
    struct context *ctx;
    const struct source *source;
    const char *format; /* what the file is called when it is cut off */
    uint64_t at;        /* of the next byte */

    /* Private. */
    const char *next;
    size_t held;
    char *buffer;
};

static inline uint64_t stream_left(const struct stream *stream)
{
    return stream->source->size - stream->at;
}

void stream_fill(struct stream *stream, size_t size);

/* The next bytes, at most STREAM_BUFFER, which last until the next call. This and all below fail past the end. */
static inline const char *stream_peek(struct stream *stream, size_t size)
{
    if (size > stream->held || !stream->next)
        stream_fill(stream, size);
    return stream->next;
}

/* The same, and moves past them. */
static inline const char *stream_take(struct stream *stream, size_t size)
{
    const char *bytes = stream_peek(stream, size);
    stream->next += size;
    stream->held -= size;
    stream->at += size;
    return bytes;
}

/* A little-endian number of at most 8 bytes. */
static inline uint64_t stream_number(struct stream *stream, size_t width)
{
    return little_endian(stream_take(stream, width), width);
}

/* Moves past any number of bytes, without fetching them. */
void stream_skip(struct stream *stream, uint64_t size);

#endif
