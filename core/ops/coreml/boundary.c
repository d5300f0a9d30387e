/* ops/coreml/boundary.c: what Core ML does between a caller's features and a function's tensors, and what is known of a
 * model that is no program. */
#include "ops/coreml/coreml.h"

#include "tensor/layout.h"

static const struct type *type_argument(const struct step *step, size_t index)
{
    return argument(step, index)->type;
}

/* ---- Inputs ---- */

static const struct value *passed_or_default(struct step *step)
{
    const struct value *passed = argument(step, 0);
    if (passed->kind != VALUE_OPTIONAL)
        return passed;
    if (passed->present == YES)
        return passed->element;
    if (passed->present == UNKNOWN || !given(step, 2))
        cannot_tell(step, "the input may be left out, and has no default shape");
    return value_of_type(step->ctx, type_argument(step, 2));
}

static void input(struct step *step)
{
    const struct value *passed = passed_or_default(step);
    const struct type *declared = type_argument(step, 1);
    if (passed->kind != VALUE_TENSOR || declared->kind != KIND_TENSOR || passed->tensor.rank == RANK_UNKNOWN)
        cannot_tell(step, "%V is passed where the function takes %V", passed, argument(step, 1));
    const struct tensor *taken = &declared->tensor;
    struct tensor tensor =
        step->operation == &coreml_image_input ? unsqueeze_shape(step, &passed->tensor, 1) : passed->tensor;
    tensor.dtype = taken->dtype;
    EXPECT(step, !tensor_is_ranked(taken) || taken->rank == tensor.rank, "the function takes %T, but is given %T",
           taken, &tensor);
    for (int axis = 0; tensor_is_ranked(taken) && axis < tensor.rank; axis++)
        if (dim_is_static(taken->shape[axis]))
            need_that(step, tensor.shape[axis], EQUAL, taken->shape[axis], "the function takes %T, but is given %T",
                      taken, &tensor);
    if (tensor.dtype == passed->tensor.dtype && tensor.rank == passed->tensor.rank)
        emit(step, passed);
    else
        emit_tensor(step, tensor);
}

const struct operation coreml_array_input = {"input", .apply = input},
                       coreml_image_input = {"image_input", .apply = input};

/* ---- Outputs ---- */

/* Core ML does not say what becomes of an output that leaves the range which the model describes. */
static void hold_to_ranges(struct step *step, const struct tensor *tensor, const struct tensor *described)
{
    for (int axis = 0; tensor->rank == described->rank && axis < tensor->rank; axis++) {
        struct range range = dim_range(described->shape[axis]);
        struct dim size = tensor->shape[axis];
        if (!dim_is_static(described->shape[axis]) &&
            ((range.min > 1 && !presume(step, size, AT_LEAST, dim_of(range.min))) ||
             (range.max < INT64_MAX && !presume(step, size, AT_MOST, dim_of(range.max)))))
            cannot_tell(step, "the output has size %D at axis %d, outside the range that the model describes, %l to %l",
                        size, axis, range.min, range.max);
    }
}

static void output(struct step *step)
{
    const struct type *described = type_argument(step, 1);
    if (described->kind != KIND_TENSOR) {
        emit(step, argument(step, 1));
        return;
    }
    const struct tensor *made = tensor_argument(step, 0);
    struct tensor tensor = *made;
    if (step->operation == &coreml_image_output) {
        need_rank(step, made, 4, 4);
        tensor = squeeze_shape(step, made, 1);
    } else if (!made->rank) {
        tensor = unsqueeze_shape(step, made, 1); /* an array has at least one axis */
    }
    hold_to_ranges(step, &tensor, &described->tensor);
    tensor.dtype = described->tensor.dtype ? described->tensor.dtype : made->dtype;
    if (tensor.dtype == made->dtype)
        emit_view(step, tensor, made);
    else
        emit_tensor(step, tensor);
}

const struct operation coreml_array_output = {"output", .apply = output},
                       coreml_image_output = {"image_output", .apply = output};

/* ---- What is not walked ---- */

static bool has_shape(struct step *step, const struct tensor *tensor, const struct tensor *usual)
{
    bool same = tensor->rank == usual->rank;
    for (int axis = 0; same && axis < usual->rank; axis++)
        same = choose(step, (struct comparison){tensor->shape[axis], EQUAL, usual->shape[axis]}) == YES;
    return same;
}

static void unwalked(struct step *step)
{
    for (size_t i = 0; i + 1 < step->count; i += 2) {
        const struct value *passed = argument(step, i);
        const struct tensor *usual = &type_argument(step, i + 1)->tensor;
        if (passed->kind == VALUE_OPTIONAL && passed->present == NO)
            continue;
        passed = passed->kind == VALUE_OPTIONAL ? passed->element : passed;
        if (passed->kind != VALUE_TENSOR || !has_shape(step, &passed->tensor, usual))
            cannot_tell(step,
                        "its layers are not walked, so nothing is known away from the default shape of \"%s\", %s",
                        step->node->arguments[i].variable->name, shape_text(step->ctx, usual->shape, usual->rank));
    }
    for (size_t i = 0; i < step->node->named_count; i++) {
        const struct type *type = step->named[i]->type;
        if (type->kind == KIND_TENSOR && !tensor_is_static(&type->tensor))
            no_formula(step);
        emit(step, type->kind == KIND_TENSOR ? value_of_type(step->ctx, type) : step->named[i]);
    }
}

const struct operation coreml_unwalked = {"model", .apply = unwalked};

static void unchecked(struct step *step)
{
    cannot_tell(step, "%s", (const char *)step->operation->row);
}

const struct operation *coreml_unchecked(struct context *ctx, const char *reason)
{
    return scratch_copy(ctx, &(struct operation){"unchecked", .apply = unchecked, .row = reason},
                        sizeof(struct operation));
}
