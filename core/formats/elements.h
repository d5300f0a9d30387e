/* formats/elements.h: what a graph follows of a tensor that a file stores. Each element comes as the bits that the file
 * holds, in the low end of an integer. */
#ifndef SHAPED_FORMATS_ELEMENTS_H
#define SHAPED_FORMATS_ELEMENTS_H

#include "base/store.h"
#include "graph/value.h"

/* The most elements of a table of positions, or of a mask, that are read. */
enum { MAX_POSITIONS = 1 << 16 };

/* Of a float of 16 bits or more; and of a boolean or an integer, which is unknown past 63 bits. */
double element_double(uint64_t bits, enum dtype dtype);
struct real element_real(uint64_t bits, enum dtype dtype);
struct dim element_integer(uint64_t bits, enum dtype dtype);

/* The number of elements of a static tensor, which does not overflow. */
double element_total(const struct tensor *tensor);

/* Whether a static tensor is short enough to carry its contents; or too long for that, but not to be read. */
bool takes_contents(const struct tensor *tensor);
bool takes_positions(const struct tensor *tensor);

/* Gives a tensor that takes either its contents or its positions. It does nothing unless there is an element for each
 * of the tensor's, and may overwrite them. */
void set_elements(struct context *ctx, struct value *value, int64_t *bits, size_t count);

/* Whether it is of int32 or int64, as indices and sizes are, and has elements but neither contents nor positions. */
bool is_unread_table(const struct value *value);

/* Keeps such a table from passing for data. `record` is bytes that change when its elements do. */
void set_unread(struct value *value, const struct source *record);

#endif
