/* server/http/linger.c: a small set of sockets that are only read from. */
#include "server/http/linger.h"

#include "server/http/service.h"

#include <unistd.h>

#define LINGER_TIME (5 * SECOND)

void linger_add(struct lingerers *lingerers, int socket, int64_t now)
{
    int kept = lingerers->count < MOST_LINGERING ? dup(socket) : -1;
    if (kept >= 0) {
        lingerers->items[lingerers->count].socket = kept;
        lingerers->items[lingerers->count++].deadline = now + LINGER_TIME;
    }
}

size_t linger_watch(const struct lingerers *lingerers, struct pollfd *watched)
{
    for (size_t i = 0; i < lingerers->count; i++)
        watched[i] = (struct pollfd){lingerers->items[i].socket, POLLIN};
    return lingerers->count;
}

/* Returns false when the client has finished. */
static bool discard_input(int socket)
{
    char discarded[256 << 10];
    return read(socket, discarded, sizeof discarded) > 0;
}

void linger_serve(struct lingerers *lingerers, const struct pollfd *watched, int64_t now)
{
    for (size_t i = lingerers->count; i-- > 0;) {
        if (lingerers->items[i].deadline < now || (watched[i].revents && !discard_input(watched[i].fd))) {
            close(watched[i].fd);
            lingerers->items[i] = lingerers->items[--lingerers->count];
        }
    }
}

void linger_end(struct lingerers *lingerers)
{
    while (lingerers->count)
        close(lingerers->items[--lingerers->count].socket);
}
