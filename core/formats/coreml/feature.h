/* formats/coreml/feature.h: the inputs, outputs and states that a Core ML model describes. */
#ifndef SHAPED_FORMATS_COREML_FEATURE_H
#define SHAPED_FORMATS_COREML_FEATURE_H

#include "formats/interface.h"
#include "formats/wire/protobuf.h"

/* A FeatureDescription. With enumerated shapes, the type has each axis's least and greatest size. An image is a tensor
 * of channels, height and width. */
struct entry coreml_read_feature(struct context *ctx, struct proto feature);

#endif
