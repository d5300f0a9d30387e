/* Random types for the tests of laws. */
#include "tests/unit/types/random.h"

#include "parse/parse.h"
#include "tensor/layout.h"
#include "tensor/scope.h"
#include "tests/unit/support.h"
#include "types/relation.h"

struct parsing {
    const char *text;
    const struct type *type;
};

static void parse_text(struct context *ctx, void *argument)
{
    struct parsing *parsing = argument;
    parsing->type = parse_type(ctx, parsing->text, strlen(parsing->text), RULES_NONE);
}

const struct type *type_from(struct context *ctx, const char *text)
{
    struct parsing parsing = {text};
    with_dim_scopes(ctx, parse_text, &parsing);
    return parsing.type;
}

static bool one_in(int count)
{
    return random_between(1, count) == 1;
}

static struct dim random_dim(struct context *ctx)
{
    static const char *const dims[] = {"1", "2", "2",     "3",      "3",      "?",      "?",
                                       "0", "n", "2*n+1", "?:2..4", "r:2..3", "\"a b\""};
    const char *text = RANDOM_OF(dims);
    return parse_dim(ctx, text, strlen(text));
}

static const struct dim *random_strides(struct context *ctx, const struct tensor *tensor)
{
    if (!tensor_is_static(tensor) || one_in(2))
        return format_strides(ctx, tensor->shape, tensor->rank, tensor->rank == 4 && one_in(2));
    struct dim *strides = NEW(ctx, struct dim, tensor->rank);
    for (int i = 0; i < tensor->rank; i++)
        strides[i] = dim_of(random_between(0, 3));
    return strides;
}

const struct type *random_tensor(struct context *ctx)
{
    static const char *const devices[] = {NULL, NULL, NULL, NULL, "cpu", "cuda:0"};
    static const int ranks[] = {RANK_UNKNOWN, 0, 1, 1, 2, 2, 2, 4};
    struct dim shape[4];
    struct tensor tensor = {
        .dtype = one_in(8) ? (enum dtype)random_between(0, DTYPE_COUNT - 1) : one_in(3) * DTYPE_FLOAT32,
        .rank = RANDOM_OF(ranks),
        .shape = shape,
        .device = RANDOM_OF(devices),
        .requires_grad = one_in(6) ? truth_of(one_in(2)) : UNKNOWN,
        .definedness = one_in(12) ? (enum definedness)random_between(1, 2) : DEFINED,
        .weak = one_in(12),
        .inferred = one_in(12),
    };
    for (int i = 0; i < tensor.rank; i++)
        shape[i] = random_dim(ctx);
    if (tensor.rank > 0 && one_in(6))
        shape[random_between(0, tensor.rank - 1)] = dim_run(ctx, "b", one_in(2));
    if (one_in(3))
        tensor.strides = random_strides(ctx, &tensor);
    return type_tensor(ctx, &tensor);
}

/* Each name has one definition, since classes and enums compare by name. */
static const char *const leaves[] = {"int",
                                     "int",
                                     "float",
                                     "complex",
                                     "number",
                                     "bool",
                                     "str",
                                     "None",
                                     "None",
                                     "Tensor",
                                     "T",
                                     "tVal",
                                     "TypeVar('a b')",
                                     "TypeVar('int')",
                                     "Literal[1]",
                                     "Literal[-2]",
                                     "Literal[True]",
                                     "Literal[False]",
                                     "Literal['a\\n\"]']",
                                     "tuple",
                                     "Enum[m.E, int](A, B)",
                                     "Enum['é f', str]('def', 'a,b')",
                                     "__torch__.m.Bare",
                                     "Function[m.f](def 'f(int n) -> int')",
                                     "Class[m.A](w: Tensor, def 'run(Tensor? x) -> Tensor', def 'size() -> int')",
                                     "Class[m.B, module](def 'run(Tensor x) -> Tensor')",
                                     "Interface[m.I](def 'run(Tensor x) -> Tensor')",
                                     "Interface[m.J](def 'run(Tensor x) -> Tensor')",
                                     "Interface[m.K, module](def 'run(Tensor x) -> Tensor?')",
                                     "Interface[m.L]()"};

static const struct type *random_leaf(struct context *ctx)
{
    if (one_in(3))
        return random_tensor(ctx);
    return one_in(8) ? type_plain((enum kind)random_between(0, PLAIN_KIND_COUNT - 1))
                     : type_from(ctx, RANDOM_OF(leaves));
}

static const struct type *random_tuple(struct context *ctx, const struct type *const *elements, size_t count)
{
    static const char *const fields[] = {"x", "y z", "def"};
    const struct type *plain = type_tuple(ctx, elements, count);
    if (plain->traits & HAS_ANY || !one_in(3))
        return plain;
    return type_named_tuple(ctx, one_in(2) ? "m.P" : "m.Q", fields, elements, count);
}

const struct type *random_type(struct context *ctx, int depth)
{
    if (!depth || one_in(4))
        return random_leaf(ctx);
    const struct type *parts[3];
    for (size_t i = 0; i < COUNT(parts); i++)
        parts[i] = random_type(ctx, i ? depth / 2 : depth - 1);
    switch (random_between(0, 7)) {
    case 0:
        return type_wrap(ctx, (enum kind)random_between(KIND_OPTIONAL, KIND_STATE), parts[0]);
    case 1:
        return type_list(ctx, parts[0], one_in(2) ? LENGTH_UNKNOWN : random_between(0, 2));
    case 2:
        return type_dict(ctx, one_in(2) ? type_plain(KIND_STR) : random_tensor(ctx), parts[0]);
    case 3:
        return type_open_tuple(ctx, parts[0]);
    case 4:
    case 5:
        return type_union(ctx, parts, random_between(2, 3));
    default:
        return random_tuple(ctx, parts, random_between(0, 3));
    }
}

static const struct type *wider(struct context *ctx, const struct type *type)
{
    const struct type *pair[] = {type, type->kind == KIND_TENSOR ? random_tensor(ctx) : random_leaf(ctx)};
    return type_unify(ctx, pair, 2, (struct unify_options){.default_to_union = true}, NULL);
}

const struct type *random_neighbour(struct context *ctx, const struct type *type)
{
    bool any_part_serves = type->count && !type->name && type->kind != KIND_DICT;
    if (any_part_serves && !one_in(4)) {
        const struct type **parts = scratch_copy(ctx, type->parts, type->count * sizeof *parts);
        int64_t at = random_between(0, (int64_t)type->count - 1);
        parts[at] = random_neighbour(ctx, parts[at]);
        return type_with_parts(ctx, type, parts);
    }
    if (type->kind == KIND_LIST && one_in(2))
        return type_list(ctx, type->parts[0], LENGTH_UNKNOWN);
    if (type->kind == KIND_TUPLE && type->count && one_in(2))
        return one_in(2) ? random_tuple(ctx, type->parts, type->count)
                         : type_open_tuple(ctx, type_union(ctx, type->parts, type->count));
    return one_in(4) ? random_leaf(ctx) : wider(ctx, type);
}
