/* folders/conversion.h: the shapes that come of stacking, joining, cutting and transposing tensors as they load. */
#ifndef SHAPED_FOLDERS_CONVERSION_H
#define SHAPED_FOLDERS_CONVERSION_H

#include "folders/blueprint.h"

/* The tensors that one conversion gathers for one weight, by the source that each matched. */
struct gathering {
    const struct weight_conversion *conversion;
    struct wanted_weight *weight;
    entry_list *sources;
};

/* A tensor that is made of stored ones. */
struct made_tensor {
    struct shape shape;
    const struct entry *first; /* of the tensors in it */
    size_t count;
};

typedef VECTOR(struct made_tensor) made_vector;

/* Adds a piece for each of the conversion's targets that gets one. Returns NULL, or why the tensors do not fit. */
const char *convert_shapes(struct context *ctx, const struct gathering *gathering, made_vector *pieces);

#endif
