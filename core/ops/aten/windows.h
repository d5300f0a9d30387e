/* ops/aten/windows.h: reading the sliding windows of convolutions, poolings and im2col from their arguments. */
#ifndef SHAPED_OPS_ATEN_WINDOWS_H
#define SHAPED_OPS_ATEN_WINDOWS_H

#include "ops/aten/call.h"

enum { MOST_WINDOWS = 3 };

struct windows {
    struct window along[MOST_WINDOWS];
};

/* Reads `kernel_size`, `stride`, `dilation`, `padding`, `output_padding` and `ceil_mode`, as far as the schema has
 * them. Each list has one entry for each of `count` axes, or one for all. Padding may also be "same" or "valid". */
struct windows windows_argument(struct step *step, int count);

#endif
