/* model/entry_pairs.c: the words for entries and their clashes. */
#include "model/entry_pairs.h"

#include "types/map.h"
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

static const struct type *outline_tensor(struct context *ctx, const struct type *leaf, void *unused)
{
    (void)unused;
    if (leaf->kind != KIND_TENSOR)
        return leaf;
    const struct tensor *tensor = &leaf->tensor;
    struct dim shape[MAX_RANK];
    for (int i = 0; i < tensor->rank; i++)
        shape[i] = dim_has_fresh(tensor->shape[i]) ? dim_unknown() : tensor->shape[i];
    return type_tensor(ctx, &(struct tensor){.dtype = tensor->dtype, .rank = tensor->rank, .shape = shape});
}

const struct type *type_outline(struct context *ctx, const struct type *type)
{
    return type_map(ctx, type, HAS_SHAPES, outline_tensor, NULL);
}

struct breakage entry_break(struct context *ctx, enum entry_role role, const char *what, const struct entry *old,
                            const struct entry *new, const char *reason)
{
    const struct entry *either = old ? old : new;
    const char *name = either ? either->name : "";
    return (struct breakage){
        .rule = formatted(ctx, "%s-%s", role_names[role], what),
        .path = formatted(ctx, "/%ss%s", role_names[role], pointer_step(ctx, name)),
        .reason = formatted(ctx, "%s \"%s\"%s", role_names[role], name, reason),
        .old = old ? type_text(ctx, type_outline(ctx, old->type)) : NULL,
        .new = new ? type_text(ctx, type_outline(ctx, new->type)) : NULL,
        .tensor = name,
    };
}

struct breakage clash_break(struct context *ctx, enum entry_role role, const char *what, const struct entry *old,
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
        [CLASH_TYPE] = "type",     [CLASH_OPTIONAL] = "optional", [CLASH_DTYPE] = "dtype",
        [CLASH_RANK] = "rank",     [CLASH_SIZE] = "size",         [CLASH_RANGE] = "range",
        [CLASH_TIE] = "tie",       [CLASH_SHAPES] = "shapes",     [CLASH_CONDITION] = "condition",
        [CLASH_DEVICE] = "device", [CLASH_STRIDES] = "strides",
    };
    return rules[kind];
}
