/* ops/coreml/coreml.h: what a reader of Core ML files needs of the operator set, beside `coreml_operators`.
 *
 * An ML program names all of an operation's parameters. A row lists those that are tensors as inputs, and those that
 * must be constants as attributes, where a boolean is an integer and a list of any rank is flat. Its attributes of type
 * `graph` take the operation's blocks in order. A node's version is the number in its opset's name: "CoreML8". */
#ifndef SHAPED_OPS_COREML_COREML_H
#define SHAPED_OPS_COREML_COREML_H

#include "ops/schema/moves.h"
#include "ops/sets.h"

/* The opsets of iOS 15, 17 and 26. */
enum { COREML_FIRST_OPSET = 5, COREML_OPSET_17 = 7, COREML_NEWEST_OPSET = 9 };

/* ---- Operations that no program names (boundary.c). Each type among their arguments is a VALUE_OPAQUE. ---- */

/* Takes what a caller passes, the type that the function declares for it, and the type that stands in if it is left
 * out, or None. */
extern const struct operation coreml_array_input, coreml_image_input;

/* Takes what the function gives, and the type that the model describes. */
extern const struct operation coreml_array_output, coreml_image_output;

/* A model that is no program. It takes each flexible input and then its default type, and has the outputs' types as its
 * named arguments. */
extern const struct operation coreml_unwalked;

/* One that is always "cannot tell". */
const struct operation *coreml_unchecked(struct context *ctx, const char *reason);

/* ---- Between the rows' own files ---- */

/* The families of rows. Each ends with a row of zeros. */
extern const struct schema_row coreml_compression[], coreml_control[], coreml_creation[], coreml_image[],
    coreml_indexing[], coreml_layout[], coreml_linear[], coreml_neural[], coreml_pointwise[], coreml_window[];

/* The dtype that an attribute names as "fp16" or "int8". */
enum dtype coreml_dtype_attribute(struct step *step, const char *name, enum dtype fallback);

/* An attribute's `count` integers, or if the node lacks it so many of `fallback`. */
const struct dim *coreml_list_attribute(struct step *step, const char *name, int count, int64_t fallback);
/* Those that the attribute `axes` names; all of them if the node lacks it. */
axis_set coreml_axes(struct step *step);

#define FLOATS "float16 float32"
#define NUMBERS FLOATS " int32"
#define MOVABLE NUMBERS " bool bytes@7 shorts@7"

/* From iOS 17 on, a weight need not have the dtype of the data. */
#define WEIGHT(name, rest) " " name ":T" rest "@..6 " name ":U" rest "@7"
#define WEIGHTED "T: " FLOATS " U: " FLOATS

#endif
