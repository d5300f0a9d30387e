/* ops/aten/views.h: the views that other operators build on. */
#ifndef SHAPED_OPS_ATEN_VIEWS_H
#define SHAPED_OPS_ATEN_VIEWS_H

#include "ops/aten/call.h"

#define SLICE_BOUNDS "int dim=0, SymInt? start=None, SymInt? end=None, SymInt step=1"

/* Parts of the first argument, as the arguments from `first` on describe them. */
struct tensor selected(struct step *step, size_t first);    /* dim, index */
struct tensor sliced(struct step *step, size_t first);      /* dim, start, end, step */
struct tensor diagonal_of(struct step *step, size_t first); /* offset, dim1, dim2 */

struct dim diagonal_length(struct step *step, struct dim rows, struct dim columns, struct dim offset);

/* Needs the tensor to be viewable as a vector. */
void need_flat_view(struct step *step, const struct tensor *tensor);

#endif
