/* formats/numpy/npz.c: a zip of .npy files, each named for its array. A compressed one is unpacked only to the end of
 * its header. */
#include "formats/format.h"

#include "formats/numpy/npy.h"
#include "formats/wire/archive.h"

#define SUFFIX ".npy"

struct array {
    const struct source *source;
    const struct type *type;
};

/* The length of the array's name, or -1 for a member of another kind. */
static ptrdiff_t name_length(const char *path)
{
    ptrdiff_t length = (ptrdiff_t)strlen(path) - (ptrdiff_t)strlen(SUFFIX);
    return length >= 0 && !strcmp(path + length, SUFFIX) ? length : -1;
}

static bool recognises(__attribute__((unused)) struct context *ctx, struct model_file *file)
{
    for (size_t i = 0; file->archive && i < archive_count(file->archive); i++)
        if (name_length(archive_path(file->archive, i)) >= 0)
            return true;
    return false;
}

static void read_array(struct context *ctx, void *argument)
{
    struct array *array = argument;
    array->type = npy_read(ctx, array->source);
}

static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    for (size_t i = 0; i < archive_count(file->archive); i++) {
        const char *path = archive_path(file->archive, i);
        if (name_length(path) < 0)
            continue;
        struct array array = {archive_source_at(ctx, file->archive, i)};
        with_path(ctx, path, read_array, &array);
        PUSH(ctx, &interface->weights, {scratch_string(ctx, path, (size_t)name_length(path)), array.type});
    }
}

const struct format format_npz = {"npz", recognises, .read_weights = read_weights};
