/* tensor/promote.c: what the frameworks' promotion rules have in common. */
#include "tensor/promote_rules.h"

struct operand operand_of_tensor(const struct tensor *tensor)
{
    enum operand_kind kind = tensor->rank == 0 ? OPERAND_ZERO_DIM : OPERAND_ANY_RANK;
    for (int axis = 0; axis < tensor->rank && kind == OPERAND_ANY_RANK; axis++)
        if (dim_is_static(tensor->shape[axis]) || !dim_is_run(tensor->shape[axis]))
            kind = OPERAND_DIMENSIONED;
    return (struct operand){tensor->dtype, kind, tensor->weak};
}

const char *rules_title(enum rules rules)
{
    return rules == RULES_TORCH ? "PyTorch" : rules == RULES_JAX ? "JAX" : "NumPy";
}

bool dtype_exists_in(enum dtype dtype, enum rules rules)
{
    if (rules == RULES_TORCH)
        return dtype_name_in(dtype, NAMING_TORCH);
    return dtype_name_in(dtype, NAMING_JAX) || (rules == RULES_NUMPY && dtype_name_in(dtype, NAMING_NUMPY));
}

enum dtype dtype_canonical(enum dtype dtype, struct promotion_policy policy)
{
    static const enum dtype narrowed[DTYPE_COUNT] = {
        [DTYPE_INT64] = DTYPE_INT32,
        [DTYPE_UINT64] = DTYPE_UINT32,
        [DTYPE_FLOAT64] = DTYPE_FLOAT32,
        [DTYPE_COMPLEX128] = DTYPE_COMPLEX64,
    };
    return policy.rules == RULES_JAX && !policy.x64 && narrowed[dtype] ? narrowed[dtype] : dtype;
}

enum dtype dtype_complex_of(enum dtype real)
{
    static const enum dtype complex_of[DTYPE_COUNT] = {
        [DTYPE_FLOAT16] = DTYPE_COMPLEX32,
        [DTYPE_BFLOAT16] = DTYPE_COMPLEX64,
        [DTYPE_FLOAT32] = DTYPE_COMPLEX64,
        [DTYPE_FLOAT64] = DTYPE_COMPLEX128,
    };
    return complex_of[real];
}

enum dtype dtype_real_of(enum dtype dtype)
{
    static const enum dtype real_of[DTYPE_COUNT] = {
        [DTYPE_COMPLEX32] = DTYPE_FLOAT16,
        [DTYPE_COMPLEX64] = DTYPE_FLOAT32,
        [DTYPE_COMPLEX128] = DTYPE_FLOAT64,
    };
    return real_of[dtype] ? real_of[dtype] : dtype;
}

static enum truth blame_operand(struct context *ctx, struct why *why, size_t index, enum dtype dtype, enum rules rules)
{
    if (why && dtype)
        *why = (struct why){.detail = formatted(ctx, "%s has no dtype %s", rules_title(rules), dtype_name(dtype))};
    else if (why)
        *why = (struct why){.detail = "its dtype is not known", .fix = "give its dtype, as in f32[2,3]"};
    why_within_item(ctx, why, "operand", "operands", index);
    return dtype ? NO : UNKNOWN;
}

enum truth promote(struct context *ctx, const struct operand *operands, size_t count, struct promotion_policy policy,
                   struct promotion *result, struct why *why)
{
    static promotion_rules *const by_rules[] = {
        [RULES_TORCH] = promote_as_torch, [RULES_JAX] = promote_as_jax, [RULES_NUMPY] = promote_as_numpy};
    *result = (struct promotion){DTYPE_UNKNOWN};
    size_t first_unknown = count;
    for (size_t i = 0; i < count; i++) {
        if (operands[i].dtype && !dtype_exists_in(operands[i].dtype, policy.rules))
            return blame_operand(ctx, why, i, operands[i].dtype, policy.rules);
        if (!operands[i].dtype && first_unknown == count)
            first_unknown = i;
    }
    if (first_unknown < count)
        return blame_operand(ctx, why, first_unknown, DTYPE_UNKNOWN, policy.rules);
    return by_rules[policy.rules](ctx, operands, count, policy, result, why);
}
