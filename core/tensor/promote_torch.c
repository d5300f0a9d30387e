/* tensor/promote_torch.c: PyTorch's promotion. Tensors with dimensions, tensors without and Python scalars are joined
 * apart, and a weaker group counts only where its category is higher. */
#include "tensor/promote_rules.h"

/* The dtypes that PyTorch promotes freely. Its others are for storage, and mostly meet only themselves. */
static const dtype_set ordinary = DTYPE_BIT(DTYPE_BOOL) | DTYPE_BIT(DTYPE_UINT8) | DTYPE_BIT(DTYPE_INT8) |
                                  DTYPE_BIT(DTYPE_INT16) | DTYPE_BIT(DTYPE_INT32) | DTYPE_BIT(DTYPE_INT64) |
                                  DTYPE_BIT(DTYPE_BFLOAT16) | DTYPE_BIT(DTYPE_FLOAT16) | DTYPE_BIT(DTYPE_FLOAT32) |
                                  DTYPE_BIT(DTYPE_FLOAT64) | DTYPE_BIT(DTYPE_COMPLEX32) | DTYPE_BIT(DTYPE_COMPLEX64) |
                                  DTYPE_BIT(DTYPE_COMPLEX128);

static bool is_float(enum dtype dtype)
{
    return dtype_category(dtype) == CATEGORY_FLOAT;
}

static bool is_complex(enum dtype dtype)
{
    return dtype_category(dtype) == CATEGORY_COMPLEX;
}

static enum dtype wider(enum dtype a, enum dtype b)
{
    return dtype_bits(a) > dtype_bits(b) ? a : b;
}

static enum dtype join_floats(enum dtype a, enum dtype b)
{
    return a != b && dtype_bits(a) == dtype_bits(b) ? DTYPE_FLOAT32 : wider(a, b);
}

enum dtype torch_promote_types(enum dtype a, enum dtype b)
{
    if (a == b)
        return a;
    enum dtype low = dtype_category(a) <= dtype_category(b) ? a : b, high = low == a ? b : a;
    bool storage_unsigned = dtype_category(low) == CATEGORY_UINT && low != DTYPE_UINT8;
    if (storage_unsigned && is_float(high) && (dtype_bits(high) > 8 || high == DTYPE_FLOAT4_E2M1FN_X2))
        return high;
    if (!(ordinary & DTYPE_BIT(low)) || !(ordinary & DTYPE_BIT(high)))
        return DTYPE_UNKNOWN;
    if (dtype_category(low) >= CATEGORY_FLOAT) {
        enum dtype real = join_floats(dtype_real_of(low), dtype_real_of(high));
        return is_complex(high) ? dtype_complex_of(real) : real;
    }
    if (low == DTYPE_UINT8 && high == DTYPE_INT8)
        return DTYPE_INT16;
    return dtype_category(low) == dtype_category(high) ? wider(low, high) : high;
}

bool torch_can_cast(enum dtype from, enum dtype to)
{
    if (from == to || !from || !to)
        return true;
    if (is_complex(from))
        return is_complex(to);
    bool to_integer = dtype_category(to) == CATEGORY_INT || dtype_category(to) == CATEGORY_UINT;
    return to != DTYPE_BOOL && !(is_float(from) && to_integer);
}

/* A promotion under way. An empty group is DTYPE_UNKNOWN. */
struct groups {
    enum dtype of[OPERAND_SCALAR + 1];
    enum dtype refused[2]; /* the first pair that did not join */
};

static enum dtype checked(struct groups *groups, enum dtype joined, enum dtype a, enum dtype b)
{
    if (!joined && !groups->refused[0]) {
        groups->refused[0] = a;
        groups->refused[1] = b;
    }
    return joined;
}

static void join_group(struct groups *groups, enum operand_kind kind, enum dtype dtype)
{
    enum dtype before = groups->of[kind];
    groups->of[kind] = before ? checked(groups, torch_promote_types(before, dtype), before, dtype) : dtype;
}

static enum dtype join_categories(struct groups *groups, enum dtype strong, enum dtype weak)
{
    if (!strong || !weak)
        return strong ? strong : weak;
    if (is_complex(weak) && !is_complex(strong))
        return is_float(strong) ? checked(groups, dtype_complex_of(strong), strong, weak) : weak;
    if (strong == DTYPE_BOOL || (is_float(weak) && !is_float(strong) && !is_complex(strong)))
        return checked(groups, torch_promote_types(strong, weak), strong, weak);
    return strong;
}

