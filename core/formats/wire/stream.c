/* formats/wire/stream.c: `held` bytes from `next` are the source's from `at`. */
#include "formats/wire/stream.h"

void stream_fill(struct stream *stream, size_t size)
{
    const struct source *source = stream->source;
    require_bytes(stream->ctx, stream->format, source->size, stream->at, size);
    if (source->bytes) {
        stream->next = source->bytes + stream->at;
        stream->held = stream_left(stream);
        return;
    }
    size_t kept = stream->held, room = stream_left(stream) < STREAM_BUFFER ? stream_left(stream) : STREAM_BUFFER;
    if (!stream->buffer)
        stream->buffer = scratch(stream->ctx, room);
    if (stream->next)
        memmove(stream->buffer, stream->next, kept);
    source_fill(stream->ctx, source, stream->at + kept, stream->buffer + kept, room - kept);
    stream->next = stream->buffer;
    stream->held = room;
}

void stream_skip(struct stream *stream, uint64_t size)
{
    if (size <= stream->held) {
        stream_take(stream, size);
        return;
    }
    require_bytes(stream->ctx, stream->format, stream->source->size, stream->at, size);
    stream->at += size;
    stream->held = 0;
}
