/* ops/classical/experimental.c: operators of the default domain that only ONNX Runtime still knows. Those that came
 * back under the same name, and DynamicSlice, have rows beside their kin in ops/onnx. */
#include "ops/classical/classical.h"

/* The borders are left, top, right and bottom. A `scale` is the height and width to keep, from the top left border. */
static void crop(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dims border = sizes_of(step, attribute(step, "border"), "border");
    struct dims kept = list_attribute(step, "scale");
    need_entries(step, border, 4, "border");
    if (kept.count == 1)
        need_entries(step, kept, 2, "scale");
    struct dim sizes[2];
    for (int i = 0; i < 2; i++) {
        struct dim size = input->shape[2 + i], before = border.items[1 - i], after = border.items[3 - i];
        struct dim borders = dim_add(step->ctx, before, after);
        need_that(step, size, AT_LEAST, borders, "%N has size %D at axis %d, but its borders take %D", input, size,
                  2 + i, borders);
        sizes[i] = kept.count ? size_from(step, kept.items[i], 0, "scale") : dim_sub(step->ctx, size, borders);
        need_that(step, size, AT_LEAST, dim_add(step->ctx, before, sizes[i]),
                  "%N has size %D at axis %d, but scale keeps %D after a border of %D", input, size, 2 + i, sizes[i],
                  before);
    }
    result_shaped(step, extended(step, input, 2, (struct dims){2, sizes}));
    NEEDED_LATER(step, kept.count == 2 || !has_attribute(step, "scale"), "scale has %d entries, not 2", kept.count);
}

/* Axes past the fourth are dropped. */
static void scale_image(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    struct dim channels = dim_of(entry_count(step, "bias"));
    need_that(step, input->shape[1], EQUAL, channels, "%N has %D channels, but attribute bias has %D entries", input,
              input->shape[1], channels);
    result_shaped(step, (struct dims){4, input->shape});
}

#define UNARY "X:T -> Y:T", "T: floats"

/* clang-format off */
const struct schema_row classical_experimental[] = {
    {"Affine@..9", UNARY, "alpha:float beta:float", same_shape},
    {"Crop@..9", "input:T(4) -> output:T", "T: floats", "border:ints! scale:ints", crop},
    {"ImageScaler@..9", "input:T(4..) -> output:T", "T: floats", "bias:floats! scale:float", scale_image},
    {"ParametricSoftplus@..9", UNARY, "alpha:float! beta:float!", same_shape},
    {"Scale@..9", UNARY, "scale:float", same_shape},
    {"ScaledTanh@..9", UNARY, "alpha:float! beta:float!", same_shape},
    {0},
};
/* clang-format on */
