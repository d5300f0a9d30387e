/* server/runtime/engine.c: a thread's memory. jansson does not survive a NULL from its allocator, so this one unwinds
 * instead.
 */
#include "server/runtime/engine.h"

#include "server/cli/command.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* What a job may hold uncharged, so that small requests go on when large ones have taken the whole budget. */
enum { FREE_PER_JOB = 4 << 20 };

static _Thread_local struct {
    struct context *ctx;
    struct arena json;
    bool in_use;
    struct budget *budget; /* NULL if jobs are not rationed */
    size_t charged;
    size_t refused; /* what the job wanted in all when the budget had no room; else 0 */
} engine __attribute__((tls_model("initial-exec")));

static void give_back(void *unused)
{
    (void)unused;
    budget_give(engine.budget, engine.charged);
    engine.charged = 0;
}

static void charge_growth(size_t size)
{
    struct context *ctx = engine.ctx;
    size_t wanted = context_held(ctx) + engine.json.held + size;
    if (wanted <= FREE_PER_JOB + engine.charged)
        return;
    wanted -= FREE_PER_JOB;
    if (!engine.charged)
        defer(ctx, give_back, NULL);
    if (engine.refused || !budget_take(engine.budget, wanted - engine.charged)) {
        /* At once, or the other jobs that are growing would all be refused while this one frees its memory. */
        give_back(NULL);
        engine.refused = engine.refused ? engine.refused : wanted;
        fail_memory(ctx);
    }
    engine.charged = wanted;
}

void engine_ration(struct budget *budget)
{
    engine.budget = budget;
    engine.ctx->growing = charge_growth;
}

struct reply engine_settle(struct reply reply, size_t held)
{
    if (!engine.refused)
        return reply;
    held += engine.refused;
    engine.refused = 0;
    context_forget(engine.ctx);
    return budget_refusal(engine.ctx, engine.budget, held);
}

static void empty_arena(void *arena)
{
    arena_reset(arena);
    engine.in_use = false;
}

static void *take(size_t size)
{
    if (!engine.in_use) {
        defer(engine.ctx, empty_arena, &engine.json);
        engine.in_use = true;
    }
    void *piece = arena_try(&engine.json, size);
    if (piece)
        return piece;
    if (engine.budget)
        charge_growth(size);
    if (!(piece = arena_take(&engine.json, size)))
        fail_memory(engine.ctx);
    return piece;
}

static void leave(void *piece)
{
    (void)piece;
}

void engine_set_up(void)
{
    json_set_alloc_funcs(take, leave);
    json_object_seed(0);
    /* Nothing here shows local time, but libzip converts each member's, and without TZ each looks at a file. */
    setenv("TZ", "UTC0", 1);
    tzset();
}

struct context *engine_open(void)
{
    engine.ctx = required(context_new());
    engine.ctx->json_pooled = true;
    return engine.ctx;
}

void engine_close(void)
{
    context_free(engine.ctx);
    arena_free(&engine.json);
}

size_t engine_job_bytes(void)
{
    const struct arena *scratch = &engine.ctx->scratch, *aside = &engine.ctx->aside;
    return scratch->held - scratch->room + aside->held - aside->room + engine.json.held - engine.json.room;
}

static _Noreturn void give_up(void)
{
    fprintf(stderr, "shaped: cannot start: %s\n", strerror(errno));
    _exit(EXIT_PROBLEM);
}

void *required(void *resource)
{
    if (!resource)
        give_up();
    return resource;
}

int required_descriptor(int descriptor)
{
    if (descriptor < 0)
        give_up();
    return descriptor;
}
