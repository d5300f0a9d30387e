/* formats/coreml/feature.h: the inputs, outputs and states that a Core ML model describes. */
#ifndef SHAPED_FORMATS_COREML_FEATURE_H
#define SHAPED_FORMATS_COREML_FEATURE_H

#include "formats/interface.h"
#include "formats/wire/protobuf.h"

/* A FeatureDescription. With enumerated shapes, the type has each axis's least and greatest size. An image is a tensor
 * of channels, height and width. `version` is the specification's. What Core ML would refuse is added to `flaws`. */
struct entry coreml_read_feature(struct context *ctx, struct proto feature, int64_t version, name_vector *flaws);

/* Its type, less any optional, at its default shape. */
const struct type *coreml_default_type(struct context *ctx, const struct entry *entry);

#endif
