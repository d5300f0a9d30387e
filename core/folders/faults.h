/* folders/faults.h: the findings for weights that are missing or of another shape, with the keys that explain them. */
#ifndef SHAPED_FOLDERS_FAULTS_H
#define SHAPED_FOLDERS_FAULTS_H

#include "folders/design.h"
#include "folders/loading.h"

/* A design's blueprint, with a file's tensors in their places. */
struct loaded_design {
    const struct design *design;
    struct blueprint *blueprint;
    struct loading loading;
};

/* Sizes that differ. Names that a template leaves open are first solved for, and filled into the blueprint.
 * (faults_sizes.c) */
void report_sizes(struct context *ctx, const struct loaded_design *model, finding_vector *findings);

/* Weights that get no tensor, and tensors that get no place. (faults_names.c) */
void report_names(struct context *ctx, const struct loaded_design *model, finding_vector *findings);

/* "has 32064 rows" for the first axis of a matrix, "has 3 dimensions" if `axis` is -1. (faults_sizes.c) */
const char *size_phrase(struct context *ctx, struct shape shape, int axis);

#endif
