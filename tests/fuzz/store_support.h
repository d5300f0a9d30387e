/* tests/fuzz/store_support.h: for formats whose files have others beside them: a store in which every path is the
 * input.
 *
 * Zeros follow the input, so that a header needs no data after it. */
#ifndef SHAPED_TESTS_FUZZ_STORE_SUPPORT_H
#define SHAPED_TESTS_FUZZ_STORE_SUPPORT_H

#include "tests/fuzz/model_support.h"

enum { PADDING = 2 << 20 };

struct padded_store {
    struct store store;
    struct source source;
    const struct reading *input;
};

static inline const char *read_padded(const struct source *source, uint64_t offset, void *into, size_t size)
{
    const struct padded_store *store = (const void *)((const char *)source - offsetof(struct padded_store, source));
    FUZZ_CHECK(offset <= source->size && size <= source->size - offset, "a read past the end");
    size_t held = offset < store->input->size ? store->input->size - offset : 0;
    memset(into, 0, size);
    if (held)
        memcpy(into, store->input->text + offset, held < size ? held : size);
    return NULL;
}

static inline enum path_kind look_padded(__attribute__((unused)) struct context *ctx,
                                         __attribute__((unused)) struct store *store,
                                         __attribute__((unused)) const char *path)
{
    return PATH_FILE;
}

static inline const struct source *open_padded(__attribute__((unused)) struct context *ctx, struct store *store,
                                               __attribute__((unused)) const char *path)
{
    return &((struct padded_store *)store)->source;
}

static inline void read_model_in_store(struct context *ctx, struct reading *reading, const char *path)
{
    struct padded_store *store = NEW(ctx, struct padded_store, 1);
    *store = (struct padded_store){{look_padded, open_padded}, {reading->size + PADDING, .read = read_padded}, reading};
    struct model *model = model_open(ctx, &store->store, path);
    if (model->written || model_has_graph(model))
        fail(ctx, "it is another target's");
    /* What saving reads must fail here, where a fault is allowed. */
    model_check_metadata(ctx, model);
    reading->value = model;
}

#endif
