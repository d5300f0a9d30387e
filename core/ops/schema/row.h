/* ops/schema/row.h: how an ONNX operator is written down: one row for all of its opsets.
 *
 *     {"Gemm", "A:T(2) B:T(2) C:T(..2)@..10 C:T(..2)?@11 -> Y:T", "T: floats wide@9 bfloat16@13", "transA:int", gemm}
 *
 * Every column is a list of words. A word that ends in `@9`, `@..10` or `@7..9` counts only at those opsets.
 *
 * operands    name:TYPE, then a rank if it is bound, then `?` if it is optional, `+` for one or more, `*` for any
 * number. TYPE is a set of dtypes, or a capital letter, all of whose uses have one dtype. `[T]` is a sequence of T. The
 * letter A alone ties nothing. A rank is `(2)`, `(3..)`, `(..1)`, or `(one)` for a single element. types       `T:` and
 * then the sets that the letter allows: dtypes, or the names in schema.c. attributes  name:TYPE, then `!` if it is
 * required. TYPE is int, float, string, tensor, graph, type, ints, floats or strings; or the strings allowed, as in
 * `mode:avg|max`.
 *
 * A node is held against all of this before the rule runs. So a rule deals with sizes alone, and can count on the ranks
 * and attribute types of its row. */
#ifndef SHAPED_OPS_SCHEMA_ROW_H
#define SHAPED_OPS_SCHEMA_ROW_H

#include "graph/step.h"

struct schema_row {
    const char *name, *operands, *types, *attributes;
    void (*rule)(struct step *step);
    int variant; /* for a rule that several rows share */
};

/* Operators that only move elements about took each narrow dtype as it came. */
#define NARROW_SINCE(float8_opset) "float8@" #float8_opset " nibbles@21 float4_e2m1fn@23 float8_e8m0fnu@24 crumbs@25"

/* The families. Each ends with a row of zeros. */
extern const struct schema_row onnx_control[], onnx_creation[], onnx_image[], onnx_indexing[], onnx_layout[],
    onnx_linear[], onnx_neural[], onnx_pointwise[], onnx_quantization[], onnx_reduction[], onnx_sequence[],
    onnx_signal[], onnx_text[], onnx_window[];

#endif
