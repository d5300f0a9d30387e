/* model/shards.h: weights that an index spreads over several files. */
#ifndef SHAPED_MODEL_SHARDS_H
#define SHAPED_MODEL_SHARDS_H

#include "base/tree.h"
#include "formats/interface.h"

/* All zero is an empty one. */
struct shard_index {
    VECTOR(struct promise) promises;
    VECTOR(struct shard *) shards; /* in the order of first mention */
    struct table by_name;
};

/* Notes a member of the index's `weight_map`. */
void shard_index_add(struct context *ctx, struct shard_index *index, const struct tree *member);

/* Fails unless each tensor is in the shard that the index names. */
struct interface shards_read(struct context *ctx, struct store *store, struct shard_index *index, const char *folder);

#endif
