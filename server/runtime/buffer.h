/* server/runtime/buffer.h: bytes on the heap, for what outlives a job or passes between threads. */
#ifndef SHAPED_SERVER_RUNTIME_BUFFER_H
#define SHAPED_SERVER_RUNTIME_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* All zero is an empty one. */
struct buffer {
    char *data;
    size_t size, capacity;
};

/* These two return false, changing nothing, if the system refuses memory. */
bool buffer_reserve(struct buffer *buffer, size_t more);
bool buffer_add(struct buffer *buffer, const char *bytes, size_t size);

/* Appends what one read() of at most `most` bytes gives, and returns as read() does. */
ssize_t buffer_read(struct buffer *buffer, int descriptor, size_t most);

/* Leaves an empty one. */
void buffer_free(struct buffer *buffer);

#endif
