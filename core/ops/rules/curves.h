/* ops/rules/curves.h: tensors that rise with one tensor of positions, element by element.
 *
 * Relative positions are put in buckets by `where(n < 8, n, min(8 + long(log(n/8)*c), 15))`. Bounds alone do not show
 * that no bucket is negative, since they lose that the logarithm is chosen only where `n` is large. */
#ifndef SHAPED_OPS_RULES_CURVES_H
#define SHAPED_OPS_RULES_CURVES_H

#include "ops/rules/contents.h"

/* The curve of a pointwise result, or NULL. FOLD_NONE stands for the logarithm, and FOLD_DIV does not round floats. */
const struct curve *curve_after(struct step *step, enum fold_operation operation, const struct value *const *operands,
                                const struct tensor *result);

/* Bounds on the result of `where`, if its condition compares positions with a number; or NULL. */
const struct positions *curves_chosen(struct step *step, const struct value *const *operands);

#endif
