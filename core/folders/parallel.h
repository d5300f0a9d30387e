/* folders/parallel.h: the numbers of devices among which tensor parallelism can divide a model. */
#ifndef SHAPED_FOLDERS_PARALLEL_H
#define SHAPED_FOLDERS_PARALLEL_H

#include "folders/blueprint.h"

typedef VECTOR(int64_t) device_count_vector;

/* In order. There are none if the architecture does not say what is divided. */
device_count_vector parallel_sizes(struct context *ctx, const struct blueprint *blueprint);

/* Adds a finding for each size that `devices` does not divide. */
void parallel_check(struct context *ctx, const struct blueprint *blueprint, int64_t devices, finding_vector *findings);

#endif
