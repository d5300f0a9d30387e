/* ops/aten/call.h: what an ATen rule has besides graph/step.h: arguments by role, and results.
 *
 * The result's dtype and device are settled from the row before the rule runs, so a rule deals in shapes and strides.
 * Every tensor argument has a known rank and dtype by then. */
#ifndef SHAPED_OPS_ATEN_CALL_H
#define SHAPED_OPS_ATEN_CALL_H

#include "ops/aten/row.h"
#include "ops/rules/rules.h"
#include "tensor/device.h"

/* Parameters that mean the same in every schema, wherever they stand. */
enum role {
    ROLE_BIAS,
    ROLE_CEIL_MODE,
    ROLE_DEVICE,
    ROLE_DILATION,
    ROLE_DIM,
    ROLE_DTYPE,
    ROLE_GROUPS,
    ROLE_KEEPDIM,
    ROLE_KERNEL_SIZE,
    ROLE_LAYOUT,
    ROLE_MEMORY_FORMAT,
    ROLE_OUTPUT_PADDING,
    ROLE_PADDING,
    ROLE_REDUCTION,
    ROLE_RUNNING_MEAN,
    ROLE_RUNNING_VAR,
    ROLE_SIZE,
    ROLE_STRIDE,
    ROLE_TRAINING,
    ROLE_TRANSPOSED,
    ROLE_WEIGHT,
    ROLE_COUNT
};

enum aten_form { FORM_PLAIN, FORM_IN_PLACE, FORM_COPYING, FORM_OUT, FORM_COUNT };

typedef void element_check(struct step *step);

/* No kernel converts a number from a later parameter. */
enum { MOST_CONVERTED = 8 };

/* A row in one of its forms, with what was read from its schema. It lives in the context's lasting memory. */
struct aten_operation {
    struct operation operation;
    const struct aten_row *row;
    enum aten_form form;
    const struct position_row *positions_row; /* NULL if positions are not followed through it */
    element_check *check_elements;            /* or NULL */
    const struct kernel_gap *kernel_gap;      /* or NULL */
    unsigned conversions[MOST_CONVERTED];     /* for each parameter, what aten_conversion() gives */
    bool writes_result;                       /* into its first argument */
    uint32_t operands;                        /* bit i is set if parameter i is one */
    uint8_t positions[ROLE_COUNT];            /* past the last parameter for a role that the schema lacks */
};

/* Fills in the rest of an operation whose signature, row and form are set. */
void aten_prepare(struct aten_operation *operation);

/* ---- Elements, after the rule has run (elements.c, positions.c) ---- */

/* Whether the schema's name, without its overload, is among the names, each of which stands between spaces. */
bool schema_is_among(const char *schema, const char *names);

element_check *aten_element_check(const char *schema);
const struct position_row *aten_position_row(const char *schema);
void aten_follow_positions(struct step *step, const struct position_row *row);

/* ---- What the CPU's kernels take, after the rule has run (kernels.c, scalars.c) ---- */

/* The dtypes that the CPU lacks for the operator, or NULL; and the check, which other devices pass. */
const struct kernel_gap *aten_kernel_gap(const char *schema);
void aten_need_kernel(struct step *step);

/* How the kernel converts a number in that parameter, or 0 if it takes any; and the check that each such number fits.
 */
unsigned aten_conversion(const char *schema, const char *parameter);
void aten_check_scalars(struct step *step);

/* When a call of `cdist` goes by a matrix product, and not by a kernel of its own (products.c). */
struct comparison cdist_multiplies(struct step *step);

struct aten_call {
    const struct aten_operation *operation;
    enum dtype dtype;   /* of the result */
    enum dtype common;  /* that the operands are converted to */
    const char *device; /* NULL if unknown */
};

static inline const struct aten_call *call_of(const struct step *step)
{
    return step->notes;
}

/* Once the rule has run. */
static inline const struct tensor *first_result(const struct step *step)
{
    return &step->outputs.items[0]->tensor;
}

static inline int variant_of(const struct step *step)
{
    return call_of(step)->operation->row->variant;
}

/* False for a call by itself, as in `infer`, whose tensors have no elements or storage to speak of. */
static inline bool is_in_graph(const struct step *step)
{
    return step->node->output_count;
}

/* ---- Arguments ---- */

/* For the readers of graph/step.h, to which a parameter that the schema lacks is None. */
static inline size_t position_of(const struct step *step, enum role role)
{
    return call_of(step)->operation->positions[role];
}

/* False for None. */
static inline bool flag_argument(struct step *step, size_t index)
{
    return given(step, index) && bool_argument(step, index);
}

/* Whether it is known to be on this kind of device, such as "cuda". */
static inline bool is_on(const struct tensor *tensor, const char *kind)
{
    return tensor->device && starts_with(tensor->device, kind);
}

