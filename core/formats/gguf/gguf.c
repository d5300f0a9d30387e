/* formats/gguf/gguf.c: a GGUF model, in one file or in splits. The first split has the metadata, and the others' names
 * follow from its own. */
#include "formats/format.h"

#include "base/text.h"
#include "formats/gguf/check.h"

struct split {
    const struct source *source;
    uint64_t number; /* from 0 */
    entry_vector tensors;
};

static bool recognises(__attribute__((unused)) struct context *ctx, struct model_file *file)
{
    return bytes_start_with(file->head.bytes, file->head.size, GGUF_MAGIC);
}

static uint64_t split_key(struct context *ctx, const struct gguf *gguf, const char *key, enum gguf_type type)
{
    const struct gguf_value *value = gguf_find(ctx, gguf, key);
    if (!gguf_is(value, type))
        fail(ctx, "the GGUF split is damaged: it needs %s, of the type %s; split the model again", key,
             gguf_type_text(ctx, &(struct gguf_value){.type = type}));
    return value->bits;
}

static const char *split_suffix(struct context *ctx, uint64_t number, uint64_t count)
{
    return formatted(ctx, "-%05" PRIu64 "-of-%05" PRIu64 ".gguf", number + 1, count);
}

/* What the paths of all the splits start with. */
static const char *split_stem(struct context *ctx, const struct model_file *file, uint64_t count)
{
    const char *suffix = split_suffix(ctx, 0, count);
    uint64_t number = split_key(ctx, file->parsed, "split.no", GGUF_U16);
    if (number)
        fail(ctx, "the file is split %" PRIu64 " of %" PRIu64 "; give the first, whose name ends in %s", number + 1,
             count, suffix);
    if (came_alone(file))
        fail(ctx, "the file is the first of %" PRIu64 " splits, and the others did not come with it; give its path",
             count);
    size_t size = strlen(file->path);
    if (size <= strlen(suffix) || strcmp(file->path + size - strlen(suffix), suffix) != 0)
        fail(ctx, "the file is the first of %" PRIu64 " splits, so its name must end in %s for the others to be found",
             count, suffix);
    return scratch_string(ctx, file->path, size - strlen(suffix));
}

static void read_split(struct context *ctx, void *argument)
{
    struct split *split = argument;
    struct gguf gguf = gguf_read(ctx, split->source);
    uint64_t number = split_key(ctx, &gguf, "split.no", GGUF_U16);
    if (number != split->number)
        fail(ctx, "the file is split %" PRIu64 ", under the name of split %" PRIu64, number + 1, split->number + 1);
    split->tensors = gguf.tensors;
}

static void add_splits(struct context *ctx, const struct model_file *file, struct gguf *first, uint64_t count)
{
    const char *stem = split_stem(ctx, file, count);
    for (uint64_t number = 1; number < count; number++) {
        const char *path = formatted(ctx, "%s%s", stem, split_suffix(ctx, number, count));
        if (!store_has_file(ctx, file->store, path))
            fail(ctx, "the split \"%.200s\" is missing; copy all %" PRIu64 " into one folder", path_name(path), count);
        struct split split = {file->store->open(ctx, file->store, path), number};
        with_path(ctx, path_name(path), read_split, &split);
        for (size_t i = 0; i < split.tensors.count; i++)
            PUSH(ctx, &first->tensors, split.tensors.items[i]);
    }
    uint64_t promised = split_key(ctx, first, "split.tensors.count", GGUF_I32);
    if (promised != first->tensors.count)
        fail(ctx,
             "split.tensors.count is %" PRIu64 ", but the splits hold %zu tensors; they may be of different models",
             promised, first->tensors.count);
}

static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    struct gguf *gguf = NEW(ctx, struct gguf, 1);
    *gguf = gguf_read(ctx, file->source);
    file->parsed = gguf;
    uint64_t count = gguf_find(ctx, gguf, "split.count") ? split_key(ctx, gguf, "split.count", GGUF_U16) : 1;
    if (count > 1)
        add_splits(ctx, file, gguf, count);
    struct table seen = {0};
    for (size_t i = 0; i < gguf->tensors.count; i++) {
        if (table_put_name(ctx, &seen, gguf->tensors.items[i].name, gguf))
            fail(ctx, "the GGUF file is damaged: two tensors are named \"%s\"", gguf->tensors.items[i].name);
        PUSH(ctx, &interface->weights, gguf->tensors.items[i]);
    }
}

/* The interface may be of a selected part, and llama.cpp loads the whole. */
static void check_weights(struct context *ctx, struct model_file *file,
                          __attribute__((unused)) const struct interface *interface, finding_vector *findings)
{
    finding_vector found = gguf_check(ctx, file->parsed);
    findings_append(ctx, findings, &found);
}

const struct format format_gguf = {"gguf", recognises, .read_weights = read_weights, .check_weights = check_weights};
