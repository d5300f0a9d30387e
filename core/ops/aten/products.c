/* ops/aten/products.c: products of vectors and matrices, and distances between their rows. */
#include "ops/aten/call.h"

#include "ops/aten/dtypes.h"
#include "ops/aten/strides.h"
#include "tensor/promote.h"

/* A variant gives the ranks of the two factors. */
#define RANKS(left, right) ((left)*10 + (right))

/* The product of the arguments from `first` on. Their batches do not broadcast. */
static struct tensor fixed_product(struct step *step, size_t first)
{
    const struct tensor *left = tensor_argument(step, first), *right = tensor_argument(step, first + 1);
    need_rank(step, left, variant_of(step) / 10, variant_of(step) / 10);
    need_rank(step, right, variant_of(step) % 10, variant_of(step) % 10);
    if (left->rank < 3)
        return matmul_shape(step, left, right);
    struct dim batch = need_same_size(step, left, 0, right, 0), depth = need_same_size(step, left, 2, right, 1);
    struct tensor result = SHAPED(step, batch, left->shape[1], right->shape[2]);
    count_products(step, &result, depth);
    return result;
}

static void product(struct step *step)
{
    emit_contiguous(step, fixed_product(step, 0));
}

static void emit_with_addend(struct step *step, const struct tensor *addend, struct tensor result)
{
    result.dtype = call_of(step)->dtype;
    if (addend)
        need_broadcasts_to(step, addend, &result);
    emit_contiguous(step, result);
}

static void add_product(struct step *step)
{
    emit_with_addend(step, tensor_argument(step, 0), fixed_product(step, 1));
}

/* The addend is copied into the result, so it may have another dtype. */
static void add_vector_product(struct step *step)
{
    const struct tensor *matrix = tensor_argument(step, 1);
    need_same_dtype(step, matrix, tensor_argument(step, 2));
    need_dtype_among(step, matrix, NUMBERS);
    struct tensor result = fixed_product(step, 1);
    need_broadcasts_to(step, tensor_argument(step, 0), &result);
    emit_typed(step, contiguous(step, result), matrix->dtype);
}

static void add_summed_products(struct step *step)
{
    struct tensor products = fixed_product(step, 1);
    emit_with_addend(step, tensor_argument(step, 0), axis_removed(step, &products, 0));
}

static void matmul(struct step *step)
{
    emit_contiguous(step, matmul_shape(step, tensor_argument(step, 0), tensor_argument(step, 1)));
}

/* A bias that is fused into the product must have its dtype. Otherwise it is added in place. */
static void linear(struct step *step)
{
    const struct tensor *input = tensor_argument(step, 0), *weight = tensor_argument(step, 1);
    const struct tensor *bias = optional_tensor_argument(step, 2);
    need_same_dtype(step, input, weight);
    need_rank(step, input, 1, MAX_RANK);
    need_rank(step, weight, bias && input->rank == 2 ? 2 : 1, 2);
    struct dim depth = need_same_size(step, input, input->rank - 1, weight, weight->rank - 1);
    if (bias && (input->rank == 2 || (bias->rank == 1 && is_contiguous(step, input) && is_contiguous(step, bias))))
        need_same_dtype(step, input, bias);
    else if (bias)
        need_castable(step, bias->dtype, input);
    struct tensor result = weight->rank == 2 ? with_size(step, input, input->rank - 1, weight->shape[0])
                                             : axis_removed(step, input, input->rank - 1);
    count_products(step, &result, depth);
    emit_with_addend(step, bias, result);
}

static void outer(struct step *step)
{
    const struct tensor *left = tensor_argument(step, 0), *right = tensor_argument(step, 1);
    need_rank(step, left, 1, 1);
    need_rank(step, right, 1, 1);
    emit_contiguous(step, SHAPED(step, left->shape[0], right->shape[0]));
}

/* There is no product of boolean matrices. One element is summed without it, but only for some strides. */
static void need_no_boolean_product(struct step *step, const struct tensor *result, struct dim depth)
{
    struct dim count = element_count(step, result);
    if (holds(step, count, EQUAL, dim_of(1)) != NO)
        cannot_tell(step, "it is not known whether bool is contracted to one element without a matrix product");
    need(step, (struct condition){2, {{count, EQUAL, dim_of(0)}, {depth, EQUAL, dim_of(0)}}},
         "bool cannot be contracted; convert the operands with to()");
}

