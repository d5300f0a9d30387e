/* tests/fuzz/support.h: what the fuzz targets share. */
#ifndef SHAPED_TESTS_FUZZ_SUPPORT_H
#define SHAPED_TESTS_FUZZ_SUPPORT_H

#include "parse/parse.h"
#include "tensor/scope.h"
#include "types/print.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Ends the run, so that libFuzzer keeps the input. */
#define FUZZ_CHECK(fact, ...)                                                                                          \
    do {                                                                                                               \
        if (!(fact)) {                                                                                                 \
            fprintf(stderr, __VA_ARGS__);                                                                              \
            fputc('\n', stderr);                                                                                       \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

/* One text, and what it was read as. */
struct reading {
    const char *text;
    size_t size;
    enum rules rules;
    const void *value;
    struct dim dim;
};

typedef void reader(struct context *ctx, void *reading);

struct round_trip {
    struct reading input;
    reader *read;
    void (*check)(struct context *, struct round_trip *);
    const char *printed; /* what is being read back; NULL while the input is being read */
};

/* Reads what was printed from the input, with names of its own, and ends the run unless it is the same value. */
static inline void read_back(struct context *ctx, struct round_trip *trip, reader *read, const char *printed,
                             enum rules rules)
{
    struct reading again = {printed, strlen(printed), rules};
    trip->printed = printed;
    with_dim_scopes(ctx, read, &again);
    FUZZ_CHECK(again.value == trip->input.value && dim_same(again.dim, trip->input.dim),
               "%s reads back as something else", printed);
}

static inline void read_type_text(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    reading->value = parse_type(ctx, reading->text, reading->size, reading->rules);
}

/* A `check` for an input that is read as a type. */
static inline void check_type_text(struct context *ctx, struct round_trip *trip)
{
    read_back(ctx, trip, read_type_text, type_text(ctx, trip->input.value), RULES_NONE);
}

static inline void read_and_check(struct context *ctx, void *argument)
{
    struct round_trip *trip = argument;
    with_dim_scopes(ctx, trip->read, &trip->input);
    trip->check(ctx, trip);
}

/* Reads the input in a new context, under rules that its length picks. If it is valid, `check` prints it and calls
 * read_back(), which only a limit may fail. */
static inline int fuzz_round_trip(const uint8_t *data, size_t size, reader *read,
                                  void (*check)(struct context *, struct round_trip *))
{
    struct context *ctx = context_new();
    struct round_trip trip = {{(const char *)data, size, (enum rules)(size % 4)}, read, check};
    if (!attempt(ctx, read_and_check, &trip))
        FUZZ_CHECK(!trip.printed || ctx->fault.kind != FAULT_INVALID, "%s does not read back: column %zu: %s",
                   trip.printed, ctx->fault.column, ctx->fault.detail);
    context_free(ctx);
    return 0;
}

#endif
