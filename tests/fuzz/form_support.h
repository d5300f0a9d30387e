/* tests/fuzz/form_support.h: for targets that send forms. */
#ifndef SHAPED_TESTS_FUZZ_FORM_SUPPORT_H
#define SHAPED_TESTS_FUZZ_FORM_SUPPORT_H

#include "api/files/form.h"
#include "tests/fuzz/reply_support.h"

/* Bytes that must be read as a file's are, and never past their end. */
struct unseen {
    struct source source;
    const char *bytes;
};

static inline const char *read_unseen(const struct source *source, uint64_t offset, void *into, size_t size)
{
    FUZZ_CHECK(offset <= source->size && size <= source->size - offset, "a read past the end");
    memcpy(into, ((const struct unseen *)source)->bytes + offset, size);
    return NULL;
}

static inline struct unseen unseen(const char *bytes, size_t size)
{
    return (struct unseen){{size, .read = read_unseen}, bytes};
}

/* The boundary is "B". */
static inline struct reply ask_form(struct context *ctx, const char *query, const struct source *body)
{
    return query_run_form(ctx, query_find(query, strlen(query)),
                          &(struct form){"multipart/form-data; boundary=B", body});
}

#endif
