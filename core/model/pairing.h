/* model/pairing.h: which entry of one interface a caller would find in place of each of another's. */
#ifndef SHAPED_MODEL_PAIRING_H
#define SHAPED_MODEL_PAIRING_H

#include "model/entry_pairs.h"

/* The entries of one role in one interface. Each has a name. */
struct entry_side {
    const struct entry *items;
    size_t count;
    size_t placed; /* how many of them, from the first, have a position; the rest are overridable inputs */
    bool keyed;    /* callers go by position or key, as in a .pt2 */
};

struct entry_pair {
    const struct entry *promised, *kept;
    const char *promised_key, *kept_key; /* NULL unless both sides are keyed */
    bool renamed;                        /* they share only their position, and callers use the name */
};

struct pairing {
    VECTOR(struct entry_pair) pairs;
    entry_list removed, added;
};

/* Entries pair by name, and what is left of two keyed sides by key. But a .pt2's outputs are named after the last
 * operation, which no caller sees: they pair by key with another .pt2's, and with those of other formats by key, then
 * name, then position. */
struct pairing pair_entries(struct context *ctx, enum entry_role role, struct entry_side promised,
                            struct entry_side kept);

#endif
