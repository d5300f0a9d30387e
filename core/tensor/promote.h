/* tensor/promote.h: the dtype that several operands give together, under JAX's, NumPy's or PyTorch's rules. */
#ifndef SHAPED_TENSOR_PROMOTE_H
#define SHAPED_TENSOR_PROMOTE_H

#include "base/why.h"
#include "tensor/tensor.h"

/* The first three are PyTorch's categories, strongest first. */
enum operand_kind { OPERAND_DIMENSIONED, OPERAND_ZERO_DIM, OPERAND_SCALAR, OPERAND_ANY_RANK };

struct operand {
    enum dtype dtype; /* for a Python scalar: DTYPE_BOOL, DTYPE_INT64, DTYPE_FLOAT64 or DTYPE_COMPLEX128 */
    enum operand_kind kind;
    bool weak; /* a weakly typed JAX array */
};

static inline struct operand operand_of_scalar(enum dtype dtype)
{
    return (struct operand){dtype, OPERAND_SCALAR, false};
}

struct operand operand_of_tensor(const struct tensor *tensor);

struct promotion_policy {
    enum rules rules;         /* not RULES_NONE */
    bool x64, strict;         /* JAX's options */
    enum dtype default_dtype; /* PyTorch's: float16, bfloat16, float32 or float64 */
};

#define TORCH_PROMOTION ((struct promotion_policy){.rules = RULES_TORCH, .default_dtype = DTYPE_FLOAT32})

struct promotion {
    enum dtype dtype; /* DTYPE_UNKNOWN unless the verdict is YES */
    bool weak;        /* under JAX's rules */
    const char *rule; /* a static sentence on what decided it, if the verdict is YES */
};

/* Promotes `count` (at least 1) operands; under PyTorch's rules this is torch.result_type, and allocates nothing on a
 * yes. Returns NO if the framework refuses them, and UNKNOWN if the answer depends on a dtype or a rank that is not
 * known, or if the framework has no one answer. Either way it fills `why`, which may be NULL. */
enum truth promote(struct context *ctx, const struct operand *operands, size_t count, struct promotion_policy policy,
                   struct promotion *result, struct why *why);

/* Whether the framework can hold an array of this dtype. NumPy has those of ml_dtypes too. */
bool dtype_exists_in(enum dtype dtype, enum rules rules);

/* What the framework computes in when asked for `dtype`: without x64, JAX narrows the 64-bit ones. */
enum dtype dtype_canonical(enum dtype dtype, struct promotion_policy policy);

/* "PyTorch", "JAX" or "NumPy". */
const char *rules_title(enum rules rules);

/* ---- PyTorch's pairwise rules ---- */

/* torch.promote_types, or DTYPE_UNKNOWN if it refuses or either is unknown. */
enum dtype torch_promote_types(enum dtype a, enum dtype b);

/* torch.can_cast: whether a result may be written to a tensor of another dtype. True if either is unknown. */
bool torch_can_cast(enum dtype from, enum dtype to);

/* The complex dtype whose parts hold this float (complex64 for bfloat16), or DTYPE_UNKNOWN if there is none. */
enum dtype dtype_complex_of(enum dtype real);

/* The dtype of a complex number's parts. Any other dtype is returned as it is. */
enum dtype dtype_real_of(enum dtype dtype);

#endif
