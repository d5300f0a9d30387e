/* call/entry_pairs.c: the words for entries and their clashes. */
#include "call/entry_pairs.h"

#include "types/print.h"

static const char *const role_names[] = {"input", "output", "state", "weight"};

entry_vector distinct_entries(struct context *ctx, const entry_vector *entries)
{
    entry_vector distinct = {0};
    struct table seen = {0};
    for (size_t i = 0; i < entries->count; i++) {
        struct entry entry = entries->items[i];
        entry.name = *entry.name ? entry.name : formatted(ctx, "#%zu", i);
        if (!table_put_name(ctx, &seen, entry.name, entry.name))
            PUSH(ctx, &distinct, entry);
    }
    return distinct;
}

struct table index_entries(struct context *ctx, const entry_vector *entries, const entry_vector *more)
{
    struct table index = {0};
    table_reserve(ctx, &index, entries->count);
    for (size_t i = 0; more && i < more->count; i++)
        table_put_name(ctx, &index, more->items[i].name, &more->items[i]);
    for (size_t i = 0; i < entries->count; i++)
        table_put_name(ctx, &index, entries->items[i].name, &entries->items[i]);
    return index;
}

bool entry_is_optional(const struct entry *entry)
{
    const struct type *type = entry->type;
    for (size_t i = 0; type->kind == KIND_UNION && i < type->count; i++)
        if (type->parts[i]->kind == KIND_NONE)
            return true;
    return type->kind == KIND_OPTIONAL || type->kind == KIND_NONE;
}

struct breakage entry_break(struct context *ctx, enum role role, const char *what, const struct entry *old,
                            const struct entry *new, const char *reason)
{
    const struct entry *either = old ? old : new;
    const char *name = either ? either->name : "";
    return (struct breakage){
        .rule = formatted(ctx, "%s-%s", role_names[role], what),
        .path = formatted(ctx, "/%ss%s", role_names[role], pointer_step(ctx, name)),
        .reason = formatted(ctx, "%s \"%s\"%s", role_names[role], name, reason),
        .old = old ? type_text(ctx, old->type) : NULL,
        .new = new ? type_text(ctx, new->type) : NULL,
        .tensor = name,
    };
}

struct breakage clash_break(struct context *ctx, enum role role, const char *what, const struct entry *old,
                            const struct entry *new, const struct why *why)
{
    const char *reason = formatted(ctx, "%s %s", why->place ? "," : ":", why_reason(ctx, why));
    return entry_break(ctx, role, what, old, new, reason);
}

const char *clash_example(const struct fitting *fitting, const struct clash *clash)
{
    if (clash->frequency > AT_SOME_SIZES || clash->kind == CLASH_OPTIONAL || clash->kind == CLASH_DEVICE ||
        clash->kind == CLASH_STRIDES)
        return NULL;
    const char *own = fitting_example(fitting, clash, clash->pair);
    if (clash->other_pair == clash->pair)
        return own;
    return formatted(fitting->ctx, "%s=%s %s=%s", fitting->pairs.items[clash->other_pair].actual->name,
                     fitting_example(fitting, clash, clash->other_pair), fitting->pairs.items[clash->pair].actual->name,
                     own);
}

const char *clash_rule(enum clash_kind kind)
{
    static const char *const rules[CLASH_KIND_COUNT] = {
        [CLASH_TYPE] = "type",     [CLASH_OPTIONAL] = "optional", [CLASH_DTYPE] = "dtype", [CLASH_RANK] = "rank",
        [CLASH_SIZE] = "size",     [CLASH_RANGE] = "range",       [CLASH_TIE] = "tie",     [CLASH_SHAPES] = "shapes",
        [CLASH_DEVICE] = "device", [CLASH_STRIDES] = "strides",
    };
    return rules[kind];
}

bool format_lacks_ranges(const struct interface *interface)
{
    return interface->format && !strcmp(interface->format, "onnx");
}
