/* api/json/sharding_json.h: a tensor's `sharding` in JSON, and holding it against a request's mesh. */
#ifndef SHAPED_API_JSON_SHARDING_JSON_H
#define SHAPED_API_JSON_SHARDING_JSON_H

#include "api/request.h"
#include "tensor/sharding.h"

void put_sharding(struct text *out, const struct sharding *sharding);

/* NULL if it says nothing. */
const struct sharding *read_sharding(struct request *request, struct field field, int rank);

/* Answers with what one device holds, or with why the tensor does not divide over the mesh. */
enum truth put_shard(struct request *request, struct field mesh, const struct tensor *tensor);

#endif
