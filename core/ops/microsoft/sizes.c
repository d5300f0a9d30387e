/* ops/microsoft/sizes.c: what the kernels of many families ask of their inputs. */
#include "ops/microsoft/microsoft.h"

struct dims with_last(struct step *step, const struct tensor *tensor, struct dim size)
{
    return extended(step, tensor, tensor->rank - 1, DIMS(size));
}

const struct tensor *stand_in(struct step *step, size_t index, struct tensor tensor)
{
    const struct value **arguments = scratch_copy(step->ctx, step->arguments, step->count * sizeof *arguments);
    arguments[index] = value_tensor(step->ctx, tensor);
    step->arguments = arguments;
    return any_tensor(step, index);
}

void need_either_size(struct step *step, const struct tensor *tensor, int axis, struct dim size, struct dim other)
{
    struct dim found = tensor->shape[axis];
    need(step, (struct condition){2, {{found, EQUAL, size}, {found, EQUAL, other}}},
         "%N has size %D at axis %d, but must have %D or %D", tensor, found, axis, size, other);
}

void need_count(struct step *step, size_t index, struct dim count)
{
    const struct tensor *tensor = optional_tensor_argument(step, index);
    if (tensor)
        need_that(step, element_count(step, tensor), EQUAL, count, "%N is %T, but must hold %D elements", tensor,
                  tensor, count);
}

void need_none_empty(struct step *step)
{
    for (size_t i = 0; i < step->count; i++)
        need_given(step, i, true, "if the node lists it at all");
}

void need_indices_below(struct step *step, size_t index, struct dim count)
{
    need_elements_within(step, index, dim_of(0), dim_sub(step->ctx, count, dim_of(1)));
}

int64_t bounded_attribute(struct step *step, const char *name, int64_t fallback, int64_t least, int64_t most)
{
    int64_t number = int_attribute(step, name, fallback);
    EXPECT(step, number >= least, "attribute %s is %l, but must be at least %l", name, number, least);
    EXPECT(step, number <= most, "attribute %s is %l, but must be at most %l", name, number, most);
    return number;
}
