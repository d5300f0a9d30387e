/* call/asarray.c: tensors, Python numbers and sequences as arrays. Nesting is bounded by that of the types. */
#include "call/asarray.h"

#include "call/accept.h"
#include "tensor/layout.h"
#include "types/print.h"
#include "types/relation.h"

/* The dtype that holds a Python number of this type, or DTYPE_UNKNOWN. */
static enum dtype number_dtype(const struct type *type)
{
    static const enum dtype dtypes[KIND_COUNT] = {
        [KIND_BOOL] = DTYPE_BOOL,          [KIND_SYMBOOL] = DTYPE_BOOL,  [KIND_INT] = DTYPE_INT64,
        [KIND_SYMINT] = DTYPE_INT64,       [KIND_FLOAT] = DTYPE_FLOAT64, [KIND_SYMFLOAT] = DTYPE_FLOAT64,
        [KIND_COMPLEX] = DTYPE_COMPLEX128,
    };
    return dtypes[type->kind == KIND_LITERAL ? type->literal.kind : type->kind];
}

bool as_operand(struct context *ctx, const struct type *type, struct operand *operand)
{
    *operand = type->kind == KIND_TENSOR ? operand_of_tensor(&type->tensor) : operand_of_scalar(number_dtype(type));
    if (type->kind == KIND_TENSOR || operand->dtype || type->kind == KIND_ANY || type->kind == KIND_VAR)
        return true;
    type_vector members = type_alternatives(ctx, type);
    for (size_t i = 0; i < members.count; i++) {
        const struct type *member = members.items[i];
        if (member->kind != KIND_TENSOR && !number_dtype(member))
            return false;
        struct operand next;
        as_operand(ctx, member, &next);
        if (i == 0)
            *operand = next;
        else if (next.dtype != operand->dtype || next.kind != operand->kind || next.weak != operand->weak)
            operand->dtype = DTYPE_UNKNOWN;
    }
    return true;
}

static enum truth refuse(struct context *ctx, enum truth verdict, const struct type *type, const char *detail,
                         const char *fix, struct why *why)
{
    if (why)
        *why = (struct why){.expected = "an array-like", .found = type_text(ctx, type), .detail = detail, .fix = fix};
    return verdict;
}

static enum truth tensor_as_array(struct context *ctx, const struct type *type, struct promotion_policy policy,
                                  struct tensor *array, struct why *why)
{
    const struct tensor *tensor = &type->tensor;
    if (tensor->definedness != DEFINED)
        return refuse(ctx, NO, type, "an undefined tensor holds no array", NULL, why);
    if (tensor->dtype && !dtype_exists_in(tensor->dtype, policy.rules))
        return refuse(ctx, NO, type,
                      formatted(ctx, "%s has no dtype %s", rules_title(policy.rules), dtype_name(tensor->dtype)), NULL,
                      why);
    *array = *tensor;
    /* A JAX array has no strides, and the other two have no weak types. */
    if (policy.rules == RULES_JAX)
        *array =
            (struct tensor){dtype_canonical(tensor->dtype, policy), tensor->rank, tensor->shape, .weak = tensor->weak};
    else
        array->weak = false;
    return YES;
}

static enum truth number_as_array(struct context *ctx, const struct type *type, struct promotion_policy policy,
                                  struct tensor *array, struct why *why)
{
    struct operand number = operand_of_scalar(number_dtype(type));
    struct promotion alone;
    promote(ctx, &number, 1, policy, &alone, NULL);
    if (type->kind == KIND_LITERAL && alone.dtype == DTYPE_INT32 &&
        type->literal.number != (int32_t)type->literal.number)
        return refuse(ctx, NO, type, "it does not fit int32", "enable x64", why);
    *array = (struct tensor){.dtype = alone.dtype, .weak = alone.weak};
    return YES;
}

/* What holds of the array whichever member the value is. */
static enum truth choice_as_array(struct context *ctx, const struct type *type, struct promotion_policy policy,
                                  struct tensor *array, struct why *why)
{
    type_vector members = type_alternatives(ctx, type);
    const struct type **arrays = NEW(ctx, const struct type *, members.count);
    for (size_t i = 0; i < members.count; i++) {
        enum truth verdict = as_array(ctx, members.items[i], policy, array, why);
        if (verdict != YES)
            return verdict;
        arrays[i] = type_tensor(ctx, array);
    }
    const struct type *merged = type_unify(ctx, arrays, members.count, (struct unify_options){0}, NULL);
    *array = merged ? merged->tensor : TENSOR_ANY;
    return YES;
}

