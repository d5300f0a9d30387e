/* tensor/promote_lattice.c: JAX's and NumPy's promotion. Each is a short list of edges, from which joins follow. */
#include "tensor/promote_rules.h"

/* JAX's weak types are nodes beside the dtypes. */
enum { WEAK_INT = DTYPE_COUNT, WEAK_FLOAT, WEAK_COMPLEX, NODE_COUNT };
_Static_assert(NODE_COUNT <= 64, "a set of nodes is one word");

#define D(name) DTYPE_BIT(DTYPE_##name)
#define SPAN(first, last) (2 * D(last) - D(first))
#define SMALL_INTS (D(INT1) | D(INT2) | D(INT4) | D(UINT1) | D(UINT2) | D(UINT4))
#define SMALL_FLOATS (SPAN(FLOAT4_E2M1FN, FLOAT8_E8M0FNU) & ~D(FLOAT4_E2M1FN_X2))
#define WIDE_FLOATS (D(FLOAT32) | D(FLOAT64) | D(COMPLEX64) | D(COMPLEX128))

/* An edge leads from a node to each that is directly above it. */
static const dtype_set jax_edges[NODE_COUNT] = {
    [DTYPE_BOOL] = DTYPE_BIT(WEAK_INT),
    [WEAK_INT] = SMALL_INTS | D(UINT8) | D(INT8),
    [DTYPE_UINT8] = D(UINT16) | D(INT16),
    [DTYPE_UINT16] = D(UINT32) | D(INT32),
    [DTYPE_UINT32] = D(UINT64) | D(INT64),
    [DTYPE_UINT64] = DTYPE_BIT(WEAK_FLOAT),
    [DTYPE_INT8] = D(INT16),
    [DTYPE_INT16] = D(INT32),
    [DTYPE_INT32] = D(INT64),
    [DTYPE_INT64] = DTYPE_BIT(WEAK_FLOAT),
    [WEAK_FLOAT] = SMALL_FLOATS | D(BFLOAT16) | D(FLOAT16) | DTYPE_BIT(WEAK_COMPLEX),
    [DTYPE_BFLOAT16] = D(FLOAT32),
    [DTYPE_FLOAT16] = D(FLOAT32),
    [DTYPE_FLOAT32] = D(FLOAT64) | D(COMPLEX64),
    [DTYPE_FLOAT64] = D(COMPLEX128),
    [WEAK_COMPLEX] = D(COMPLEX64),
    [DTYPE_COMPLEX64] = D(COMPLEX128),
};

static const dtype_set jax_strict_edges[NODE_COUNT] = {
    [WEAK_INT] = SMALL_INTS | SPAN(INT8, INT64) | SPAN(UINT8, UINT64) | DTYPE_BIT(WEAK_FLOAT),
    [WEAK_FLOAT] = SMALL_FLOATS | SPAN(BFLOAT16, FLOAT64) | DTYPE_BIT(WEAK_COMPLEX),
    [WEAK_COMPLEX] = D(COMPLEX64) | D(COMPLEX128),
};

/* NumPy's safe casts. They form no lattice: int8 and uint8 are below both int16 and float16. */
static const dtype_set numpy_edges[NODE_COUNT] = {
    [DTYPE_BOOL] = D(INT8) | D(UINT8),
    [DTYPE_INT8] = D(INT16) | D(FLOAT16),
    [DTYPE_INT16] = D(INT32) | D(FLOAT32),
    [DTYPE_INT32] = D(INT64),
    [DTYPE_INT64] = D(FLOAT64),
    [DTYPE_UINT8] = D(UINT16) | D(INT16) | D(FLOAT16),
    [DTYPE_UINT16] = D(UINT32) | D(INT32) | D(FLOAT32),
    [DTYPE_UINT32] = D(UINT64) | D(INT64),
    [DTYPE_UINT64] = D(FLOAT64),
    [DTYPE_FLOAT16] = D(FLOAT32),
    [DTYPE_FLOAT32] = D(FLOAT64) | D(COMPLEX64),
    [DTYPE_FLOAT64] = D(COMPLEX128),
    [DTYPE_COMPLEX64] = D(COMPLEX128),
};

/* The node and all that its edges reach. */
static dtype_set at_or_above(const dtype_set *edges, unsigned node)
{
    dtype_set reached = DTYPE_BIT(node);
    for (dtype_set pending = reached; pending;) {
        dtype_set next = edges[set_take(&pending)] & ~reached;
        reached |= next;
        pending |= next;
    }
    return reached;
}

static dtype_set upper_bounds(const dtype_set *edges, dtype_set nodes)
{
    dtype_set bounds = ~(dtype_set)0;
    while (nodes)
        bounds &= at_or_above(edges, set_take(&nodes));
    return bounds;
}

