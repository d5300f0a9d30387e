/* base/context.c: jobs, faults and charged allocation. */
#include "base/context.h"

#include "base/guard.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h> /* getentropy() is here on macOS, and in unistd.h with musl */
#include <unistd.h>

struct deferred {
    struct deferred *older;
    void (*release)(void *);
    void *resource;
};

struct context *context_new(void)
{
    struct context *ctx = calloc(1, sizeof *ctx);
    if (!ctx)
        return NULL;
    if (getentropy(&ctx->seed, sizeof ctx->seed) != 0)
        ctx->seed = (uintptr_t)ctx;
    ctx->work_allowed = MAX_WORK;
    context_forget(ctx);
    return ctx;
}

void context_free(struct context *ctx)
{
    if (!ctx)
        return;
    context_restart(ctx);
    arena_free(&ctx->scratch);
    arena_free(&ctx->aside);
    arena_free(&ctx->lasting);
    free(ctx);
}

void context_next_question(struct context *ctx)
{
    arena_reset(&ctx->aside);
    ctx->covers = (struct table){0};
    ctx->question++;
}

void context_restart(struct context *ctx)
{
    for (; ctx->deferred; ctx->deferred = ctx->deferred->older)
        ctx->deferred->release(ctx->deferred->resource);
    arena_reset(&ctx->scratch);
    context_next_question(ctx);
    ctx->job++;
    ctx->work_left = ctx->work_allowed;
    ctx->overworked = false;
    ctx->depth = 0;
    ctx->lasting_before = ctx->lasting.held;
    ctx->scopes = NULL;
    ctx->fresh_names = 0;
}

void context_forget(struct context *ctx)
{
    context_restart(ctx);
    arena_reset(&ctx->lasting);
    ctx->lasting_before = ctx->lasting.held;
    for (int i = 0; i < CACHE_COUNT; i++)
        ctx->caches[i] = (struct table){.lasting = true};
}

bool attempt(struct context *ctx, void (*work)(struct context *, void *), void *argument)
{
    struct guard guard;
    struct guard *outer = ctx->guard;
    int depth = ctx->depth;
    if (_setjmp(guard.landing)) {
        ctx->guard = outer;
        ctx->depth = depth;
        return false;
    }
    ctx->guard = &guard;
    work(ctx, argument);
    ctx->guard = outer;
    return true;
}

void fail_again(struct context *ctx)
{
    assert(ctx->guard && "a fault outside attempt()");
    longjmp(ctx->guard->landing, 1);
}

/* The arguments may quote the fault being replaced. */
static void describe(struct context *ctx, size_t column, const char *format, va_list arguments)
{
    struct fault fault = {.kind = FAULT_INVALID, .column = column};
    if (vsnprintf(fault.detail, sizeof fault.detail, format, arguments) >= (int)sizeof fault.detail)
        memcpy(fault.detail + sizeof fault.detail - sizeof "...", "...", sizeof "...");
    ctx->fault = fault;
}

void fail(struct context *ctx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(ctx, 0, format, arguments);
    va_end(arguments);
    fail_again(ctx);
}

void fail_in_file(struct context *ctx, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(ctx, 0, format, arguments);
    va_end(arguments);
    ctx->fault.in_file = true;
    fail_again(ctx);
}

void fail_at_column(struct context *ctx, size_t column, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(ctx, column, format, arguments);
    va_end(arguments);
    fail_again(ctx);
}

void fail_limit(struct context *ctx, enum limit limit)
{
    const struct limit_row *row = &limit_rows[limit];
    ctx->overworked |= limit == LIMIT_WORK;
    ctx->fault = (struct fault){.kind = FAULT_LIMIT, .limit = limit};
    snprintf(ctx->fault.detail, sizeof ctx->fault.detail, "past the %s limit: at most %ld %s", row->name, row->most,
             row->counted);
    fail_again(ctx);
}

void fail_memory(struct context *ctx)
{
    ctx->fault = (struct fault){.kind = FAULT_MEMORY, .detail = "the system has no memory to spare"};
    fail_again(ctx);
}

void defer(struct context *ctx, void (*release)(void *), void *resource)
{
    struct deferred *entry = arena_take(ctx->is_brief ? &ctx->aside : &ctx->scratch, sizeof *entry);
    if (!entry) {
        release(resource);
        fail_memory(ctx);
    }
    *entry = (struct deferred){ctx->deferred, release, resource};
    ctx->deferred = entry;
}

void *context_take(struct context *ctx, struct arena *arena, size_t size)
{
    size_t charged = context_held(ctx);
    if (size > MAX_MEMORY || charged > MAX_MEMORY - size)
        fail_limit(ctx, LIMIT_MEMORY);
    if (ctx->growing)
        ctx->growing(size);
    void *piece = arena_take(arena, size);
    if (!piece)
        fail_memory(ctx);
    return piece;
}

static void swap_scratch(struct context *ctx)
{
    struct arena other = ctx->aside;
    ctx->aside = ctx->scratch;
    ctx->scratch = other;
    ctx->is_brief = !ctx->is_brief;
}

void with_brief_scratch(struct context *ctx, void (*work)(struct context *, void *), void *argument)
{
    assert(!ctx->is_brief);
    swap_scratch(ctx);
    bool finished = attempt(ctx, work, argument);
    swap_scratch(ctx);
    if (!finished)
        fail_again(ctx);
}

static void *filled(void *piece, const void *bytes, size_t size)
{
    return size ? memcpy(piece, bytes, size) : piece;
}

void *scratch_copy(struct context *ctx, const void *bytes, size_t size)
{
    return filled(scratch(ctx, size), bytes, size);
}

void *lasting_copy(struct context *ctx, const void *bytes, size_t size)
{
    return filled(lasting(ctx, size), bytes, size);
}

char *scratch_string(struct context *ctx, const char *bytes, size_t size)
{
    char *copy = filled(scratch(ctx, size + 1), bytes, size);
    copy[size] = '\0';
    return copy;
}

const char *intern_name(struct context *ctx, const char *bytes, size_t size)
{
    if (size > MAX_NAME)
        fail_limit(ctx, LIMIT_NAME);
    char *name = table_get(ctx, &ctx->caches[CACHE_NAMES], bytes, size);
    if (!name) {
        name = filled(lasting(ctx, size + 1), bytes, size);
        name[size] = '\0';
        table_put(ctx, &ctx->caches[CACHE_NAMES], name, size, name);
    }
    return name;
}

void *scratch_grow(struct context *ctx, void *items, size_t *capacity, size_t item_size)
{
    size_t size = *capacity * item_size;
    size_t doubled = *capacity ? *capacity * 2 : 8;
    if (!arena_extend(&ctx->scratch, items, size, doubled * item_size))
        items = filled(scratch(ctx, doubled * item_size), items, size);
    *capacity = doubled;
    return items;
}
