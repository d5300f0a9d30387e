/* ops/aten/dtypes.h: the dtype of a call's result, and which dtypes an operator takes. */
#ifndef SHAPED_OPS_ATEN_DTYPES_H
#define SHAPED_OPS_ATEN_DTYPES_H

#include "ops/aten/call.h"

/* Whether the parameter takes part in a dtype policy. */
bool is_operand(const struct parameter *parameter);

/* Sets the call's dtypes by the row's policy, and refuses what the row does not accept. */
void settle_dtypes(struct step *step, struct aten_call *call);

/* Whether the dtype is in one of the classes of `enum dtype_class`. */
bool dtype_among(enum dtype dtype, unsigned classes);

/* Refuses a tensor outside the classes. */
void need_dtype_among(struct step *step, const struct tensor *tensor, unsigned classes);

/* For kernels whose only integer dtype is this one. */
void need_float_or(struct step *step, const struct tensor *tensor, enum dtype integer);

/* Refuses to store a result of a higher category than the target's. */
void need_castable(struct step *step, enum dtype result, const struct tensor *target);

/* torch.promote_types(), which refuses some pairs. */
enum dtype promoted_pair(struct step *step, enum dtype a, enum dtype b);

#endif