/* Of a set that holds everything above its members, those that are above no other. */
static dtype_set lowest(const dtype_set *edges, dtype_set bounds)
{
    dtype_set above = 0;
    for (dtype_set pending = bounds; pending;)
        above |= edges[set_take(&pending)];
    return bounds & ~above;
}

static bool is_single(dtype_set set)
{
    return !(set & (set - 1));
}

/* The weak node of a number's category. */
static unsigned weak_node(enum dtype dtype)
{
    enum dtype_category category = dtype_category(dtype);
    return category == CATEGORY_COMPLEX ? WEAK_COMPLEX : category == CATEGORY_FLOAT ? WEAK_FLOAT : WEAK_INT;
}

/* A weak node stands for the dtype of Python's own number. */
static enum dtype node_dtype(unsigned node)
{
    static const enum dtype of_weak[] = {DTYPE_INT64, DTYPE_FLOAT64, DTYPE_COMPLEX128};
    return node < WEAK_INT ? (enum dtype)node : of_weak[node - WEAK_INT];
}

/* "int8, float32 and a weak float" */
static const char *nodes_text(struct context *ctx, dtype_set nodes, const char *weak)
{
    static const char *const weak_names[] = {"int", "float", "complex"};
    struct text text = {.ctx = ctx};
    while (nodes) {
        unsigned node = set_take(&nodes);
        text_put(&text, !text.size ? "" : nodes ? ", " : " and ");
        if (node < WEAK_INT)
            text_put(&text, dtype_name((enum dtype)node));
        else
            text_printf(&text, "a %s %s", weak, weak_names[node - WEAK_INT]);
    }
    return text_end(&text);
}

/* ---- JAX ---- */

static enum truth jax_refuses(struct context *ctx, dtype_set nodes, bool strict, struct why *why)
{
    if (!why)
        return NO;
    const char *cause = strict                 ? "strict promotion never converts a strongly typed operand"
                        : nodes & SMALL_FLOATS ? "floats of 8 bits or fewer are never widened implicitly"
                                               : "integers below 8 bits join only bool and weak integers";
    *why = (struct why){.detail = formatted(ctx, "JAX does not promote %s: %s", nodes_text(ctx, nodes, "weak"), cause),
                        .fix = "convert the operands first, with .astype(dtype)"};
    return NO;
}

static const char *jax_rule(dtype_set nodes, unsigned joined, bool all_weak, bool narrowed)
{
    dtype_set strong = nodes & (DTYPE_BIT(WEAK_INT) - 1);
    if (all_weak)
        return "every operand is weakly typed, so the result is too";
    if (joined >= WEAK_INT)
        return strong == nodes
                   ? "no integer holds both uint64 and a signed integer, so they give a weak float"
                   : "a weak operand of a higher category gives that category's default dtype, weakly typed";
    if (narrowed)
        return "without x64, 64-bit dtypes narrow to 32 bits before and after they are joined";
    if (strong == DTYPE_BIT(joined))
        return strong == nodes ? "the operands have one dtype" : "weak operands take the dtype of the strong one";
    return "the least upper bound in JAX's lattice, in which any float is above every integer";
}

enum truth promote_as_jax(struct context *ctx, const struct operand *operands, size_t count,
                          struct promotion_policy policy, struct promotion *result, struct why *why)
{
    dtype_set nodes = 0, dtypes = 0;
    bool all_weak = true, narrowed = false;
    for (size_t i = 0; i < count; i++) {
        enum dtype dtype = dtype_canonical(operands[i].dtype, policy);
        bool weak = (operands[i].weak || operands[i].kind == OPERAND_SCALAR) && dtype != DTYPE_BOOL;
        nodes |= DTYPE_BIT(weak ? weak_node(dtype) : dtype);
        dtypes |= DTYPE_BIT(dtype);
        all_weak &= weak;
        narrowed |= !weak && dtype != operands[i].dtype;
    }
    /* With nothing strong to follow, weak operands keep their widths. */
    if (all_weak && (!policy.strict || count == 1))
        nodes = dtypes;
    const dtype_set *edges = policy.strict ? jax_strict_edges : jax_edges;
    dtype_set least = lowest(edges, upper_bounds(edges, nodes));
    if (!least)
        return jax_refuses(ctx, nodes, policy.strict, why);
    unsigned joined = set_take(&least);
    enum dtype dtype = dtype_canonical(node_dtype(joined), policy);
    narrowed |= dtype != node_dtype(joined);
    return promoted(result, dtype, all_weak || joined >= WEAK_INT, jax_rule(nodes, joined, all_weak, narrowed));
}

/* ---- NumPy ---- */

#define NUMPY_OWN (D(BOOL) | SPAN(INT8, INT64) | SPAN(UINT8, UINT64) | D(FLOAT16) | WIDE_FLOATS)

/* Dtypes are numbered by category, so the first of the lowest bounds is the one that NumPy prefers. */
static enum dtype numpy_join(dtype_set dtypes)
{
    dtype_set least = lowest(numpy_edges, upper_bounds(numpy_edges, dtypes));
    return (enum dtype)set_take(&least);
}

