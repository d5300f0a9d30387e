/* ops/tflite/operands.c: reading inputs and options, and choosing a kernel, as many rules do. */
#include "ops/tflite/tflite.h"

enum dtype index_type(struct step *step)
{
    enum { STORED_INT32 = 2, STORED_INT64 = 4 };
    int64_t number = int_attribute(step, "index_type", 0);
    WELL_FORMED(step, number == STORED_INT32 || number == STORED_INT64, "its options must ask for int32 or int64");
    return number == STORED_INT32 ? DTYPE_INT32 : DTYPE_INT64;
}

/* ---- Inputs ---- */

struct dims integers_input(struct step *step, size_t index, int count, const char *what)
{
    struct dim held = element_count(step, tensor_argument(step, index));
    need_that(step, held, EQUAL, dim_of(count), "%s has %D entries, but needs %d", what, held, count);
    if (dim_is_static(held))
        return integers_of(step, argument(step, index), what);
    struct dim *unknown = new_dims(step->ctx, (size_t)count);
    for (int i = 0; i < count; i++)
        unknown[i] = dim_unknown();
    return (struct dims){count, unknown};
}

void need_single(struct step *step, size_t index, const char *what)
{
    const struct tensor *tensor = tensor_argument(step, index);
    need_that(step, element_count(step, tensor), EQUAL, dim_of(1), "%s must be one element, but is %T", what, tensor);
}

struct dim single_input(struct step *step, size_t index, const char *what)
{
    need_single(step, index, what);
    return integer_input(step, index, 0);
}

int axis_input(struct step *step, size_t index, int rank)
{
    return wrap_axis(step, need_static(step, single_input(step, index, "the axis"), "the axis"), rank, "the axis");
}

void join_by_place(struct step *step, enum fold_operation operation, struct value *output, const struct value *items,
                   const struct value *places)
{
    int count = places->integers ? contents_count(&places->tensor) : 0;
    if (!count || !items->integers || dtype_bits(items->tensor.dtype) < 32 || contents_count(&items->tensor) != count ||
        !all_static((struct dims){count, places->integers}))
        return;
    struct elements elements = elements_of(step->ctx, output);
    for (int at = 0; at < elements.count; at++)
        elements.integers[at] = dim_of(operation == FOLD_MUL);
    for (int at = 0; at < count; at++) {
        int64_t place = places->integers[at].value;
        if (place >= 0 && place < elements.count)
            elements.integers[place] =
                (operation == FOLD_MUL ? dim_mul : dim_add)(step->ctx, elements.integers[place], items->integers[at]);
    }
}

/* ---- Kernels ---- */

static bool takes(const struct step *step, dtype_set dtypes, int index)
{
    return index == NO_INPUT || !given(step, (size_t)index) ||
           dtypes & DTYPE_BIT(any_tensor(step, (size_t)index)->dtype);
}

void need_kernel(struct step *step, const struct kernel *kernels, int input, int weights, int bias, enum dtype output)
{
    for (const struct kernel *kernel = kernels; kernel->input; kernel++)
        if (takes(step, kernel->input, input) && takes(step, kernel->weights, weights) &&
            takes(step, kernel->bias, bias) && kernel->output & DTYPE_BIT(output))
            return;
    struct text dtypes = {.ctx = step->ctx};
    const int places[] = {input, weights, bias};
    for (size_t i = 0; i < COUNT(places); i++)
        if (places[i] != NO_INPUT && given(step, (size_t)places[i]))
            text_printf(&dtypes, "%s%s", i ? ", " : "", dtype_name(any_tensor(step, (size_t)places[i])->dtype));
    WELL_FORMED(step, false, "LiteRT has no kernel that takes %s and gives %Y", text_end(&dtypes), output);
}
