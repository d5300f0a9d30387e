/* ops/torch/table.c: the operators of an exported program: ATen's, and then these. */
#include "ops/torch/torch.h"

#include <stdlib.h>

#define ROW(name, apply, ...)                                                                                          \
    {                                                                                                                  \
        name, NULL, apply, __VA_ARGS__                                                                                 \
    }
#define ARITHMETIC(name, ...) ROW(name, torch_arithmetic, &(const struct arithmetic){__VA_ARGS__})
#define COMPARISON(name, ...) ROW(name, torch_compare, &(const struct ordering){__VA_ARGS__})
#define ROUNDING(name, way) ROW(name, torch_round, &(const enum rounding){way})

/* Sorted bytewise. */
static const struct operation operations[] = {
    ROW("aten._assert_async", torch_assert_tensor),
    ROW("aten._assert_async.msg", torch_assert_tensor),
    ROW("aten._assert_scalar", torch_assert),
    ROW("aten.promote_types", torch_promote),
    ROW("aten.sym_constrain_range", torch_constrain, &(const int64_t){INT64_MIN}),
    ROW("aten.sym_constrain_range_for_size", torch_constrain, &(const int64_t){0}),
    ROW("higher_order.auto_functionalized", torch_functionalized),
    ROW("higher_order.auto_functionalized_v2", torch_functionalized_views),
    ROW("higher_order.cond", torch_cond),
    ROW("higher_order.invoke_subgraph", torch_wrap),
    ROW("higher_order.map_impl", torch_map),
    ROW("higher_order.scan", torch_scan),
    ROW("higher_order.tag_activation_checkpoint", torch_wrap),
    ROW("higher_order.while_loop", torch_while_loop),
    ROW("higher_order.wrap", torch_wrap),
    ROW("higher_order.wrap_with_autocast", torch_autocast),
    ROW("higher_order.wrap_with_set_grad_enabled", torch_wrap),
    ROUNDING("math.ceil", ROUND_UP),
    ROUNDING("math.floor", ROUND_DOWN),
    ROUNDING("math.trunc", ROUND_TO_ZERO),
    ARITHMETIC("operator.add", dim_add, real_add),
    ROW("operator.and_", torch_and),
    COMPARISON("operator.eq", EQUAL),
    ARITHMETIC("operator.floordiv", dim_floordiv),
    COMPARISON("operator.ge", AT_LEAST),
    ROW("operator.getitem", torch_get_item),
    COMPARISON("operator.gt", AT_LEAST, 1),
    COMPARISON("operator.le", AT_MOST),
    COMPARISON("operator.lt", AT_MOST, -1),
    ARITHMETIC("operator.mod", dim_mod),
    ARITHMETIC("operator.mul", dim_mul, real_mul),
    COMPARISON("operator.ne", NOT_EQUAL),
    ROW("operator.neg", torch_sign, &(const int64_t){-1}),
    ROW("operator.or_", torch_or),
    ROW("operator.pos", torch_sign, &(const int64_t){1}),
    ROW("operator.pow", torch_power),
    ARITHMETIC("operator.sub", dim_sub, real_sub),
    ARITHMETIC("operator.truediv", NULL, real_div),
    ROW("torch._sym_sqrt", torch_square_root),
    ROW("torch.sym_float", torch_to_float),
    ROUNDING("torch.sym_int", ROUND_TO_ZERO),
    ROW("torch.sym_ite", torch_choose),
    ARITHMETIC("torch.sym_max", dim_max),
    ARITHMETIC("torch.sym_min", dim_min),
    ROW("torch.sym_not", torch_not),
    ROW("torch.sym_sqrt", torch_square_root),
};

static int by_name(const void *name, const void *operation)
{
    return strcmp(name, ((const struct operation *)operation)->name);
}

static const struct operation *find_own(const char *op)
{
    char name[64];
    size_t size = 0;
    op += !strncmp(op, "torch.ops.", 10) ? 10 : !strncmp(op, "_operator.", 10) ? 1 : 0;
    for (; *op && strcmp(op, ".default") != 0; op++) {
        if (size == sizeof name - 1)
            return NULL;
        bool colons = op[0] == ':' && op[1] == ':';
        name[size++] = (char)(colons ? '.' : *op);
        op += colons;
    }
    name[size] = 0;
    return bsearch(name, operations, COUNT(operations), sizeof *operations, by_name);
}

static const struct operation *find(struct context *ctx, const struct node *node)
{
    const struct operation *operation = aten_operators.find(ctx, node);
    return operation ? operation : find_own(node->op);
}

/* The kernel that traces an LSTM on the CPU stacks its states without dropping each one's own leading axis. */
static int spurious_axis(struct context *ctx, const struct node *node, const struct tensor *declared)
{
    const struct operation *operation = declared->rank == 4 && dim_is(declared->shape[1], 1) ? find(ctx, node) : NULL;
    return operation && strcmp(operation->name, "aten.lstm.input") == 0 ? 1 : -1;
}

static void list(struct context *ctx, operator_listing *listing)
{
    aten_operators.list(ctx, listing);
    for (size_t i = 0; i < COUNT(operations); i++)
        PUSH(ctx, listing, {operations[i].name, NULL});
}

/* The only floats that are read are the program's own literals, which training does not change. */
static enum element_use element_use(__attribute__((unused)) const struct node *node)
{
    return USES_AS_SIZES;
}

static bool may_ignore_data(const struct node *node)
{
    static const char *const marks[] = {"sym_", "_like", ".new_", "_as.", "to.other", ".copy", ".fill", ".zero"};
    for (size_t i = 0; i < COUNT(marks); i++)
        if (strstr(node->op, marks[i]))
            return true;
    return false;
}

const struct operator_set torch_operators = {
    "torch",        find, list, torch_cast_arguments, element_use, may_ignore_data, .spurious_axis = spurious_axis,
    .strided = true};
