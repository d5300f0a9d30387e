/* model/entry_pairs.c: the words for entries and their clashes. */
#include "model/entry_pairs.h"

#include "base/text.h"
#include "types/map.h"
#include "types/print.h"

static const char *const role_names[] = {"input", "output", "state", "weight"};

const char *entry_label(struct context *ctx, const entry_vector *entries, size_t index)
{
    return *entries->items[index].name ? entries->items[index].name : formatted(ctx, "#%zu", index);
}

struct table index_entries(struct context *ctx, const entry_vector *entries)
{
    struct table index = {0};
    table_reserve(ctx, &index, entries->count);
    for (size_t i = entries->count; i--;)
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

static const char *entry_text(struct context *ctx, const struct entry *entry)
{
    return !entry ? NULL : entry->constant ? entry->constant : type_text(ctx, type_outline(ctx, entry->type));
}

struct finding entry_finding(struct context *ctx, enum entry_role role, const char *what, const struct entry *old,
                             const struct entry *new, const char *reason)
{
    const struct entry *either = old ? old : new;
    const char *name = either ? either->name : "";
    return (struct finding){
        .verdict = NO,
        .rule = formatted(ctx, "%s-%s", role_names[role], what),
        .path = formatted(ctx, "/%ss%s", role_names[role], pointer_step(ctx, name)),
        .reason = formatted(ctx, "%s \"%s\"%s", role_names[role], name, reason),
        .old = entry_text(ctx, old),
        .new = entry_text(ctx, new),
        .tensor = name,
    };
}

struct finding clash_finding(struct context *ctx, enum entry_role role, const char *what, const struct entry *old,
                             const struct entry *new, const struct why *why)
{
    const char *reason = formatted(ctx, "%s %s", why->place ? "," : ":", why_reason(ctx, why));
    return entry_finding(ctx, role, what, old, new, reason);
}
