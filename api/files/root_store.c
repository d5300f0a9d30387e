/* api/files/root_store.c: following a path one step at a time. The system is only ever given one name, in a folder that
 * is already open, and never follows a link or a ".." itself. */
#include "api/files/root_store.h"

#include "api/files/local_store.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define OUTSIDE "leads outside the daemon's root, by \"..\", an absolute path or a link; name a path within the root"
#define IRREGULAR "is a pipe, a device or a socket; the daemon reads only regular files"

/* Without O_NONBLOCK, opening a pipe that has just taken a file's place would wait for a writer. */
#define FOR_READING (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

enum { MOST_LINKS = 40, MOST_SHOWN = 200 };

struct root {
    struct path_access access; /* first, so that it leads here */
    int descriptor;
    char refusal[MOST_SHOWN + 200]; /* the first, or "" */
};

struct descent {
    int folders[MAX_NESTING]; /* the root, and those that have been entered */
    size_t depth;
    char way[PATH_MAX];  /* their names, each after a "/"; cut short if they do not fit */
    char rest[PATH_MAX]; /* what is still to be followed */
    char name[NAME_MAX + 1];
    struct stat status; /* of `name` in the innermost folder */
};

/* Each of these returns 0 or an errno. */

static int refuse(struct root *root, const char *path, const char *why)
{
    if (!*root->refusal)
        snprintf(root->refusal, sizeof root->refusal, "\"%.*s\" %s", MOST_SHOWN, path, why);
    return EACCES;
}

/* Moves the next step from `rest`, which keeps the "/" after it, to `name`. With no step left, that is ".". */
static int take_name(struct descent *at)
{
    const char *step = at->rest + strspn(at->rest, "/");
    size_t size = strcspn(step, "/");
    if (size > NAME_MAX)
        return ENAMETOOLONG;
    snprintf(at->name, sizeof at->name, "%.*s", size ? (int)size : 1, size ? step : ".");
    memmove(at->rest, step + size, strlen(step + size) + 1);
    return 0;
}

/* Puts the link's target before the rest. It is EXDEV if that is absolute. */
static int follow_link(struct descent *at)
{
    char target[PATH_MAX];
    ssize_t size = readlinkat(at->folders[at->depth], at->name, target, sizeof target);
    if (size <= 0)
        return size ? errno : ENOENT;
    if (target[0] == '/')
        return EXDEV;
    if ((size_t)size + strlen(at->rest) >= sizeof at->rest)
        return ENAMETOOLONG;
    memmove(at->rest + size, at->rest, strlen(at->rest) + 1);
    memcpy(at->rest, target, (size_t)size);
    return 0;
}

static int enter(struct descent *at)
{
    if (!strcmp(at->name, "."))
        return 0;
    if (at->depth + 1 == COUNT(at->folders))
        return ENAMETOOLONG;
    int folder = openat(at->folders[at->depth], at->name, FOR_READING | O_DIRECTORY);
    if (folder < 0)
        return errno;
    at->folders[++at->depth] = folder;
    snprintf(at->way + strlen(at->way), sizeof at->way - strlen(at->way), "/%s", at->name);
    return 0;
}

static void leave_to(struct descent *at, size_t depth)
{
    while (at->depth > depth)
        close(at->folders[at->depth--]);
}

/* Goes on until `name` is the last step and no link. It is EXDEV if the way leads outside. */
static int follow_rest(struct descent *at)
{
    for (int links = 0, error = 0;;) {
        if (error || (error = take_name(at)))
            return error;
        if (!strcmp(at->name, "..")) {
            if (!at->depth)
                return EXDEV;
            leave_to(at, at->depth - 1);
            char *last = strrchr(at->way, '/');
            *(last ? last : at->way) = '\0';
        } else if (fstatat(at->folders[at->depth], at->name, &at->status, AT_SYMLINK_NOFOLLOW) != 0) {
            return errno;
        } else if (S_ISLNK(at->status.st_mode)) {
            error = ++links > MOST_LINKS ? ELOOP : follow_link(at);
        } else if (*at->rest) {
            error = S_ISDIR(at->status.st_mode) ? enter(at) : ENOTDIR;
        } else {
            return 0;
        }
    }
}

/* The caller leaves the folders afterwards, whatever this returns. */
static int descend_to(struct root *root, const char *path, struct descent *at)
{
    at->folders[at->depth = 0] = root->descriptor;
    *at->way = '\0';
    if (!*path || strlen(path) >= sizeof at->rest)
        return *path ? ENAMETOOLONG : ENOENT;
    memcpy(at->rest, path, strlen(path) + 1);
    int error = *path == '/' ? EXDEV : follow_rest(at);
    return error == EXDEV ? refuse(root, path, OUTSIDE) : error;
}

/* ---- As stat(), realpath() and open() ---- */

static int stat_beneath(struct path_access *access, const char *path, struct stat *status)
{
    struct descent at;
    int error = descend_to((struct root *)access, path, &at);
    leave_to(&at, 0);
    if (!error)
        *status = at.status;
    errno = error;
    return error ? -1 : 0;
}

static char *resolve_beneath(struct path_access *access, const char *path, char *real)
{
    struct descent at;
    int error = descend_to((struct root *)access, path, &at);
    leave_to(&at, 0);
    return !error && snprintf(real, PATH_MAX, "%s/%s", at.way, strcmp(at.name, ".") ? at.name : "") < PATH_MAX ? real
                                                                                                               : NULL;
}

static bool is_readable(const struct stat *status)
{
    return S_ISREG(status->st_mode) || S_ISDIR(status->st_mode);
}

static int open_last(struct root *root, const char *path, struct descent *at, int *descriptor)
{
    if (!is_readable(&at->status))
        return refuse(root, path, IRREGULAR);
    if ((*descriptor = openat(at->folders[at->depth], at->name, FOR_READING)) < 0)
        return errno;
    if (fstat(*descriptor, &at->status) == 0 && is_readable(&at->status))
        return 0;
    close(*descriptor);
    return refuse(root, path, IRREGULAR);
}

static int open_beneath(struct path_access *access, const char *path)
{
    struct root *root = (struct root *)access;
    struct descent at;
    int descriptor = -1, error = descend_to(root, path, &at);
    if (!error)
        error = open_last(root, path, &at, &descriptor);
    leave_to(&at, 0);
    errno = error;
    return error ? -1 : descriptor;
}

/* ---- Lending it ---- */

struct loan {
    void (*work)(struct context *, struct store *, void *);
    struct store *store;
    void *argument;
};

static void use_loan(struct context *ctx, void *argument)
{
    const struct loan *loan = argument;
    loan->work(ctx, loan->store, loan->argument);
}

static void close_root(void *root)
{
    close(((struct root *)root)->descriptor);
}

void with_root_store(struct context *ctx, const char *path,
                     void (*work)(struct context *ctx, struct store *store, void *argument), void *argument)
{
    struct root *root = NEW(ctx, struct root, 1);
    root->access = (struct path_access){open_beneath, stat_beneath, resolve_beneath};
    if ((root->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_DIRECTORY)) < 0)
        local_fail(ctx, "the daemon's root", errno);
    defer(ctx, close_root, root);
    bool finished = attempt(ctx, use_loan, &(struct loan){work, local_store_through(ctx, &root->access), argument});
    if (*root->refusal)
        fail_in_file(ctx, "%s", root->refusal);
    if (!finished)
        fail_again(ctx);
}
