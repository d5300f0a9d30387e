/* ops/aten/collectives.c: the functional collectives of torch.distributed, as one rank sees them. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"

/* The first argument, which the coalesced forms give as a list. */
static struct tensors inputs_argument(struct step *step)
{
    assume(step, "the other ranks of the group take part, with sizes that match");
    return tensor_or_list_argument(step, 0);
}

/* An operation may also be an object, which says nothing of types. Complex numbers can only be added. */
static void need_reduction(struct step *step, const struct tensor *input)
{
    static const char *const names[] = {"sum", "avg",  "premul_sum", "product", "min",
                                        "max", "band", "bor",        "bxor",    NULL};
    enum { PRODUCT = 3, BITWISE_AND = 6 };
    int choice = argument(step, 1)->kind == VALUE_STRING ? choice_argument(step, 1, names) : 0;
    if (choice >= PRODUCT)
        need_dtype_among(step, input, choice >= BITWISE_AND ? BITWISE : ORDERED);
}

static void emit_like(struct step *step, const struct tensor *input, struct tensor result)
{
    emit_typed(step, contiguous(step, result), input->dtype);
}

static void all_reduce(struct step *step)
{
    struct tensors inputs = inputs_argument(step);
    need_reduction(step, inputs.items[0]);
    for (size_t i = 0; i < inputs.count; i++) {
        need_same_dtype(step, inputs.items[0], inputs.items[i]);
        emit_like(step, inputs.items[i], *inputs.items[i]);
    }
}

static void broadcast(struct step *step)
{
    const struct tensor *input = inputs_argument(step).items[0];
    bounded_argument(step, 1, 0);
    emit_result(step, is_contiguous(step, input) ? *input : with_shape(step, input, input->shape, input->rank));
}

static void all_gather(struct step *step)
{
    struct tensors inputs = inputs_argument(step);
    struct dim ranks = bounded_argument(step, 1, 1);
    for (size_t i = 0; i < inputs.count; i++) {
        const struct tensor *input = inputs.items[i];
        struct dim rows = dim_mul(step->ctx, axis_size(input, 0), ranks);
        emit_like(step, input, input->rank ? with_size(step, input, 0, rows) : SHAPED(step, rows));
    }
}

static void reduce_scatter(struct step *step)
{
    struct tensors inputs = inputs_argument(step);
    struct dim ranks = bounded_argument(step, 2, 1);
    for (size_t i = 0; i < inputs.count; i++) {
        const struct tensor *input = inputs.items[i];
        need_rank(step, input, 1, MAX_RANK);
        need_reduction(step, input);
        emit_like(step, input, with_size(step, input, 0, need_multiple(step, input, 0, ranks)));
    }
}

static void all_to_all(struct step *step)
{
    const struct tensor *input = inputs_argument(step).items[0];
    struct dims received = dims_argument(step, 1), sent = dims_argument(step, 2);
    need_rank(step, input, 1, MAX_RANK);
    if (!received.count || !sent.count)
        cannot_tell(step, "without a size for each rank, the size of the group is not known");
    EXPECT(step, received.count == sent.count, "%A has %d entries, but %A has %d", 1, received.count, 2, sent.count);
    need_split(step, input, 0, sent);
    struct dim rows = dim_of(0);
    for (int i = 0; i < received.count; i++) {
        need_that(step, received.items[i], AT_LEAST, dim_of(0), "entry %d of %A must be at least 0, but is %D", i, 1,
                  received.items[i]);
        rows = dim_add(step->ctx, rows, received.items[i]);
    }
    emit_like(step, input, with_size(step, input, 0, rows));
}

/* It gives back the very tensors that it is given. */
static void wait_for(struct step *step)
{
    const struct value *awaited = argument(step, 0);
    if (awaited->kind == VALUE_TENSOR) {
        emit(step, awaited);
        return;
    }
    for (size_t i = 0, count = some_tensors_argument(step, 0).count; i < count; i++)
        emit(step, awaited->items[i]);
}

#define GROUP "Any group_name, Dict(str, Any)? config=None) -> Tensor"
#define SPLITS "(Tensor input, SymInt[] output_split_sizes, SymInt[] input_split_sizes, "

const struct aten_row c10d_collectives[] = {
    {"all_reduce(Tensor input, Any reduce_op, " GROUP, all_reduce, AS_FIRST, STORED},
    {"all_reduce_(Tensor(a!) input, Any reduce_op, " GROUP "(a!)", all_reduce, AS_FIRST, STORED},
    {"all_reduce_coalesced(Tensor[] inputs, Any reduce_op, " GROUP "[]", all_reduce, AS_FIRST, STORED},
    {"all_gather_into_tensor(Tensor input, int group_size, " GROUP, all_gather, AS_FIRST, STORED},
    {"all_gather_into_tensor_coalesced(Tensor[] inputs, int group_size, " GROUP "[]", all_gather, AS_FIRST, STORED},
    {"reduce_scatter_tensor(Tensor input, str reduce_op, int group_size, " GROUP, reduce_scatter, AS_FIRST, STORED},
    {"reduce_scatter_tensor_coalesced(Tensor[] inputs, str reduce_op, int group_size, " GROUP "[]", reduce_scatter,
     AS_FIRST, STORED},
    {"all_to_all_single" SPLITS GROUP, all_to_all, AS_FIRST, STORED},
    {"broadcast(Tensor input, int src, Any group_name) -> Tensor", broadcast, AS_FIRST, STORED},
    {"broadcast_(Tensor(a!) input, int src, Any group_name) -> Tensor(a!)", broadcast, AS_FIRST, STORED},
    {"wait_tensor(Tensor tensor) -> Tensor", wait_for, AS_FIRST, STORED},
    {"wait_tensors(Tensor[] tensors) -> Tensor[]", wait_for, AS_FIRST, STORED},
    {"_wrap_tensor_autograd(Tensor input) -> Tensor", wait_for, AS_FIRST, STORED},
    {0},
};

const struct aten_row c10d_collectives_with_gradients[] = {
    {"all_gather_into_tensor(Tensor input, int group_size, Any group_name) -> Tensor", all_gather, AS_FIRST, STORED},
    {"reduce_scatter_tensor(Tensor input, str reduce_op, int group_size, Any group_name) -> Tensor", reduce_scatter,
     AS_FIRST, STORED},
    {"all_to_all_single" SPLITS "Any group_name) -> Tensor", all_to_all, AS_FIRST, STORED},
    {0},
};
