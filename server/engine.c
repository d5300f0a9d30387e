/* server/engine.c: jansson's allocator. It never returns NULL, which jansson does not survive: it unwinds instead. */
#include "server/engine.h"

#include "server/command.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static _Thread_local struct {
    struct context *ctx;
    struct arena json;
    bool in_use;
} engine __attribute__((tls_model("initial-exec")));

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
    if (!piece && !(piece = arena_take(&engine.json, size)))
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
    const struct arena *scratch = &engine.ctx->scratch;
    return scratch->held - scratch->room + engine.json.held - engine.json.room;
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