#define ML_FLOATS ((SPAN(FLOAT4_E2M1FN, BFLOAT16)) & ~D(FLOAT4_E2M1FN_X2))
#define ML_INTS (D(INT1) | D(INT2) | D(INT4))
#define ML_UINTS (D(UINT1) | D(UINT2) | D(UINT4))

/* How ml_dtypes 0.7 promotes each family of its dtypes. */
static const struct {
    dtype_set family;
    dtype_set absorbs;   /* these leave it as it is */
    enum dtype stand_in; /* among NumPy's other dtypes it counts as this one */
} ml_dtypes_families[] = {
    {ML_FLOATS, D(BOOL) | D(INT8) | D(UINT8) | DTYPE_BIT(WEAK_INT) | DTYPE_BIT(WEAK_FLOAT), DTYPE_FLOAT32},
    {ML_INTS, D(BOOL) | DTYPE_BIT(WEAK_INT), DTYPE_INT8},
    {ML_UINTS, D(BOOL) | DTYPE_BIT(WEAK_INT), DTYPE_BOOL},
};

/* Unknown where np.result_type and the ufuncs disagree, and for two narrow dtypes, which are promoted pair by pair. */
static enum dtype join_with_ml_dtypes(enum dtype added, unsigned other)
{
    if (other == DTYPE_BFLOAT16 && DTYPE_BIT(added) & (ML_FLOATS | ML_INTS | ML_UINTS))
        return DTYPE_BFLOAT16;
    if (other == WEAK_COMPLEX && DTYPE_BIT(added) & ML_FLOATS)
        return DTYPE_COMPLEX64;
    for (size_t i = 0; i < COUNT(ml_dtypes_families); i++) {
        if (!(ml_dtypes_families[i].family & DTYPE_BIT(added)))
            continue;
        if (ml_dtypes_families[i].absorbs & DTYPE_BIT(other))
            return added;
        if (NUMPY_OWN & DTYPE_BIT(other))
            return numpy_join(DTYPE_BIT(ml_dtypes_families[i].stand_in) | DTYPE_BIT(other));
    }
    return DTYPE_UNKNOWN;
}

static enum truth promote_beyond_numpy(struct context *ctx, dtype_set nodes, dtype_set added, struct promotion *result,
                                       struct why *why)
{
    enum dtype first = (enum dtype)set_take(&added), joined = DTYPE_UNKNOWN;
    dtype_set others = nodes & ~DTYPE_BIT(first);
    if (!others)
        return promoted(result, first, false, "the operands have one dtype");
    if (is_single(others) && first != DTYPE_STRING)
        joined = join_with_ml_dtypes(first, set_take(&others));
    if (joined)
        return promoted(result, joined, false,
                        "as ml_dtypes has it since version 0.7: its dtypes absorb Python numbers of their category, "
                        "and otherwise widen to one of NumPy's");
    if (why)
        *why = (struct why){.detail = formatted(ctx, "NumPy has no one rule for %s: it depends on the function called",
                                                nodes_text(ctx, nodes, "Python")),
                            .fix = "convert the operands first, with .astype(dtype)"};
    return UNKNOWN;
}

enum truth promote_as_numpy(struct context *ctx, const struct operand *operands, size_t count,
                            struct promotion_policy policy, struct promotion *result, struct why *why)
{
    (void)policy;
    dtype_set strong = 0;
    unsigned scalar = 0; /* the highest weak node */
    for (size_t i = 0; i < count; i++) {
        enum dtype dtype = operands[i].dtype;
        if (operands[i].kind != OPERAND_SCALAR || dtype == DTYPE_BOOL)
            strong |= DTYPE_BIT(dtype);
        else if (weak_node(dtype) > scalar)
            scalar = weak_node(dtype);
    }
    if (strong & ~NUMPY_OWN)
        return promote_beyond_numpy(ctx, strong | (scalar ? DTYPE_BIT(scalar) : 0), strong & ~NUMPY_OWN, result, why);
    if (!strong)
        return promoted(result, node_dtype(scalar), false, "Python scalars alone give their category's default dtype");

    enum dtype joined = numpy_join(strong);
    if (!scalar)
        return promoted(result, joined, false,
                        is_single(strong) ? "the operands have one dtype"
                                          : "the smallest dtype to which every operand casts safely");
    if (joined != DTYPE_BOOL && weak_node(joined) >= scalar)
        return promoted(result, joined, false, "a Python scalar takes the arrays' dtype unless its category is higher");
    if (joined == DTYPE_FLOAT16 || joined == DTYPE_FLOAT32)
        return promoted(result, DTYPE_COMPLEX64, false, "a Python complex keeps the precision of the arrays' floats");
    return promoted(result, node_dtype(scalar), false,
                    "a Python scalar of a higher category gives that category's default dtype");
}
