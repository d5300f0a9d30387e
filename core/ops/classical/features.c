/* ops/classical/features.c: operators that pick, join and rescale the features of samples. */
#include "ops/classical/classical.h"

/* The indices are flattened, and a vector gives a matrix of one row. */
static void extract(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *indices = tensor_argument(step, 1);
    struct dim count = element_count(step, indices), width = last_size(input);
    need_that(step, count, AT_LEAST, dim_of(1), "%N is %T, but must hold at least one index", indices, indices);
    need_that(step, width, AT_LEAST, dim_of(1), "%N is %T, so every index is out of range", input, input);
    need_indices_below(step, 1, width);
    struct dims shape = input->rank == 1 ? DIMS(dim_of(1), count) : extended(step, input, input->rank - 1, DIMS(count));
    move_positions(step, result_shaped(step, shape), argument(step, 0), MOVE_PICKS);
}

/* Each input is cut or padded to the width that is stated for it, so its own does not matter. */
static void vectorize(struct step *step)
{
    int64_t count = need_at_least(step, "inputdimensions", 1);
    EXPECT(step, (size_t)count == step->count, "attribute inputdimensions has %l entries, but there are %zu inputs",
           count, step->count);
    struct stored_cursor *widths = entries_of(step, "inputdimensions");
    struct dim samples = samples_of(step, 0).count, total = dim_of(0);
    for (size_t i = 0; i < step->count; i++) {
        struct dim own = samples_of(step, i).count;
        samples = need_equal(step, samples, own, "%A has %D samples, but %A has %D", 0, samples, (int)i, own);
        if (total.value)
            need_that(step, samples, AT_LEAST, dim_of(1), "%A has no samples, on which the runtime aborts", (int)i);
        total = dim_add(step->ctx, total, size_from(step, dim_of(stored_next(widths).integer), 0, "inputdimensions"));
    }
    result_shaped(step, DIMS(samples, total));
}

/* A list that is not as long as a sample is no fault: its first value then serves for all. */
static void impute(struct step *step)
{
    static const char floats[] = "imputed_value_floats", integers[] = "imputed_value_int64s";
    const struct tensor *input = tensor_argument(step, 0);
    const char *filled = need_one_filled(step, floats, integers);
    const char *needed = dtype_category(input->dtype) == CATEGORY_FLOAT ? floats : integers;
    EXPECT(step, filled == needed, "%N is %Y, which needs attribute %s, but it has %s", input, input->dtype, needed,
           filled);
    same_shape(step);
}

static void scale(struct step *step)
{
    need_at_least(step, "scale", 1);
    int64_t count = need_as_many(step, "offset", "scale");
    struct dim features = samples_of(step, 0).features;
    if (count > 1)
        need_that(step, features, EQUAL, dim_of(count), "%A has %D features, but scale and offset are for %l", 0,
                  features, count);
    same_shape(step);
}

/* clang-format off */
const struct schema_row classical_features[] = {
    {"ArrayFeatureExtractor", "X:T(1..) Y:int64 -> Z:T", NUMERIC " string", "", extract},
    {"Binarizer", "X:T -> Y:T", NUMERIC, "threshold:float", same_shape},
    {"FeatureVectorizer", "X:T(1..)+ -> Y:float32", NUMERIC, "inputdimensions:ints!", vectorize},
    {"Imputer", "X:T(1..) -> Y:T", NUMERIC,
     "imputed_value_floats:floats imputed_value_int64s:ints replaced_value_float:float replaced_value_int64:int", impute},
    {"Normalizer", "X:T(1..2) -> Y:float32", NUMERIC, "norm:MAX|L1|L2", same_shape},
    {"Scaler", "X:T(1..) -> Y:float32", NUMERIC, "scale:floats! offset:floats!", scale},
    {0},
};
/* clang-format on */
