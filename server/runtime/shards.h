/* server/runtime/shards.h: a checkpoint that is split into files, with an index that says which holds each tensor. */
#ifndef SHAPED_SERVER_RUNTIME_SHARDS_H
#define SHAPED_SERVER_RUNTIME_SHARDS_H

#include "base/json.h"
#include "formats/interface.h"

static inline bool is_shard_index(const json_t *json)
{
    return json_object_get(json, "weight_map");
}

/* Every tensor of the shards that the index names, which lie in `folder`. Fails if a shard or a tensor that it
 * promises is missing, and if it names a path outside the folder. */
struct interface shards_read(struct context *ctx, const json_t *index, const char *folder);

#endif
