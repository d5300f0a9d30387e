/* ops/schema/operands.h: how a rule reads inputs and attributes as ONNX spells them, and emits its results. */
#ifndef SHAPED_OPS_SCHEMA_OPERANDS_H
#define SHAPED_OPS_SCHEMA_OPERANDS_H

#include "ops/rules/branches.h"
#include "ops/rules/positions.h"
#include "ops/rules/rules.h"
#include "ops/schema/schema.h"

static inline int opset(const struct step *step)
{
    return schema_of(step)->opset;
}

static inline int variant(const struct step *step)
{
    return schema_of(step)->row->variant;
}

/* ---- Attributes. The schema has checked their types. ---- */

/* NULL if the node lacks it. */
const struct value *attribute(const struct step *step, const char *name);

/* The same, but a long list is not unpacked: see graph/stored.h. */
const struct value *attribute_as_stored(const struct step *step, const char *name);

/* The least and the greatest of a list of integers of any length. If it is empty or absent, the least is the greater.
 */
struct range attribute_range(struct step *step, const char *name);

int64_t int_attribute(const struct step *step, const char *name, int64_t fallback);

/* ONNX Runtime takes 1 alone for true. */
static inline bool flag_attribute(const struct step *step, const char *name, bool fallback)
{
    return int_attribute(step, name, fallback) == 1;
}

bool attribute_is(const struct step *step, const char *name, const char *string);

/* Refuses a number that is not from `least` to `most`. */
int64_t bounded_attribute(struct step *step, const char *name, int64_t fallback, int64_t least, int64_t most);
/* Refuses a number below 1. */
struct dim positive_attribute(struct step *step, const char *name, int64_t fallback);

/* The attribute `axis`, counted from the front. */
int axis_attribute(struct step *step, int64_t fallback, int rank);

/* A list of integers; empty if the node lacks it. */
struct dims list_attribute(struct step *step, const char *name);
/* A subgraph, which must have so many outputs. */
static inline const struct graph *graph_attribute(struct step *step, const char *name, size_t outputs)
{
    return need_outputs(step, attribute(step, name)->graph, name, outputs);
}
/* The dtype that an attribute gives by number. */
enum dtype dtype_attribute(struct step *step, const char *name, enum dtype fallback);

/* ---- Inputs ---- */

/* A tensor whose rank may be unknown. */
static inline const struct tensor *any_tensor(const struct step *step, size_t index)
{
    return &argument(step, index)->tensor;
}

/* All the inputs, as tensors of known rank. */
struct tensors all_tensors(struct step *step);

/* Puts a tensor in the place of an input for the rest of the step, so that messages call it by that input's name. */
const struct tensor *stand_in(struct step *step, size_t index, struct tensor tensor);
/* An input, with its last two axes swapped if the attribute `transposed` is set. */
const struct tensor *matrix_input(struct step *step, size_t index, const char *transposed);
/* What older opsets hold in an attribute and newer ones in an input; NULL if the node has neither. */
const struct value *operand(const struct step *step, size_t index, const char *name);

/* The integers of a list or a tensor; none for NULL. Those that depend on data are unknown, and so may be negative. */
struct dims integers_of(struct step *step, const struct value *value, const char *what);

/* The one number in an input, as an integer that may be unknown; or the fallback if the input is left out. */
struct dim integer_input(struct step *step, size_t index, int64_t fallback);

/* The one number in an input that is given, which must be at least `least`: a fresh size if data decides it. */
struct dim size_input(struct step *step, size_t index, int64_t least);

/* Needs exactly `count` entries. */
void need_entries(struct step *step, struct dims entries, int count, const char *what);

/* The default of a list that is left out: `count` entries, all alike. */
const struct dim *uniform_entries(struct step *step, int count, int64_t entry);

/* The axes that a list of them names, counted from the front, or the first `count` if it is NULL. Refuses a repeat.
 * Returns NULL if they depend on data. */
const int *chosen_axes(struct step *step, const struct value *axes, int rank, int count, const char *what);

/* The set that static axes name. They may repeat. */
axis_set axes_in(struct step *step, struct dims axes, int rank);

/* Needs an integer to be at least `least`, and returns it as a size: a fresh one if it is unknown. */
struct dim size_from(struct step *step, struct dim integer, int64_t least, const char *what);

/* The same for each integer of a list or a tensor, which must be at least 0. */
struct dims sizes_of(struct step *step, const struct value *value, const char *what);

/* Needs a whole quotient, and returns it. `what` names the dividend and `by` the divisor. */
struct dim exact_quotient(struct step *step, struct dim dividend, struct dim divisor, const char *what, const char *by);

/* Needs an input, if it is given, to have this shape. */
void need_shape(struct step *step, size_t index, struct dims shape);

/* Needs an input, if it is given, to hold so many elements in any shape. */
void need_count(struct step *step, size_t index, struct dim count);
/* Needs an input, if it is given, to be a vector that broadcasts to this length, or a scalar. */
void need_one_or_each(struct step *step, size_t index, struct dim count);

/* Needs an optional input to be given, or to be left out, as `wanted` says. `when` ends the message: "with a past". */
void need_given(struct step *step, size_t index, bool wanted, const char *when);

/* Refuses an input with an empty name, where only the last ones may be left out. */
void need_none_empty(struct step *step);
/* Needs an attribute that names a dtype, if the node has it, to name one of floats. */
void need_float_attribute(struct step *step, const char *name);
/* Whether the file holds the input's elements, so that a runtime reads them as it loads. */
bool is_stored_input(struct step *step, size_t index);
/* Needs an input of one element to have rank 0 if it is stored. */
void need_scalar_if_stored(struct step *step, size_t index);
/* Needs both of two optional inputs, or neither. */
void need_together(struct step *step, size_t first, size_t second);

/* Needs the elements of an input, if it is given, to lie from `least` to `most`. */
void need_elements_within(struct step *step, size_t index, struct dim least, struct dim most);
/* The same from 0 to `count` - 1. */
void need_indices_below(struct step *step, size_t index, struct dim count);

/* ---- Results. Each has the dtype that the row gives the next output, if it gives one. ---- */

struct value *result(struct step *step, struct tensor tensor);

/* The shape is copied. */
struct value *result_shaped(struct step *step, struct dims shape);

/* For an output whose dtype the row leaves open. */
struct value *result_typed(struct step *step, enum dtype dtype, struct dims shape);

/* The first input with another dtype. Its rank may be unknown. */
struct value *result_retyped(struct step *step, enum dtype dtype);
/* Every size depends on data. */
void result_of_rank(struct step *step, int rank);

/* Whether the node names this output. */
static inline bool is_wanted(const struct step *step, size_t output)
{
    return output < step->node->output_count && step->node->outputs[output];
}

/* ---- Whole rules ---- */

/* The result has the first input's shape. */
void same_shape(struct step *step);
/* The result is the first input itself. */
void identity(struct step *step);
/* As same_shape(), for an operator that works along the attribute `axis`, which is the last by default. */
void along_axis(struct step *step);

#endif
