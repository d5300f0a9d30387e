/* model/pairing.c: pairing by name or key, then what is left by position. */
#include "model/pairing.h"

#include "base/text.h"

struct partners {
    struct context *ctx;
    struct entry_side promised, kept;
    const struct entry **of; /* each promised entry's */
    bool *taken;             /* for each kept entry */
};

static const char *label_of(struct context *ctx, struct entry_side side, size_t index, bool by_key)
{
    if (!by_key || !side.keyed)
        return side.items[index].name;
    return side.items[index].key ? side.items[index].key : formatted(ctx, "%zu", index);
}

static void pair_by_label(struct partners *partners, bool by_key)
{
    struct context *ctx = partners->ctx;
    struct table index = {0};
    for (size_t i = partners->kept.count; i--;)
        if (!partners->taken[i])
            table_put_name(ctx, &index, label_of(ctx, partners->kept, i, by_key), &partners->kept.items[i]);
    for (size_t i = 0; i < partners->promised.count; i++) {
        const struct entry *kept = table_get_name(ctx, &index, label_of(ctx, partners->promised, i, by_key));
        if (!kept || partners->of[i])
            continue;
        partners->of[i] = kept;
        partners->taken[kept - partners->kept.items] = true;
    }
}

struct pairing pair_entries(struct context *ctx, enum entry_role role, struct entry_side promised,
                            struct entry_side kept)
{
    struct partners partners = {ctx, promised, kept, NEW(ctx, const struct entry *, promised.count),
                                NEW(ctx, bool, kept.count)};
    bool both_keyed = promised.keyed && kept.keyed, unnamed = role == ENTRY_OUTPUT && (promised.keyed || kept.keyed);
    if (unnamed)
        pair_by_label(&partners, true);
    if (!unnamed || !both_keyed)
        pair_by_label(&partners, false);
    if (!unnamed && both_keyed)
        pair_by_label(&partners, true);

    struct pairing pairing = {0};
    for (size_t i = 0; i < promised.count; i++) {
        struct entry_pair pair = {&promised.items[i], partners.of[i]};
        if (!pair.kept && i < promised.placed && i < kept.placed && !partners.taken[i] &&
            (promised.placed == kept.placed || (unnamed && !both_keyed))) {
            pair = (struct entry_pair){pair.promised, &kept.items[i], .renamed = !unnamed};
            partners.taken[i] = true;
        }
        if (pair.kept && both_keyed) {
            pair.promised_key = label_of(ctx, promised, i, true);
            pair.kept_key = label_of(ctx, kept, (size_t)(pair.kept - kept.items), true);
        }
        if (pair.kept)
            PUSH(ctx, &pairing.pairs, pair);
        else
            PUSH(ctx, &pairing.removed, pair.promised);
    }
    for (size_t i = 0; i < kept.count; i++)
        if (!partners.taken[i])
            PUSH(ctx, &pairing.added, &kept.items[i]);
    return pairing;
}
