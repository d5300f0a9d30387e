/* model/stated_shapes.h: the shapes that a model names for its inputs: enumerated ones, and defaults.
 *
 * The lists of several inputs go together: a variant is the shape at one index of each. */
#ifndef SHAPED_MODEL_STATED_SHAPES_H
#define SHAPED_MODEL_STATED_SHAPES_H

#include "model/behaviour.h"

/* 0 if no input has enumerated shapes. */
size_t variant_count(const struct opening *opening);

/* A variant's shape for an input that has a list. */
struct shape variant_shape(const struct entry *input, size_t variant);

/* The call with a variant's shapes, which leaves all else open. */
struct model_call variant_call(struct context *ctx, const struct opening *opening, size_t variant);

/* Whether a variant has the sizes that a call has fixed. */
bool variant_agrees(struct context *ctx, const struct opening *opening, size_t variant, const struct model_call *call);

/* Adds a finding if a variant that agrees with the call does not run. */
void check_variants(struct context *ctx, struct model *model, const struct model_call *call, finding_vector *findings);

/* Adds a finding with this verdict if the model does not run at its default shapes, for which it is loaded. */
void check_default_shapes(struct context *ctx, struct model *model, enum truth verdict, finding_vector *findings);

#endif
