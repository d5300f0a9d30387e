/* ops/torch/torch.h: the rules for what an exported program holds beside ATen's operators. */
#ifndef SHAPED_OPS_TORCH_TORCH_H
#define SHAPED_OPS_TORCH_TORCH_H

#include "graph/step.h"
#include "ops/sets.h"

/* A value as a number or a boolean of this kind. Refuses any other. */
const struct value *torch_number_as(struct step *step, const struct value *value, enum kind kind);

/* These operators have no signature to bind to, and some of their arguments may be passed by keyword. */
static inline const struct value *argument_called(const struct step *step, size_t index, const char *name)
{
    const struct value *named = named_argument(step, name);
    return named ? named : argument(step, index);
}

/* ---- numbers.c: Python's operators on symbolic numbers ---- */

/* The row of an arithmetic operator. Without `on_integers` the result is always a float. */
struct arithmetic {
    struct dim (*on_integers)(struct context *ctx, struct dim a, struct dim b);
    struct real (*on_floats)(struct context *ctx, struct real a, struct real b); /* NULL if the result is unknown */
};

/* The row of a comparison: `a RELATION b + offset`. */
struct ordering {
    enum relation relation;
    int offset;
};

void torch_arithmetic(struct step *step);
void torch_compare(struct step *step);
void torch_power(struct step *step);
void torch_sign(struct step *step);  /* the row is the int64_t to multiply by */
void torch_round(struct step *step); /* the row is an enum rounding */
void torch_to_float(struct step *step);
void torch_square_root(struct step *step);
void torch_and(struct step *step);
void torch_or(struct step *step);
void torch_not(struct step *step);
void torch_choose(struct step *step);
void torch_promote(struct step *step);

/* ---- assertions.c ---- */

void torch_assert(struct step *step);
void torch_assert_tensor(struct step *step);
void torch_constrain(struct step *step); /* the row is the int64_t least value when none is given */

/* ---- control.c: lists, and operators that hold subgraphs ---- */

void torch_get_item(struct step *step);
void torch_wrap(struct step *step);
void torch_cond(struct step *step);
void torch_while_loop(struct step *step);
void torch_map(struct step *step);
void torch_scan(struct step *step);

/* ---- functionalized.c ---- */

void torch_functionalized(struct step *step);
void torch_functionalized_views(struct step *step);

/* ---- autocast.c ---- */

void torch_autocast(struct step *step);

/* Converts the arguments of a node inside a region with autocast on. */
void torch_cast_arguments(struct step *step, const void *setting);

#endif
