/* server/runtime/buffer.c: buffers that at least double when they grow. */
#include "server/runtime/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool buffer_reserve(struct buffer *buffer, size_t more)
{
    if (more <= buffer->capacity - buffer->size)
        return true;
    size_t capacity = more > buffer->capacity ? buffer->size + more : 2 * buffer->capacity;
    char *data = realloc(buffer->data, capacity);
    if (!data)
        return false;
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

bool buffer_add(struct buffer *buffer, const char *bytes, size_t size)
{
    if (!buffer_reserve(buffer, size))
        return false;
    if (size)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}

ssize_t buffer_read(struct buffer *buffer, int descriptor, size_t most)
{
    ssize_t got = buffer_reserve(buffer, most) ? read(descriptor, buffer->data + buffer->size, most) : -1;
    if (got > 0)
        buffer->size += (size_t)got;
    return got;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
