/* ops/tflite/tflite.h: what the rules for TensorFlow Lite's built-in operators share.
 *
 * They follow LiteRT's built-in kernels, and also refuse what those would read out of bounds. An operator's options are
 * its attributes, and all are given. The dtypes that a row lists are those that its kernel runs. */
#ifndef SHAPED_OPS_TFLITE_TFLITE_H
#define SHAPED_OPS_TFLITE_TFLITE_H

#include "ops/schema/moves.h"

/* The families of rows. Each ends with a row of zeros. */
extern const struct schema_row tflite_control[], tflite_creation[], tflite_indexing[], tflite_layout[], tflite_neural[],
    tflite_pointwise[], tflite_recurrent[], tflite_reduction[], tflite_stablehlo[];

/* For the column of types. */
#define QUANTISED "bytes int16"
#define HALVES "float16 bfloat16"
#define ANY_SIZE "numbers bfloat16 bool complex64"
#define ANY_DTYPE "plain bfloat16 nibbles int2 float8"

/* No kernel broadcasts more axes than this. */
enum { MOST_BROADCAST = 8 };

static inline bool option_is_set(const struct step *step, const char *name)
{
    return int_attribute(step, name, 0) != 0;
}

/* What the file stores the last output as, for a row with the attribute `stored`. */
static inline const struct tensor *stored_output(const struct step *step)
{
    return &attribute(step, "stored")->type->tensor;
}

/* Integers of under 32 bits may be quantised, and then they stand for other numbers. */
static inline bool holds_numbers(const struct tensor *tensor)
{
    return tensor->dtype == DTYPE_BOOL || dtype_bits(tensor->dtype) >= 32 ||
           dtype_category(tensor->dtype) == CATEGORY_FLOAT;
}

/* The dtype that the option "index_type" names, which the kernel gives whatever its output is stored as. */
enum dtype index_type(struct step *step);

/* The integers that an input holds, which must be `count`. Those that depend on data are unknown. */
struct dims integers_input(struct step *step, size_t index, int count, const char *what);

void need_single(struct step *step, size_t index, const char *what);

/* The one integer in an input, which may be unknown. */
struct dim single_input(struct step *step, size_t index, const char *what);

/* The axis that an input holds, counted from the front. Cannot tell if data decides it. */
int axis_input(struct step *step, size_t index, int rank);

/* Fills in a vector of sizes, each element of which joins those of `items` whose place is its own, by FOLD_ADD or
 * FOLD_MUL. The converter works out shapes so for einsum. */
void join_by_place(struct step *step, enum fold_operation operation, struct value *output, const struct value *items,
                   const struct value *places);

/* The dtypes of one kernel. A list of them ends with zeros. */
struct kernel {
    dtype_set input, weights, bias, output;
};

#define OF(name) DTYPE_BIT(DTYPE_##name)

/* Needs a kernel for the inputs at these places, of which the last two may be NO_INPUT, and for the output. */
void need_kernel(struct step *step, const struct kernel *kernels, int input, int weights, int bias, enum dtype output);

#endif