/* A contracted axis of size 1 broadcasts, by a sum over its partner. */
static void tensordot(struct step *step)
{
    const struct tensor *left = tensor_argument(step, 0), *right = tensor_argument(step, 1);
    struct dims lefts = dims_argument(step, 2), rights = dims_argument(step, 3);
    EXPECT(step, lefts.count == rights.count, "%A has %d entries, but %A has %d", 2, lefts.count, 3, rights.count);
    struct tensor rows = reduce_shape(step, left, wrap_axes(step, lefts, left->rank, "dims_self"), false);
    struct tensor columns = reduce_shape(step, right, wrap_axes(step, rights, right->rank, "dims_other"), false);
    struct dim depth = dim_of(1);
    for (int i = 0; i < lefts.count; i++) {
        int here = wrap_axis(step, lefts.items[i].value, left->rank, "dims_self");
        int there = wrap_axis(step, rights.items[i].value, right->rank, "dims_other");
        need_broadcast_pair(step, left, here, right, there);
        struct dim length = smaller_of(step, settled(step, left->shape[here]), settled(step, right->shape[there]));
        depth = dim_mul(step->ctx, depth, length);
    }
    for (int axis = 0; axis < columns.rank; axis++)
        rows = axis_appended(step, &rows, columns.shape[axis], dim_unknown());
    if (left->dtype == DTYPE_BOOL)
        need_no_boolean_product(step, &rows, depth);
    count_products(step, &rows, depth);
    emit_contiguous(step, rows);
}

/* A tensor of rank 0 only scales the other. */
static void inner(struct step *step)
{
    const struct tensor *left = tensor_argument(step, 0), *right = tensor_argument(step, 1);
    if (!left->rank || !right->rank) {
        emit_result(step, ordered_as(step, left->rank ? left : right));
        return;
    }
    need_same_dtype(step, left, right);
    need_dtype_among(step, left, NUMBERS);
    struct dim depth = need_same_size(step, left, left->rank - 1, right, right->rank - 1);
    struct tensor result = axis_removed(step, left, left->rank - 1);
    for (int axis = 0; axis < right->rank - 1; axis++)
        result = axis_appended(step, &result, right->shape[axis], dim_unknown());
    count_products(step, &result, depth);
    emit_contiguous(step, result);
}

static void cross(struct step *step)
{
    const struct tensor *both[] = {tensor_argument(step, 0), tensor_argument(step, 1)};
    need_rank(step, both[1], both[0]->rank, both[0]->rank);
    int axis = axis_argument(step, 2, both[0]->rank);
    need_size(step, both[0], axis, dim_of(3));
    need_size(step, both[1], axis, dim_of(3));
    emit_contiguous(step, broadcast_shape(step, both, 2));
}

/* The first input goes through the weight, and what that gives meets the second. */
static void emit_bilinear(struct step *step, const struct tensor *left, const struct tensor *right,
                          const struct tensor *weight)
{
    need_rank(step, left, 1, MAX_RANK);
    need_rank(step, right, left->rank, left->rank);
    need_rank(step, weight, 3, 3);
    int last = left->rank - 1;
    for (int axis = 0; axis < last; axis++)
        need_same_size(step, left, axis, right, axis);
    struct dim rows = need_same_size(step, left, last, weight, 1),
               columns = need_same_size(step, right, last, weight, 2);
    struct tensor result = with_size(step, left, last, weight->shape[0]);
    count_products(step, &result, dim_mul(step->ctx, dim_add(step->ctx, rows, dim_of(1)), columns));
    emit_contiguous(step, result);
}

static void bilinear(struct step *step)
{
    const struct tensor *weight = tensor_argument(step, 2);
    emit_bilinear(step, tensor_argument(step, 0), tensor_argument(step, 1), weight);
    if (given(step, 3))
        need_element_count(step, tensor_argument(step, 3), weight->shape[0]);
}

/* Only as bilinear decomposes to it. */
static void trilinear(struct step *step)
{
    static const char *const axes[] = {"[1, 3]", "[0]", "[1, 2]", "[2, 3]"};
    for (size_t i = 0; i < COUNT(axes); i++) {
        struct dims given = dims_argument(step, 3 + i);
        if (strcmp(shape_text(step->ctx, given.items, given.count), axes[i]) != 0)
            cannot_tell(step, "there is a rule only for the axes that bilinear uses, and %A is not %s", 3 + (int)i,
                        axes[i]);
    }
    if (!dim_is(dim_argument(step, 7), 1))
        cannot_tell(step, "there is a rule only where %A is 1", 7);
    need_rank(step, tensor_argument(step, 0), 2, 2);
    emit_bilinear(step, tensor_argument(step, 0), tensor_argument(step, 2), tensor_argument(step, 1));
}

/* LAPACK gives each matrix in column order. */
static struct tensor in_columns(struct step *step, const struct tensor *matrices)
{
    struct tensor rows = contiguous(step, axes_swapped(step, matrices, matrices->rank - 2, matrices->rank - 1));
    return axes_swapped(step, &rows, rows.rank - 2, rows.rank - 1);
}

