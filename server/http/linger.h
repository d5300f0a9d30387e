/* server/http/linger.h: reading and discarding the rest of a refused upload, for a few seconds.
 *
 * Closing a socket with unread bytes resets it, and a client that is still sending then never sees the refusal. */
#ifndef SHAPED_SERVER_HTTP_LINGER_H
#define SHAPED_SERVER_HTTP_LINGER_H

#include <poll.h>
#include <stddef.h>
#include <stdint.h>

enum { MOST_LINGERING = 64 };

/* All zero is an empty set. */
struct lingerers {
    struct {
        int socket;
        int64_t deadline;
    } items[MOST_LINGERING];
    size_t count;
};

/* Keeps the connection open after its owner closes `socket`, unless the set is full. */
void linger_add(struct lingerers *lingerers, int socket, int64_t now);

/* Fills in a pollfd for each, and returns how many. */
size_t linger_watch(const struct lingerers *lingerers, struct pollfd *watched);

/* Acts on what poll() found, and closes those that have ended or run out of time. */
void linger_serve(struct lingerers *lingerers, const struct pollfd *watched, int64_t now);

/* Closes them all. */
void linger_end(struct lingerers *lingerers);

#endif
