/* tests/fuzz/repeated.c: a repeated field gives the same elements from an outline's source as from memory. */
#include "formats/wire/repeated.h"

#include "tests/fuzz/support.h"

enum { LIST = 8, PADDING = 300 << 10 };

/* A source that is not at hand: a field of padding, so that it is outlined, and then the input. */
struct padded {
    struct source source;
    char *bytes;
};

static const char *read_padded(const struct source *source, uint64_t offset, void *into, size_t size)
{
    memcpy(into, ((const struct padded *)source)->bytes + offset, size);
    return NULL;
}

struct summing {
    const struct padded *file;
    bool outlined;
    int width;
    uint64_t sum;
};

static void sum_elements(struct context *ctx, void *argument)
{
    static const struct outline_rule rules[] = {{OUTLINE_ROOT, LIST, OUTLINE_IN_PLACE},
                                                {OUTLINE_ROOT, 1, OUTLINE_BULK}};
    struct summing *job = argument;
    const struct source *source = &job->file->source;
    struct proto message = job->outlined ? proto_outline(ctx, source, rules, COUNT(rules))
                                         : (struct proto){job->file->bytes, source->size};
    struct proto_repeated list = {{ctx, source}, message, LIST, job->width};
    for (struct proto_field element; proto_next_element(&list, &element);) {
        job->sum = job->sum * 31 + (uint64_t)element.value + 1;
        for (size_t i = 0; job->width == PROTO_OF_STRINGS && i < element.data.size; i++)
            job->sum = job->sum * 31 + (unsigned char)element.data.bytes[i];
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char head[] = {PROTO_BYTES(1), (char)0x80, (char)(0x80 | (PADDING >> 7 & 0x7f)), PADDING >> 14};
    static const int widths[] = {PROTO_OF_VARINTS, PROTO_OF_STRINGS, 4, 8};
    struct padded file = {{sizeof head + PADDING + size, NULL, read_padded}, calloc(sizeof head + PADDING + size, 1)};
    memcpy(file.bytes, head, sizeof head);
    memcpy(file.bytes + sizeof head + PADDING, data, size);
    struct context *ctx = context_new();
    for (size_t i = 0; i < COUNT(widths); i++) {
        struct summing plain = {&file, false, widths[i]}, outlined = {&file, true, widths[i]};
        bool reads = attempt(ctx, sum_elements, &plain);
        context_restart(ctx);
        FUZZ_CHECK(reads == attempt(ctx, sum_elements, &outlined), "only one way reads it: %s", ctx->fault.detail);
        FUZZ_CHECK(!reads || plain.sum == outlined.sum, "the elements of width %d differ", widths[i]);
        context_restart(ctx);
    }
    context_free(ctx);
    free(file.bytes);
    return 0;
}