static void inverse(struct step *step)
{
    const struct tensor *matrices = tensor_argument(step, 0);
    need_rank(step, matrices, 2, MAX_RANK);
    need_square(step, matrices);
    EXPECT(step, dtype_bits(dtype_real_of(matrices->dtype)) >= 32, "%N must be at least as wide as float32, but is %Y",
           matrices, matrices->dtype);
    emit_result(step, in_columns(step, matrices));
}

static void solve_triangular(struct step *step)
{
    const struct tensor *matrices = tensor_argument(step, 0), *sides = tensor_argument(step, 1);
    need_rank(step, matrices, 2, MAX_RANK);
    need_rank(step, sides, 2, MAX_RANK);
    need_square(step, matrices);
    need_same_size(step, matrices, matrices->rank - 1, sides, sides->rank - 1 - bool_argument(step, 3));
    need_dtype_in(step, 0, matrices->dtype, DTYPES(DTYPE_FLOAT32, DTYPE_FLOAT64, DTYPE_COMPLEX64, DTYPE_COMPLEX128));
    need_batches_broadcast(step, matrices, sides, 2);
    struct tensor batch = with_size(step, matrices, matrices->rank - 2, dim_of(1));
    batch = with_size(step, &batch, batch.rank - 1, dim_of(1));
    struct tensor result = broadcast_shape(step, (const struct tensor *[]){sides, &batch}, 2);
    emit_result(step, dtype_among(matrices->dtype, FLOATS) ? in_columns(step, &result) : result);
}

/* ---- Distances ---- */

/* Euclidean distances do: always in mode 1, never in mode 2, and by default for more than 25 rows. */
struct comparison cdist_multiplies(struct step *step)
{
    const struct tensor *left = tensor_argument(step, 0), *right = tensor_argument(step, 1);
    struct real p = real_of_value(argument(step, 2));
    int64_t mode = given(step, 3) ? int_argument(step, 3) : 0;
    if (!real_is_constant(p) || p.factor != 2 || mode)
        return (struct comparison){dim_of(real_is_constant(p) && p.factor == 2 && mode == 1), AT_LEAST, dim_of(1)};
    struct dim rows = dim_max(step->ctx, left->shape[left->rank - 2], right->shape[right->rank - 2]);
    return (struct comparison){dim_sub(step->ctx, rows, dim_of(25)), AT_LEAST, dim_of(1)};
}

/* In that product, each row has two more columns, which add the squared norms. */
static void count_distances(struct step *step, const struct tensor *result, struct dim columns)
{
    struct comparison multiplies = cdist_multiplies(step);
    struct dim times = is_at_least(step, multiplies.left, multiplies.right);
    if (!dim_is(times, 0) && !dim_is(columns, 0))
        count_products(step, result, dim_mul(step->ctx, times, dim_add(step->ctx, columns, dim_of(2))));
}

static void cdist(struct step *step)
{
    const struct tensor *left = tensor_argument(step, 0), *right = tensor_argument(step, 1);
    need_not_negative(step, 2);
    need_rank(step, left, 2, MAX_RANK);
    need_rank(step, right, 2, MAX_RANK);
    EXPECT(step, !given(step, 3) || (uint64_t)int_argument(step, 3) <= 2, "%A must be 0, 1 or 2, but is %V", 3,
           argument(step, 3));
    struct dim depth = need_same_size(step, left, left->rank - 1, right, right->rank - 1);
    need_batches_broadcast(step, left, right, 2);
    struct tensor rows = with_size(step, left, left->rank - 1, dim_of(1));
    struct tensor others = with_size(step, right, right->rank - 1, dim_of(1));
    struct tensor columns = axes_swapped(step, &others, others.rank - 2, others.rank - 1);
    struct tensor result = broadcast_shape(step, (const struct tensor *[]){&rows, &columns}, 2);
    count_distances(step, &result, depth);
    emit_contiguous(step, result);
}

static void pdist(struct step *step)
{
    const struct tensor *self = tensor_argument(step, 0);
    need_not_negative(step, 1);
    need_rank(step, self, 2, 2);
    if (holds(step, self->shape[0], AT_MOST, dim_of(1)) != YES)
        need_dtype_among(step, self, FLOATS);
    need_contiguous(step, self);
    struct dim pairs = dim_mul(step->ctx, self->shape[0], dim_sub(step->ctx, self->shape[0], dim_of(1)));
    emit_contiguous(step, SHAPED(step, dim_floordiv(step->ctx, pairs, dim_of(2))));
}

static void pairwise_distance(struct step *step)
{
    for (size_t index = 0; index < 2; index++)
        need_dtype_among(step, tensor_argument(step, index), REALS);
    struct tensor both =
        broadcast_shape(step, (const struct tensor *[]){tensor_argument(step, 0), tensor_argument(step, 1)}, 2);
    struct tensor result =
        both.rank ? reduce_shape(step, &both, (axis_set)1 << (both.rank - 1), bool_argument(step, 4)) : both;
    emit_contiguous(step, result);
}