/* Whether two rows of a sequence have one shape. */
static enum truth same_shape(struct context *ctx, const struct tensor *a, const struct tensor *b)
{
    if (!tensor_is_ranked(a) || !tensor_is_ranked(b))
        return UNKNOWN;
    enum truth same = truth_of(a->rank == b->rank);
    for (int axis = 0; same != NO && axis < a->rank; axis++) {
        enum truth equal = dim_equal(ctx, a->shape[axis], b->shape[axis]);
        same = equal == YES ? same : equal;
    }
    return same;
}

static struct tensor stacked(struct context *ctx, const struct type *sequence, const struct tensor *row,
                             enum dtype dtype)
{
    if (row->rank == RANK_UNKNOWN)
        return (struct tensor){dtype, RANK_UNKNOWN};
    int64_t length = sequence->kind == KIND_LIST ? sequence->length : LENGTH_UNKNOWN;
    if (sequence->kind == KIND_TUPLE && !sequence->open)
        length = (int64_t)sequence->count;
    struct dim *shape = NEW(ctx, struct dim, (size_t)row->rank + 1);
    shape[0] = length < 0 ? dim_unknown() : dim_of(length);
    for (int axis = 0; axis < row->rank; axis++)
        shape[axis + 1] = row->shape[axis];
    return (struct tensor){dtype, row->rank + 1, shape};
}

static enum truth sequence_as_array(struct context *ctx, const struct type *type, struct promotion_policy policy,
                                    struct tensor *array, struct why *why)
{
    size_t count = type->kind == KIND_LIST && type->length == 0 ? 0 : type->count;
    struct operand *operands = NEW(ctx, struct operand, count + 1);
    operands[0] = operand_of_scalar(DTYPE_FLOAT64); /* an empty sequence holds floats */
    struct tensor first = {0}, row = {0};
    for (size_t i = 0; i < count; i++) {
        enum truth verdict = as_array(ctx, type->parts[i], policy, &row, why);
        if (verdict != YES)
            return verdict;
        if (policy.rules == RULES_TORCH && type->parts[i]->kind == KIND_TENSOR && first.rank == 0) {
            if ((verdict = dim_equal(ctx, tensor_numel(ctx, &row), dim_of(1))) != YES)
                return refuse(ctx, verdict, type, "PyTorch reads a tensor in a sequence as one number",
                              "use torch.stack", why);
            row.rank = 0;
        }
        if (i == 0)
            first = row;
        else if ((verdict = same_shape(ctx, &first, &row)) != YES)
            return refuse(ctx, verdict, type, "its elements must have one shape", NULL, why);
        operands[i] = (struct operand){row.dtype, OPERAND_DIMENSIONED};
    }
    struct promotion common;
    if (promote(ctx, operands, count ? count : 1, policy, &common, why) == NO)
        return NO;
    *array = stacked(ctx, type, &first, common.dtype);
    return YES;
}

enum truth as_array(struct context *ctx, const struct type *type, struct promotion_policy policy, struct tensor *array,
                    struct why *why)
{
    spend(ctx, 1);
    if (number_dtype(type))
        return number_as_array(ctx, type, policy, array, why);
    switch (type->kind) {
    case KIND_TENSOR:
        return tensor_as_array(ctx, type, policy, array, why);
    case KIND_NUMBER:
    case KIND_OPTIONAL:
    case KIND_UNION:
        return choice_as_array(ctx, type, policy, array, why);
    case KIND_SEQUENCE:
    case KIND_LIST:
    case KIND_TUPLE:
    case KIND_ANY_LIST:
    case KIND_ANY_TUPLE:
        if (policy.rules == RULES_JAX)
            return refuse(ctx, NO, type, "JAX takes no lists or tuples for arrays", "pass it through jnp.array first",
                          why);
        if (type_is_sequence(type))
            return sequence_as_array(ctx, type, policy, array, why);
        return refuse(ctx, UNKNOWN, type, "its elements are not known", "give their type", why);
    case KIND_ANY:
    case KIND_VAR:
    case KIND_PYOBJECT:
        return refuse(ctx, UNKNOWN, type, "it may be anything", "give a narrower type", why);
    case KIND_STR:
    case KIND_LITERAL:
        *array = (struct tensor){.dtype = DTYPE_STRING};
        return policy.rules == RULES_NUMPY ? YES : refuse(ctx, NO, type, NULL, NULL, why);
    default:
        return refuse(ctx, NO, type, policy.rules == RULES_NUMPY ? "NumPy would hold it as an object" : NULL, NULL,
                      why);
    }
}
