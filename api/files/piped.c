/* api/files/piped.c: readers jump about in a file, so a pipe is kept: in memory, or else on disk. */
#include "api/files/piped.h"

#include "api/files/local_store.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { HELD = 8 << 20 };

struct piped {
    struct source source; /* first, so that a source leads here */
    char *buffer;
    int copy; /* negative until there is one */
};

static void release(void *argument)
{
    struct piped *piped = argument;
    free(piped->buffer);
    if (piped->copy >= 0)
        close(piped->copy);
}

static const char *read_copy(const struct source *source, uint64_t offset, void *into, size_t size)
{
    return read_exactly(((const struct piped *)source)->copy, offset, into, size) ? NULL
                                                                                  : "its copy on disk cannot be read";
}

/* Returns less than HELD only at the end. */
static size_t fill(struct context *ctx, int descriptor, char *buffer, const char *name)
{
    size_t size = 0;
    for (ssize_t got = 1; got && size < HELD; size += (size_t)got)
        if ((got = read(descriptor, buffer + size, HELD - size)) < 0)
            local_fail(ctx, name, errno);
    return size;
}

/* A run of zeros is left as a hole. */
static bool append(struct piped *piped, size_t size)
{
    const char *bytes = piped->buffer;
    bool is_hole = !size || (!*bytes && !memcmp(bytes, bytes + 1, size - 1));
    for (size_t done = 0; !is_hole && done < size;) {
        ssize_t written = pwrite(piped->copy, bytes + done, size - done, (off_t)(piped->source.size + done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    piped->source.size += size;
    return ftruncate(piped->copy, (off_t)piped->source.size) == 0;
}

const char *temporary_folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

const struct source *piped_source(struct context *ctx, int descriptor, const char *name)
{
    struct piped *piped = scratch_copy(ctx, &(struct piped){.copy = -1}, sizeof *piped);
    defer(ctx, release, piped);
    if (!(piped->buffer = malloc(HELD)))
        fail_memory(ctx);
    size_t size = fill(ctx, descriptor, piped->buffer, name);
    if (size < HELD)
        return source_of_bytes(ctx, (struct file){piped->buffer, size});

    const char *folder = temporary_folder();
    char *path = formatted(ctx, "%s/shaped-XXXXXX", folder);
    bool kept = (piped->copy = mkstemp(path)) >= 0 && unlink(path) == 0;
    while (kept && (kept = append(piped, size)) && size == HELD) {
        if (piped->source.size >= (uint64_t)MAX_PIPED_GIB << 30)
            fail_in_file(ctx, "%s is past the limit for a pipe, %d GiB; name a file instead", path_shown(name),
                         MAX_PIPED_GIB);
        size = fill(ctx, descriptor, piped->buffer, name);
    }
    if (!kept)
        fail_in_file(ctx, "cannot keep a copy of %s in %s: %s; set TMPDIR, or name a file instead", path_shown(name),
                     folder, strerror(errno));
    piped->source.read = read_copy;
    return &piped->source;
}
