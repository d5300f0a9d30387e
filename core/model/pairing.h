/* model/pairing.h: which entry of one interface a caller would find in place of each of another's. */
#ifndef SHAPED_MODEL_PAIRING_H
#define SHAPED_MODEL_PAIRING_H

#include "model/entry_pairs.h"

/* Every entry has a name here, and every one of a .pt2 has a key. */
struct entry_pair {
    const struct entry *promised, *kept;
    bool renamed; /* they share only their position, and callers use the name */
};

struct pairing {
    VECTOR(struct entry_pair) pairs;
    entry_list removed, added;
};

/* Entries pair by name. But a .pt2's outputs are named after the last operation, which no caller sees: they pair by
 * key with another .pt2's, and with those of other formats by key, then name, then position. */
struct pairing pair_entries(struct context *ctx, enum entry_role role, const struct interface *promise,
                            const struct interface *keeper);

#endif
