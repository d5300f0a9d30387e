/* model/guards.c: the conditions that a framework checks before a run. They stay text until sizes are put in. */
#include "model/behaviour.h"

#include "base/text.h"
#include "parse/parse.h"
#include "tensor/sum.h"

#include <ctype.h>
#include <stdlib.h>

/* The length of the name or number that starts the text, or 0. */
static size_t word_length(const char *text)
{
    size_t size = 0;
    while (isalnum((unsigned char)text[size]) || text[size] == '_' || text[size] == '.')
        size++;
    return size;
}

const char *guard_renamed(struct context *ctx, const char *guard, dim_lookup *lookup, void *state)
{
    struct text out = {.ctx = ctx};
    for (size_t size; *guard; guard += size) {
        size = word_length(guard);
        bool is_name = size && size <= MAX_NAME && dim_name_is_plain(guard, size);
        struct dim name = is_name ? dim_symbol(ctx, guard, size, RANGE_DEFAULT) : dim_of(0);
        struct dim put = is_name ? lookup(ctx, name, state) : name;
        size += !size;
        if (dim_same(put, name))
            text_add(&out, guard, size);
        else
            text_printf(&out, dim_is_symbol(put) || (dim_is_static(put) && put.value >= 0) ? "%s" : "(%s)",
                        dim_text(ctx, put));
    }
    return text_end(&out);
}

bool guard_is_minor(const char *guard)
{
    for (size_t size; *guard; guard += size + !size)
        if ((size = word_length(guard)) && isdigit((unsigned char)*guard) && strtod(guard, NULL) >= INT32_MAX)
            return true;
    return false;
}

struct parsing {
    const char *text;
    dim_lookup *lookup;
    void *state;
    struct condition condition;
    enum truth holds;
};

static void parse_guard(struct context *ctx, void *argument)
{
    struct parsing *guard = argument;
    struct condition simplified = guard->condition = parse_condition(ctx, guard->text, guard->lookup, guard->state);
    guard->holds = condition_is_vague(&simplified) ? UNKNOWN : condition_simplify(ctx, &simplified);
    if (guard->holds == UNKNOWN)
        guard->condition = simplified;
}

name_vector guards_at(struct context *ctx, const name_vector *guards, dim_lookup *lookup, void *state,
                      requirement_vector *conditions, finding_vector *findings)
{
    name_vector left = {0};
    for (size_t i = 0; i < guards->count; i++) {
        struct parsing guard = {guards->items[i], lookup, state};
        spend(ctx, (int64_t)strlen(guard.text));
        if (!attempt(ctx, parse_guard, &guard)) {
            if (ctx->fault.kind != FAULT_INVALID && !fault_is_algebraic(&ctx->fault))
                fail_again(ctx);
            PUSH(ctx, findings,
                 {UNKNOWN, "guard-unreadable", .path = "/guards", .node = GUARDS_NODE,
                  .reason = formatted(ctx, "the export checks %.200s, which cannot be worked out", guard.text)});
        } else if (guard.holds == UNKNOWN && (condition_is_vague(&guard.condition) || guard_is_minor(guard.text))) {
            PUSH(ctx, &left, guard_renamed(ctx, guard.text, lookup, state));
        } else if (guard.holds == UNKNOWN) {
            PUSH(ctx, conditions, {guard.condition, GUARDS_NODE});
        } else if (guard.holds == NO) {
            PUSH(ctx, findings,
                 {NO, "guard-false", .path = "/guards", .node = GUARDS_NODE,
                  .reason = formatted(ctx, "the export needs %s", guard.text)});
        }
    }
    return left;
}
