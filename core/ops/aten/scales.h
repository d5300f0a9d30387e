/* ops/aten/scales.h: the factors and scales of float8 and float4 products, plain or grouped. */
#ifndef SHAPED_OPS_ATEN_SCALES_H
#define SHAPED_OPS_ATEN_SCALES_H

#include "ops/aten/call.h"

/* How many elements share a scale. These are the numbers of torch.nn.functional.ScalingType. */
enum recipe { BY_TENSOR, BY_ROW, BY_16, BY_32, BY_128, BY_128_SQUARE, RECIPE_COUNT };

/* Needs the first two arguments to be float8 or packed float4. Returns how many numbers lie along the last axis of the
 * first. */
struct dim scaled_depth(struct step *step);

/* Needs the rows of the first argument to be packed, and the columns of the second, as a GPU reads them. */
void need_rows_and_columns(struct step *step);

/* How many scales `rows` of `depth` numbers have with one for each `block`, once they are padded to whole tiles. */
struct dim tiled_scale_count(struct step *step, struct dim rows, struct dim depth, int64_t block);

/* The first entry of the list of recipes at `index`. It follows a list with as many scales. */
enum recipe recipe_argument(struct step *step, size_t index);

/* Cannot tell unless the list of swizzles at `index` asks for the tiles that tiled_scale_count() counts. */
void need_tiled_swizzle(struct step *step, size_t index);

/* Cannot tell unless the list at `index` contracts the usual axes. */
void need_usual_contraction(struct step *step, size_t index);

/* What the second versions of the schemas have after the factors. */
#define SCALES_AND_RECIPES                                                                                             \
    "Tensor[] scale_a, int[] recipe_a, int[] swizzle_a, Tensor[] scale_b, int[] recipe_b, int[] swizzle_b, "

#endif
