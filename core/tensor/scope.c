/* tensor/scope.c: the names that a piece of work has used or declared, kept from its first run for its second. */
#include "tensor/scope.h"

#include "tensor/range.h"
#include "tensor/sum.h"

struct scoped_name {
    struct dim symbol;
    bool declared;
    /* The key: the scope's number, then the name's bytes. */
    int64_t scope;
    char name[];
};

struct dim_scopes {
    struct table names;
    int64_t current;
    bool stale; /* a name was used before its range was declared */
};

static struct scoped_name *look_up(struct context *ctx, const char *name, size_t size, struct range range)
{
    struct dim_scopes *scopes = ctx->scopes;
    struct {
        int64_t scope;
        char name[MAX_NAME];
    } key;
    if (size > MAX_NAME)
        fail_limit(ctx, LIMIT_NAME);
    key.scope = scopes->current;
    memcpy(key.name, name, size);
    size_t key_size = sizeof key.scope + size;

    struct scoped_name *entry = table_get(ctx, &scopes->names, &key, key_size);
    if (!entry) {
        entry = scratch(ctx, sizeof *entry + size);
        *entry = (struct scoped_name){.symbol = dim_symbol(ctx, name, size, range), .scope = key.scope};
        memcpy(entry->name, name, size);
        table_put(ctx, &scopes->names, &entry->scope, key_size, entry);
    }
    return entry;
}

struct dim dim_named(struct context *ctx, const char *name, size_t size)
{
    return ctx->scopes ? look_up(ctx, name, size, RANGE_DEFAULT)->symbol : dim_symbol(ctx, name, size, RANGE_DEFAULT);
}

static const char *with_range(struct context *ctx, struct dim symbol)
{
    struct text out = {.ctx = ctx};
    dim_write(&out, symbol, DIM_RANGES);
    text_put(&out, dim_has_ranges(symbol) ? "" : ":1..");
    return text_end(&out);
}

struct dim dim_declare(struct context *ctx, const char *name, size_t size, struct range range)
{
    struct dim symbol = dim_symbol(ctx, name, size, range);
    if (!ctx->scopes)
        return symbol;
    struct scoped_name *entry = look_up(ctx, name, size, range);
    if (!dim_same(entry->symbol, symbol)) {
        if (entry->declared)
            fail(ctx, "one name has two ranges, %s and %s; give its range once, or use two names",
                 with_range(ctx, entry->symbol), with_range(ctx, symbol));
        entry->symbol = symbol;
        ctx->scopes->stale = true;
    }
    entry->declared = true;
    return symbol;
}

void dim_scope_next(struct context *ctx)
{
    if (ctx->scopes)
        ctx->scopes->current++;
}

void with_dim_scopes(struct context *ctx, void (*work)(struct context *, void *), void *argument)
{
    struct dim_scopes scopes = {0}, *outer = ctx->scopes;
    ctx->scopes = &scopes;
    bool finished = attempt(ctx, work, argument);
    if (scopes.stale && (finished || ctx->fault.kind == FAULT_INVALID)) {
        scopes.current = 0;
        finished = attempt(ctx, work, argument);
    }
    ctx->scopes = outer;
    if (!finished)
        fail_again(ctx);
}
