/* server/cli/files.c: a store's three functions as messages on a socket. shaped/_command.py is the other end. */
#include "server/cli/files.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum operation { LOOK, READ, LIST };

/* Numbers are in this machine's byte order. The path follows. */
struct order {
    uint64_t operation, offset, size, path_size;
};

/* The content follows: why it failed, the bytes that were read, or names that each end in a NUL. */
struct receipt {
    uint64_t failed, kind, file_size, content_size;
};

struct link {
    int socket; /* -1 if there is none */
    struct receipt receipt;
    char *content; /* of the latest receipt, with a NUL after it */
    const char **names;
};

static bool move_all(int socket, bool sending, char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t moved = sending ? send(socket, bytes + done, size - done, MSG_NOSIGNAL)
                                : recv(socket, bytes + done, size - done, 0);
        if (moved == 0 || (moved < 0 && errno != EINTR))
            return false;
        done += moved > 0 ? (size_t)moved : 0;
    }
    return true;
}

static void release(void *argument)
{
    struct link *link = argument;
    free(link->content);
    free(link->names);
    *link = (struct link){link->socket};
}

/* Returns NULL, or why it failed. */
static const char *exchange(struct link *link, struct order order, const char *path)
{
    static const char broken[] = "the process that reads URLs has stopped";
    if (link->socket < 0)
        return "this command opens no URLs; install the Python package with its extra \"remote\", "
               "and run: python -m shaped";
    release(link);
    order.path_size = strlen(path);
    struct receipt *receipt = &link->receipt;
    if (!move_all(link->socket, true, (char *)&order, sizeof order) ||
        !move_all(link->socket, true, (char *)path, order.path_size) ||
        !move_all(link->socket, false, (char *)receipt, sizeof *receipt))
        return broken;
    if (receipt->content_size > MAX_MEMORY || !(link->content = calloc(1, receipt->content_size + 1))) {
        shutdown(link->socket, SHUT_RDWR);
        return strerror(ENOMEM);
    }
    if (!move_all(link->socket, false, link->content, receipt->content_size))
        return broken;
    return receipt->failed ? link->content : NULL;
}

static const char *look(void *user, const char *path, shaped_path_kind *kind, uint64_t *size)
{
    struct link *link = user;
    const char *failure = exchange(link, (struct order){LOOK}, path);
    *kind = (shaped_path_kind)link->receipt.kind;
    *size = link->receipt.file_size;
    return failure;
}

static const char *read_at(void *user, const char *path, uint64_t offset, void *into, size_t size)
{
    struct link *link = user;
    const char *failure = exchange(link, (struct order){READ, offset, size}, path);
    if (failure || link->receipt.content_size != size)
        return failure ? failure : "it is shorter than it was said to be";
    memcpy(into, link->content, size);
    return NULL;
}

static const char *list(void *user, const char *folder, const char *const **names)
{
    struct link *link = user;
    const char *failure = exchange(link, (struct order){LIST}, folder);
    if (failure)
        return failure;
    size_t size = link->receipt.content_size, count = 0;
    for (size_t at = 0; at < size; at += strlen(link->content + at) + 1)
        count++;
    if (!(*names = link->names = calloc(count + 1, sizeof *link->names)))
        return strerror(ENOMEM);
    for (size_t at = 0, i = 0; at < size; at += strlen(link->content + at) + 1)
        link->names[i++] = link->content + at;
    return NULL;
}

struct store *command_store(struct context *ctx)
{
    const char *variable = getenv("SHAPED_URL_SOCKET");
    long socket = variable ? strtol(variable, NULL, 10) : -1;
    struct link *link = NEW(ctx, struct link, 1);
    link->socket = socket > STDERR_FILENO && socket <= INT_MAX ? (int)socket : -1;
    defer(ctx, release, link);
    return lent_store(ctx, &(shaped_store){sizeof(shaped_store), link, look, read_at, list, .urls_only = true}, NULL,
                      0);
}

struct file command_file(struct context *ctx, const char *path)
{
    struct store *store = command_store(ctx);
    return source_whole(ctx, store->open(ctx, store, path));
}
