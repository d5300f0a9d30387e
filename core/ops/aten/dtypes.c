/* ops/aten/dtypes.c: the dtype of a call's result, and which dtypes an operator takes. */
#include "ops/aten/dtypes.h"

#include "tensor/promote.h"

/* ---- Classes ---- */

static const unsigned char dtype_classes[DTYPE_COUNT] = {
    [DTYPE_BOOL] = BOOLS,           [DTYPE_UINT8] = INTEGERS,          [DTYPE_INT8] = INTEGERS,
    [DTYPE_INT16] = INTEGERS,       [DTYPE_INT32] = INTEGERS,          [DTYPE_INT64] = INTEGERS,
    [DTYPE_BFLOAT16] = FLOATS,      [DTYPE_FLOAT16] = FLOATS,          [DTYPE_FLOAT32] = FLOATS,
    [DTYPE_FLOAT64] = FLOATS,       [DTYPE_COMPLEX32] = COMPLEXES,     [DTYPE_COMPLEX64] = COMPLEXES,
    [DTYPE_COMPLEX128] = COMPLEXES, [DTYPE_UINT16] = WIDE_UNSIGNED,    [DTYPE_UINT32] = WIDE_UNSIGNED,
    [DTYPE_UINT64] = WIDE_UNSIGNED, [DTYPE_FLOAT8_E4M3FN] = FLOAT8S,   [DTYPE_FLOAT8_E4M3FNUZ] = FLOAT8S,
    [DTYPE_FLOAT8_E5M2] = FLOAT8S,  [DTYPE_FLOAT8_E5M2FNUZ] = FLOAT8S,
};

bool dtype_among(enum dtype dtype, unsigned classes)
{
    return (dtype_classes[dtype] ? dtype_classes[dtype] : OTHER_DTYPES) & classes;
}

/* "integer or floating-point" */
static const char *classes_text(struct context *ctx, unsigned classes)
{
    static const char *const names[] = {"bool", "integer", "floating-point", "complex"};
    struct text out = {.ctx = ctx};
    for (unsigned bit = 0; bit < COUNT(names); bit++) {
        bool last = !((classes & COMPUTED) >> (bit + 1));
        if (classes >> bit & 1)
            text_printf(&out, "%s%s", !out.size ? "" : last ? " or " : ", ", names[bit]);
    }
    return text_end(&out);
}

static bool accepted(struct step *step, enum dtype dtype, unsigned classes)
{
    if (dtype_among(dtype, COMPUTED))
        return dtype_among(dtype, classes);
    EXPECT(step, dtype_exists_in(dtype, RULES_TORCH), "PyTorch has no tensors of %Y", dtype);
    if (!dtype_among(dtype, classes))
        cannot_tell(step, "it is not known whether this operator has a kernel for %Y", dtype);
    return true;
}

void need_dtype_among(struct step *step, const struct tensor *tensor, unsigned classes)
{
    EXPECT(step, accepted(step, tensor->dtype, classes), "%N must be %s, but is %Y", tensor,
           classes_text(step->ctx, classes), tensor->dtype);
}

void need_float_or(struct step *step, const struct tensor *tensor, enum dtype integer)
{
    EXPECT(step, !dtype_among(tensor->dtype, INTEGERS) || tensor->dtype == integer,
           "%N must be %Y or floating-point, but is %Y", tensor, integer, tensor->dtype);
}

void need_castable(struct step *step, enum dtype result, const struct tensor *target)
{
    EXPECT(step, torch_can_cast(result, target->dtype), "the result is %Y, which cannot be stored in %N, which is %Y",
           result, target, target->dtype);
}

enum dtype promoted_pair(struct step *step, enum dtype a, enum dtype b)
{
    enum dtype result = a == b ? a : torch_promote_types(a, b);
    EXPECT(step, result != DTYPE_UNKNOWN, "%Y and %Y have no common dtype; convert one with to()", a, b);
    return result;
}

/* ---- Operands ---- */

bool is_operand(const struct parameter *parameter)
{
    static const char *const other_tensors[] = {"condition", "mask", "sorter", "out", NULL};
    static const char *const scalars[] = {"self",  "other", "exponent", "min",        "max",
                                          "start", "end",   "step",     "fill_value", NULL};
    const struct type *type = parameter->type;
    while (type->kind == KIND_OPTIONAL || type->kind == KIND_LIST)
        type = type->parts[0];
    if (type->kind == KIND_TENSOR)
        return !is_one_of(parameter->name, other_tensors);
    return (type->kind == KIND_NUMBER || type->kind == KIND_UNION) && is_one_of(parameter->name, scalars);
}

/* An operand, and where it came from. */
struct source {
    struct operand operand;
    const struct tensor *tensor; /* NULL for a Scalar */
};

typedef VECTOR(struct source) source_vector;

static void add_tensor(struct step *step, source_vector *sources, const struct tensor *tensor)
{
    enum operand_kind kind = tensor->rank ? OPERAND_DIMENSIONED : tensor->weak ? OPERAND_SCALAR : OPERAND_ZERO_DIM;
    PUSH(step->ctx, sources, {{tensor->dtype, kind}, tensor});
}

