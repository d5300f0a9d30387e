/* model/pairing.c: pairing by name or key, then what is left by position. */
#include "model/pairing.h"

struct partners {
    struct context *ctx;
    entry_vector promised, kept;
    const struct entry **of; /* each promised entry's */
    bool *taken;             /* for each kept entry */
};

static entry_vector entries_of(struct context *ctx, const struct interface *interface, enum entry_role role)
{
    const entry_vector *lists[] = {&interface->inputs, &interface->outputs, &interface->states};
    if (!format_is(interface, "pt2"))
        return distinct_entries(ctx, lists[role]);
    entry_vector entries = {0};
    for (size_t i = 0; i < lists[role]->count; i++) {
        struct entry entry = lists[role]->items[i];
        entry.name = *entry.name ? entry.name : formatted(ctx, "#%zu", i);
        entry.key = entry.key ? entry.key : formatted(ctx, "%zu", i);
        PUSH(ctx, &entries, entry);
    }
    return entries;
}

static const char *label_of(const struct entry *entry, bool by_key)
{
    return by_key && entry->key ? entry->key : entry->name;
}

static void pair_by_label(struct partners *partners, bool by_key)
{
    struct context *ctx = partners->ctx;
    struct table index = {0};
    for (size_t i = partners->kept.count; i--;)
        if (!partners->taken[i])
            table_put_name(ctx, &index, label_of(&partners->kept.items[i], by_key), &partners->kept.items[i]);
    for (size_t i = 0; i < partners->promised.count; i++) {
        const struct entry *kept = table_get_name(ctx, &index, label_of(&partners->promised.items[i], by_key));
        if (!kept || partners->of[i])
            continue;
        partners->of[i] = kept;
        partners->taken[kept - partners->kept.items] = true;
    }
}

struct pairing pair_entries(struct context *ctx, enum entry_role role, const struct interface *promise,
                            const struct interface *keeper)
{
    struct partners partners = {ctx, entries_of(ctx, promise, role), entries_of(ctx, keeper, role)};
    const entry_vector *promised = &partners.promised, *kept = &partners.kept;
    partners.of = NEW(ctx, const struct entry *, promised->count);
    partners.taken = NEW(ctx, bool, kept->count);
    int keyed_sides = role == ENTRY_OUTPUT ? format_is(promise, "pt2") + format_is(keeper, "pt2") : 0;
    if (keyed_sides > 0)
        pair_by_label(&partners, true);
    if (keyed_sides < 2)
        pair_by_label(&partners, false);

    struct pairing pairing = {0};
    struct table overridable = index_entries(ctx, &keeper->overridable, NULL);
    for (size_t i = 0; i < promised->count; i++) {
        struct entry_pair pair = {&promised->items[i], partners.of[i]};
        if (!pair.kept && role == ENTRY_INPUT)
            pair.kept = table_get_name(ctx, &overridable, pair.promised->name);
        if (!pair.kept && i < kept->count && !partners.taken[i] &&
            (promised->count == kept->count || keyed_sides == 1)) {
            pair = (struct entry_pair){pair.promised, &kept->items[i], .renamed = !keyed_sides};
            partners.taken[i] = true;
        }
        if (pair.kept)
            PUSH(ctx, &pairing.pairs, pair);
        else
            PUSH(ctx, &pairing.removed, pair.promised);
    }
    for (size_t i = 0; i < kept->count; i++)
        if (!partners.taken[i])
            PUSH(ctx, &pairing.added, &kept->items[i]);
    return pairing;
}