static inline bool on_cpu(const struct tensor *tensor)
{
    return is_on(tensor, "cpu");
}

/* A tensor whose device is unknown is neither on the CPU nor off it, and is laid out as if on it. */
static inline bool off_cpu(const struct tensor *tensor)
{
    return tensor->device && !on_cpu(tensor);
}

const char *parameter_name(const struct step *step, size_t index);

/* One of `count` axes, counted from the front. */
int axis_argument(struct step *step, size_t index, int count);

/* An integer that is needed to be at least `least`. */
struct dim bounded_argument(struct step *step, size_t index, int64_t least);

/* A tensor whose shape is a list of sizes, each of which is needed to be at least 0. */
struct tensor shape_argument(struct step *step, size_t index);

/* The same, with the list of strides that follows it. */
struct tensor strided_argument(struct step *step, size_t index);

/* The index of a string among `choices`, which end with NULL; -1 for None. Refuses any other. */
int choice_argument(struct step *step, size_t index, const char *const *choices);

/* A ScalarType, or `fallback` for None. */
enum dtype dtype_argument(struct step *step, size_t index, enum dtype fallback);

/* `memory_format`, or `fallback` for None. */
int format_argument(struct step *step, int fallback);

/* A number of any kind. A complex one is unknown. */
struct real real_of_value(const struct value *value);

/* A list of one or more tensors. */
struct tensors some_tensors_argument(struct step *step, size_t index);
/* The same, or a tensor by itself. */
struct tensors tensor_or_list_argument(struct step *step, size_t index);

/* ---- Checks ---- */

/* Of a floating-point argument, as far as it is known. */
void need_not_negative(struct step *step, size_t index);
void need_finite(struct step *step, size_t index);

/* Needs it to be no larger than the next argument. */
void need_ordered(struct step *step, size_t index);

/* need_broadcast_pair() for all axes but the last `spared`. Call it before a product of changed copies, whose own
 * message could not name the arguments. */
void need_batches_broadcast(struct step *step, const struct tensor *a, const struct tensor *b, int spared);

/* Needs an axis to have elements, unless `picks` of them are none. */
void need_pickable(struct step *step, const struct tensor *tensor, int axis, struct dim picks);

void need_dtype(struct step *step, const struct tensor *tensor, enum dtype dtype);

/* Needs the dtype to be one of a list that ends with DTYPE_UNKNOWN. `index` is the argument that has it, or is it. */
void need_dtype_in(struct step *step, size_t index, enum dtype dtype, const enum dtype *choices);

#define DTYPES(...) ((const enum dtype[]){__VA_ARGS__, DTYPE_UNKNOWN})
#define KERNEL_FLOATS DTYPES(DTYPE_FLOAT32, DTYPE_FLOAT16, DTYPE_BFLOAT16)

/* Needs the last axis to have stride 1, if the strides are known. */
void need_packed_rows(struct step *step, const struct tensor *tensor);

/* Refuses a tensor that is known not to be contiguous. */
void need_contiguous(struct step *step, const struct tensor *tensor);

/* Of a tensor that is written to: needs that no axis repeats one element. */
void need_no_overlap(struct step *step, const struct tensor *target);

/* Needs int64 or int32. */
void need_index_dtype(struct step *step, const struct tensor *tensor);

/* ---- Results. Each gets the call's device. ---- */

/* A tensor of this shape, which is copied, with nothing else set. */
struct tensor tensor_of(struct step *step, const struct dim *shape, int rank);

#define SHAPED(step, ...) tensor_of(step, (struct dim[]){__VA_ARGS__}, (int)COUNT(((struct dim[]){__VA_ARGS__})))

/* With this dtype, and the strides that it has; NULL ones are unknown. */
void emit_typed(struct step *step, struct tensor tensor, enum dtype dtype);

/* The same with the call's dtype. */
void emit_result(struct step *step, struct tensor tensor);

/* The same with contiguous strides. */
void emit_contiguous(struct step *step, struct tensor tensor);

/* A view of the first argument, with the call's dtype. */
void emit_alias(struct step *step, struct tensor tensor);

/* One for each result in the schema: the last of several holds indices. */
void emit_with_indices(struct step *step, struct tensor tensor);

/* Whether `output_mask`, the last argument, asks for one of three gradients. */
bool wants_gradient(struct step *step, size_t which);

/* Three, of which those that are not wanted are None. */
void emit_gradients(struct step *step, const struct tensor *gradients);

/* For a pointwise call in which a rank or a dtype is not known: emits the rest, and cannot tell. Otherwise returns. */
void emit_if_partial(struct step *step, struct aten_call *call);

#endif