static source_vector sources_of(struct step *step)
{
    static const enum dtype scalar_dtypes[] = {[VALUE_BOOL] = DTYPE_BOOL,
                                               [VALUE_INT] = DTYPE_INT64,
                                               [VALUE_FLOAT] = DTYPE_FLOAT64,
                                               [VALUE_COMPLEX] = DTYPE_COMPLEX128};
    source_vector sources = {0};
    for (uint32_t left = call_of(step)->operation->operands; left; left &= left - 1) {
        size_t index = (size_t)__builtin_ctz(left);
        enum value_kind kind = argument(step, index)->kind;
        if (kind == VALUE_TENSOR) {
            add_tensor(step, &sources, tensor_argument(step, index));
        } else if (kind == VALUE_LIST || kind == VALUE_SEQUENCE) {
            struct tensors tensors = tensors_argument(step, index);
            for (size_t item = 0; item < tensors.count; item++)
                if (tensors.items[item])
                    add_tensor(step, &sources, tensors.items[item]);
        } else if (kind >= VALUE_BOOL && kind <= VALUE_COMPLEX) {
            PUSH(step->ctx, &sources, {operand_of_scalar(scalar_dtypes[kind]), NULL});
        } else if (kind != VALUE_NONE) {
            cannot_tell(step, "the kind of %A is not known", (int)index);
        }
    }
    return sources;
}

static enum dtype promoted(struct step *step, const source_vector *sources)
{
    struct operand *operands = scratch(step->ctx, sources->count * sizeof *operands);
    for (size_t i = 0; i < sources->count; i++)
        operands[i] = sources->items[i].operand;
    struct promotion result;
    struct why why = {0};
    enum truth verdict = promote(step->ctx, operands, sources->count, TORCH_PROMOTION, &result, &why);
    if (verdict == UNKNOWN)
        cannot_tell(step, "%s", why_reason(step->ctx, &why));
    EXPECT(step, verdict == YES, "%s", why_reason(step->ctx, &why));
    return result.dtype;
}

/* ---- Policies ---- */

static enum dtype computed_dtype(struct step *step, enum dtype_policy policy, const source_vector *sources)
{
    const struct tensor *first = sources->count ? sources->items[0].tensor : NULL;
    if (policy != AS_FIRST && policy != AS_ALL && sources->count)
        return promoted(step, sources);
    for (size_t i = 1; policy == AS_ALL && i < sources->count; i++)
        if (sources->items[i].tensor)
            need_same_dtype(step, first, sources->items[i].tensor);
    return first ? first->dtype : DTYPE_FLOAT32;
}

/* Blames the first tensor that has the dtype, if one does. */
static void need_accepted(struct step *step, enum dtype dtype, unsigned classes, const source_vector *sources)
{
    if (accepted(step, dtype, classes))
        return;
    for (size_t i = 0; i < sources->count; i++)
        if (sources->items[i].tensor && sources->items[i].tensor->dtype == dtype)
            need_dtype_among(step, sources->items[i].tensor, classes);
    refuse(step, "the operands must be %s, but promote to %Y", classes_text(step->ctx, classes), dtype);
}

static enum dtype dtype_under(enum dtype_policy policy, enum dtype computed)
{
    bool integral = dtype_among(computed, BITWISE | WIDE_UNSIGNED);
    switch (policy) {
    case AS_FLOAT:
        return integral ? DTYPE_FLOAT32 : computed;
    case AS_WIDENED:
        return integral ? DTYPE_INT64 : computed;
    case AS_REAL:
        return dtype_real_of(computed);
    case AS_COMPLEX:
        return dtype_among(computed, COMPLEXES) ? computed : dtype_complex_of(integral ? DTYPE_FLOAT32 : computed);
    case AS_BOOL:
        return DTYPE_BOOL;
    case AS_INDEX:
        return DTYPE_INT64;
    default:
        return computed;
    }
}

void settle_dtypes(struct step *step, struct aten_call *call)
{
    const struct aten_row *row = call->operation->row;
    size_t index = position_of(step, ROLE_DTYPE);
    const struct value *chosen = argument(step, index);
    if (chosen->kind == VALUE_DTYPE) {
        EXPECT(step, accepted(step, chosen->dtype, row->accepts), "%A must be %s, but is %Y", (int)index,
               classes_text(step->ctx, row->accepts), chosen->dtype);
        call->common = chosen->dtype;
        call->dtype = row->policy == AS_REAL ? dtype_real_of(chosen->dtype) : chosen->dtype;
        return;
    }
    if (chosen->kind != VALUE_NONE)
        cannot_tell(step, "%A is not known", (int)index);
    source_vector sources = sources_of(step);
    enum dtype computed = computed_dtype(step, row->policy, &sources);
    bool unchecked = row->flags & ANY_SCALAR && !tensor_argument(step, 0)->rank;
    need_accepted(step, computed, unchecked ? COMPUTED : row->accepts, &sources);
    call->dtype = dtype_under(row->policy, computed);
    call->common = row->policy == AS_FLOAT ? call->dtype : computed;
}
