/* ops/coreml/creation.c: operators that make a tensor from sizes. */
#include "ops/coreml/coreml.h"

static void shape(struct step *step)
{
    result_sizes(step, DTYPE_INT32, shape_of(tensor_argument(step, 0)));
}

/* An input that gives the result its dtype; a float32 zero if it is left out. */
static const struct value *element_input(const struct step *step, size_t index)
{

    return given(step, index) ? argument(step, index) : &float_zero;
}

static void fill(struct step *step)
{
    result_filled(step, element_input(step, 1), sizes_of(step, argument(step, 0), "shape"));
}

static void fill_like(struct step *step)
{
    result_filled(step, element_input(step, 1), shape_of(tensor_argument(step, 0)));
}

static void one_hot(struct step *step)
{
    const struct tensor *indices = tensor_argument(step, 0);
    need_rank(step, indices, 0, MAX_RANK - 1);
    int axis = axis_attribute(step, -1, indices->rank + 1);
    struct tensor hot = with_new_axis(step, indices, axis, size_input(step, 1, 0));
    result_typed(step, given(step, 2) ? any_tensor(step, 2)->dtype : DTYPE_INT32, shape_of(&hot));
}

static void random_tensor(struct step *step)
{
    result_typed(step, element_input(step, 1)->tensor.dtype, sizes_of(step, argument(step, 0), "shape"));
}

static void random_categorical(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0);
    result(step, with_size(step, input, input->rank - 1, positive_attribute(step, "size", 1)));
}

#define PLAIN NUMBERS " bool"

/* clang-format off */
const struct schema_row coreml_creation[] = {
    {"shape@5", "x:T -> y:int32", "T: " PLAIN, "", shape},
    {"fill@5", "shape:int32(1) value:T(one)? -> y:T", "T: " PLAIN, "", fill},
    {"fill_like@6", "ref_tensor:U value:T(one)? -> y:T", "T: " PLAIN " U: " PLAIN, "", fill_like},
    {"range_1d@5", "start:T(one) end:T(one) step:T(one) -> y:T", "T: " NUMBERS, "", result_range},
    {"one_hot@5", "indices:int32 one_hot_vector_size:int32(one) on_value:T(one)? off_value:T(one)? -> y:T", "T: " PLAIN,
     "axis:int", one_hot},
    {"random_bernoulli@5", "shape:int32(1) prob:T(one)? -> y:T", "T: " FLOATS, "seed:int", random_tensor},
    {"random_normal@5", "shape:int32(1) mean:T(one)? stddev:T(one)? -> y:T", "T: " FLOATS, "seed:int", random_tensor},
    {"random_uniform@5", "shape:int32(1) low:T(one)? high:T(one)? -> y:T", "T: " FLOATS, "seed:int", random_tensor},
    {"random_categorical@5", "x:T(1..) -> y:T", "T: " FLOATS, "mode:logits|probs size:int seed:int",
     random_categorical},
    {0},
};
/* clang-format on */