static enum dtype scalar_dtype(enum dtype dtype, struct promotion_policy policy)
{
    if (dtype == DTYPE_FLOAT64)
        return policy.default_dtype;
    return dtype == DTYPE_COMPLEX128 ? dtype_complex_of(policy.default_dtype) : dtype;
}

/* Operands of unknown rank count as 0-dim if their dtype is in `zero_dim`. Returns DTYPE_UNKNOWN on a refusal. */
static enum dtype result_type(const struct operand *operands, size_t count, struct promotion_policy policy,
                              dtype_set zero_dim, struct groups *groups)
{
    *groups = (struct groups){0};
    for (size_t i = 0; i < count; i++) {
        enum operand_kind kind = operands[i].kind;
        enum dtype dtype = operands[i].dtype;
        if (kind == OPERAND_ANY_RANK)
            kind = zero_dim & DTYPE_BIT(dtype) ? OPERAND_ZERO_DIM : OPERAND_DIMENSIONED;
        join_group(groups, kind, kind == OPERAND_SCALAR ? scalar_dtype(dtype, policy) : dtype);
    }
    enum dtype weaker = join_categories(groups, groups->of[OPERAND_ZERO_DIM], groups->of[OPERAND_SCALAR]);
    enum dtype joined = join_categories(groups, groups->of[OPERAND_DIMENSIONED], weaker);
    return groups->refused[0] ? DTYPE_UNKNOWN : joined;
}

/* Tries every way in which the operands of unknown rank could fall into the two groups of tensors. */
static bool depends_on_ranks(struct context *ctx, const struct operand *operands, size_t count,
                             struct promotion_policy policy, enum dtype if_dimensioned)
{
    dtype_set unsure = 0;
    for (size_t i = 0; i < count; i++)
        unsure |= operands[i].kind == OPERAND_ANY_RANK ? DTYPE_BIT(operands[i].dtype) : 0;
    for (dtype_set zero_dim = unsure; zero_dim; zero_dim = (zero_dim - 1) & unsure) {
        struct groups groups;
        spend(ctx, (int64_t)count);
        if (result_type(operands, count, policy, zero_dim, &groups) != if_dimensioned)
            return true;
    }
    return false;
}

static const char *deciding_rule(const struct groups *groups, enum dtype joined)
{
    enum dtype dimensioned = groups->of[OPERAND_DIMENSIONED], zero_dim = groups->of[OPERAND_ZERO_DIM];
    enum dtype scalar = groups->of[OPERAND_SCALAR];
    if (!dimensioned && !zero_dim)
        return "Python scalars alone give int64, or the default dtype for floats";
    if (!scalar && !(dimensioned && zero_dim))
        return "tensors of one group take the highest category, and the width that holds all of that category";
    if (joined == (dimensioned ? dimensioned : zero_dim))
        return dimensioned ? "tensors with dimensions decide, as no 0-dim tensor or scalar is of a higher category"
                           : "0-dim tensors decide, as no Python scalar is of a higher category";
    if (is_complex(joined) && (is_float(dimensioned) || (is_float(zero_dim) && is_complex(scalar))))
        return "a weaker complex operand makes the result complex, at the precision of the stronger float";
    return joined == zero_dim ? "a 0-dim tensor of a higher category decides"
                              : "a Python scalar of a higher category gives int64, or the default dtype for floats";
}

enum truth promote_as_torch(struct context *ctx, const struct operand *operands, size_t count,
                            struct promotion_policy policy, struct promotion *result, struct why *why)
{
    struct groups groups;
    enum dtype joined = result_type(operands, count, policy, 0, &groups);
    if (depends_on_ranks(ctx, operands, count, policy, joined)) {
        if (why)
            *why = (struct why){.detail = "under PyTorch's rules the result depends on whether a tensor of unknown "
                                          "rank is 0-dim",
                                .fix = "give each tensor's shape, as in f32[?]"};
        return UNKNOWN;
    }
    if (joined)
        return promoted(result, joined, false, deciding_rule(&groups, joined));
    if (why)
        *why = (struct why){.detail = formatted(ctx, "PyTorch does not promote %s with %s",
                                                dtype_name(groups.refused[0]), dtype_name(groups.refused[1])),
                            .fix = "convert one of them first, with .to(dtype)"};
    return NO;
}
