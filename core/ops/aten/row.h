/* ops/aten/row.h: an ATen operator as a row of a table. docs/internals/adding-operators.md shows how to write one. */
#ifndef SHAPED_OPS_ATEN_ROW_H
#define SHAPED_OPS_ATEN_ROW_H

#include "graph/step.h"

/* How the result's dtype follows from the operands. A `dtype` argument, when given, overrides it.
 * The operands are the tensors but for `condition`, `mask`, `sorter` and `out`, and the Scalars that stand in for
 * tensors. */
enum dtype_policy {
    AS_FIRST,    /* the first operand's; float32 if there is none */
    AS_ALL,      /* the one that all tensors must have */
    AS_PROMOTED, /* all operands promoted */
    AS_FLOAT,    /* the same, but float32 for integers and booleans */
    AS_WIDENED,  /* the same, but int64 for integers and booleans */
    AS_REAL,     /* the same, but a complex dtype gives that of its parts */
    AS_COMPLEX,  /* as AS_FLOAT, then the complex dtype with such parts */
    AS_BOOL,
    AS_INDEX, /* int64 */
};

/* The dtypes that an operator computes in. They are held against the `dtype` argument, or else against the operands
 * once promoted. Those that only the CPU lacks are accepted here, and listed in kernels.c. */
enum dtype_class {
    BOOLS = 1 << 0,
    INTEGERS = 1 << 1,
    FLOATS = 1 << 2,
    COMPLEXES = 1 << 3,

    /* Few kernels take these. For one that a row leaves out, the answer is cannot tell. */
    WIDE_UNSIGNED = 1 << 4, /* uint16, uint32 and uint64 */
    FLOAT8S = 1 << 5,
    OTHER_DTYPES = 1 << 6, /* quantized, narrower than a byte and so on */

    BITWISE = BOOLS | INTEGERS,
    REALS = INTEGERS | FLOATS,
    ORDERED = BOOLS | REALS,
    INEXACT = FLOATS | COMPLEXES,
    NUMBERS = REALS | COMPLEXES,
    COMPUTED = BOOLS | NUMBERS,
    RARE_DTYPES = WIDE_UNSIGNED | FLOAT8S | OTHER_DTYPES,
    STORED = COMPUTED | RARE_DTYPES,
};

enum row_flag {
    IN_PLACE = 1 << 0,      /* `NAME_` exists too, under the same overload, and writes into the first argument */
    COPYING = 1 << 1,       /* `NAME_copy` exists too, and gives contiguous copies of the views */
    ANY_DEVICES = 1 << 2,   /* the first tensor decides the device, and the others may be anywhere */
    CPU_INDICES = 1 << 3,   /* the tensors of a list may be on the CPU */
    SHARED_WRITES = 1 << 4, /* it may write to a tensor whose elements share memory */
    RESHAPES = 1 << 5, /* in place, it changes the shape and writes no element; a view's in-place form needs no flag */
    ANY_SCALAR = 1 << 6,     /* a tensor of rank 0 skips the kernel, so it may have any dtype */
    OUT = 1 << 7,            /* an overload with `out` exists too: `NAME.out`, or `NAME.OVERLOAD_out` */
    CAST_OUT = OUT | 1 << 8, /* the same, and `out` may have any strides, and any dtype that can hold the result */
    NONE_TENSORS = 1 << 9,   /* None may stand for any tensor, as it does for one that a forward pass left undefined */
};

struct aten_row {
    const char *schema; /* as PyTorch registers it, less its namespace */
    void (*rule)(struct step *step);
    enum dtype_policy policy;
    unsigned accepts; /* of enum dtype_class */
    unsigned flags;   /* of enum row_flag */
    int variant;      /* for the rule to read, such as a number of spatial dimensions */
};

/* Each ends with a row of zeros. A bare name tries its overloads in the order of their rows, so one that takes a number
 * goes before one that takes a tensor in the same place, unless they answer alike. */
extern const struct aten_row aten_attention[], aten_convolutions[], aten_copies[], aten_einsum[], aten_factories[],
    aten_fourier[], aten_gathers[], aten_indexing[], aten_joins[], aten_losses[], aten_metadata[],
    aten_normalizations[], aten_paddings[], aten_pointwise[], aten_poolings[], aten_products[], aten_recurrent[],
    aten_reductions[], aten_resamplings[], aten_reshapes[], aten_sorting[], aten_spectrograms[], aten_splits[],
    aten_views[], aten_fake_quantization[], aten_fused_attention[], aten_grouped_products[], aten_packed_products[],
    aten_scales[];

/* The same for other namespaces, which operators.c names. */
extern const struct aten_row c10d_collectives[], c10d_collectives_with_gradients[], pt2e_quantization[],
    torchao_quantization[], torchvision_regions[], transformers_products[];

/* Parts that many schemas share. */
#define UNARY "(Tensor self) -> Tensor"
#define BINARY "(Tensor self, Tensor other) -> Tensor"
#define TENSOR_OPTIONS "ScalarType? dtype=None, " PLACEMENT
#define PLACEMENT "Layout? layout=None, Device? device=None, bool? pin_memory=None"
#define VALUES_AND_INDICES " -> (Tensor values, Tensor indices)"

#endif
