/* ops/schema/numbers.h: what operator sets share about the numbers that their operands hold. */
#ifndef SHAPED_OPS_SCHEMA_NUMBERS_H
#define SHAPED_OPS_SCHEMA_NUMBERS_H

#include "ops/schema/operands.h"

/* Needs the integers that are known in the second input not to be 0, on which a runtime dies. */
void need_divisor(struct step *step);

/* Fills in a result that is the first input broadcast. */
void broadcast_contents(struct step *step, struct value *output);

/* Fills in a vector of integers that is the first input with `before` more in front, padded with the third or 0. */
void pad_contents(struct step *step, struct value *output, struct dim before);

/* How many of an input's elements are not zero, given that at most `most` count. */
struct dim count_nonzero(struct step *step, size_t index, struct dim most);

/* How many different elements there may be among so many. */
struct dim count_distinct(struct step *step, struct dim count);

#endif