/* Integers are converted to the common dtype. The two are then broadcast, so one of rank 0 promotes as any other. */
static void cosine_similarity(struct step *step)
{
    const struct tensor *pair[] = {tensor_argument(step, 0), tensor_argument(step, 1)};
    struct tensor both = broadcast_shape(step, pair, 2);
    struct tensor result = reduce_shape(step, &both, (axis_set)1 << axis_argument(step, 2, axis_count(&both)), false);
    enum dtype dtype = call_of(step)->dtype;
    for (size_t i = 0; i < COUNT(pair); i++)
        if (dtype_among(pair[i]->dtype, FLOATS))
            dtype = promoted_pair(step, dtype, pair[i]->dtype);
    emit_typed(step, contiguous(step, result), dtype);
}

#define WEIGHED "*, Scalar beta=1, Scalar alpha=1) -> Tensor"

const struct aten_row aten_products[] = {
    {"matmul" BINARY, matmul, AS_ALL, NUMBERS, OUT},
    {"linalg_matmul" BINARY, matmul, AS_ALL, NUMBERS},
    {"linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor", linear, AS_FIRST, NUMBERS, OUT},
    {"dot(Tensor self, Tensor tensor) -> Tensor", product, AS_ALL, NUMBERS, OUT, RANKS(1, 1)},
    {"vdot" BINARY, product, AS_ALL, NUMBERS, OUT, RANKS(1, 1)},
    {"mv(Tensor self, Tensor vec) -> Tensor", product, AS_ALL, NUMBERS, OUT, RANKS(2, 1)},
    {"mm(Tensor self, Tensor mat2) -> Tensor", product, AS_ALL, NUMBERS, OUT, RANKS(2, 2)},
    {"bmm(Tensor self, Tensor mat2) -> Tensor", product, AS_ALL, NUMBERS, OUT, RANKS(3, 3)},
    {"addmv(Tensor self, Tensor mat, Tensor vec, " WEIGHED, add_vector_product, AS_FIRST, COMPUTED, IN_PLACE | OUT,
     RANKS(2, 1)},
    {"addmm(Tensor self, Tensor mat1, Tensor mat2, " WEIGHED, add_product, AS_ALL, NUMBERS, IN_PLACE | OUT,
     RANKS(2, 2)},
    {"baddbmm(Tensor self, Tensor batch1, Tensor batch2, " WEIGHED, add_product, AS_ALL, NUMBERS, IN_PLACE | OUT,
     RANKS(3, 3)},
    {"addbmm(Tensor self, Tensor batch1, Tensor batch2, " WEIGHED, add_summed_products, AS_ALL, NUMBERS, IN_PLACE | OUT,
     RANKS(3, 3)},
    {"outer(Tensor self, Tensor vec2) -> Tensor", outer, AS_PROMOTED, COMPUTED, OUT},
    {"tensordot(Tensor self, Tensor other, int[] dims_self, int[] dims_other) -> Tensor", tensordot, AS_ALL, COMPUTED,
     OUT},
    {"inner" BINARY, inner, AS_PROMOTED, COMPUTED},
    {"linalg_cross(Tensor self, Tensor other, *, int dim=-1) -> Tensor", cross, AS_ALL, NUMBERS, OUT},
    {"bilinear(Tensor input1, Tensor input2, Tensor weight, Tensor? bias=None) -> Tensor", bilinear, AS_ALL, NUMBERS},
    {"_trilinear(Tensor i1, Tensor i2, Tensor i3, int[] expand1, int[] expand2, int[] expand3, int[] sumdim, int "
     "unroll_dim=1) -> Tensor",
     trilinear, AS_ALL, NUMBERS},
    {"linalg_inv(Tensor A) -> Tensor", inverse, AS_FIRST, INEXACT},
    {"linalg_solve_triangular(Tensor self, Tensor B, *, bool upper, bool left=True, bool unitriangular=False) -> "
     "Tensor",
     solve_triangular, AS_ALL, INEXACT},

    {"cdist(Tensor x1, Tensor x2, float p=2., int? compute_mode=None) -> Tensor", cdist, AS_ALL, FLOATS},
    {"_cdist_forward(Tensor x1, Tensor x2, float p, int? compute_mode) -> Tensor", cdist, AS_ALL, FLOATS, OUT},
    {"_pdist_forward(Tensor self, float p=2.) -> Tensor", pdist, AS_FIRST, COMPUTED, OUT},
    {"pairwise_distance(Tensor x1, Tensor x2, float p=2., float eps=9.9999999999999995e-07, bool keepdim=False) -> "
     "Tensor",
     pairwise_distance, AS_FLOAT, REALS},
    {"cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08) -> Tensor", cosine_similarity, AS_PROMOTED,
     FLOATS},
    {0},
};
