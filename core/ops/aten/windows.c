/* ops/aten/windows.c: reading the sliding windows of convolutions, poolings and im2col from their arguments. */
#include "ops/aten/windows.h"

/* The entry for one of `count` axes, which needs to be at least `least`; that is also its default. */
static struct dim entry_of(struct step *step, enum role role, int axis, int count, int64_t least)
{
    size_t index = position_of(step, role);
    if (!given(step, index) || argument(step, index)->kind == VALUE_STRING)
        return dim_of(least);
    struct dims list = dims_argument(step, index);
    EXPECT(step, list.count == 1 || list.count == count, "%A has %d entries, but there are %d spatial axes", (int)index,
           list.count, count);
    struct dim entry = list.items[list.count == 1 ? 0 : axis];
    need_that(step, entry, AT_LEAST, dim_of(least), "%A must be at least %l, but has %D", (int)index, least, entry);
    return entry;
}

/* A pooling without a stride moves by its kernel. */
static bool strides_by_kernel(struct step *step)
{
    return given(step, position_of(step, ROLE_KERNEL_SIZE)) &&
           !dims_argument(step, position_of(step, ROLE_STRIDE)).count;
}

struct windows windows_argument(struct step *step, int count)
{
    size_t padding = position_of(step, ROLE_PADDING);
    bool same = argument(step, padding)->kind == VALUE_STRING &&
                choice_argument(step, padding, (const char *const[]){"valid", "same", NULL}) == 1;
    struct windows windows = {0};
    for (int axis = 0; axis < count; axis++) {
        struct window *window = &windows.along[axis];
        window->kernel = entry_of(step, ROLE_KERNEL_SIZE, axis, count, 1);
        window->stride = strides_by_kernel(step) ? window->kernel : entry_of(step, ROLE_STRIDE, axis, count, 1);
        window->dilation = entry_of(step, ROLE_DILATION, axis, count, 1);
        window->before = window->after = entry_of(step, ROLE_PADDING, axis, count, 0);
        window->output_padding = entry_of(step, ROLE_OUTPUT_PADDING, axis, count, 0);
        window->ceil_mode = flag_argument(step, position_of(step, ROLE_CEIL_MODE));
        window->same = same;
        if (same)
            need_that(step, window->stride, EQUAL, dim_of(1), "padding \"same\" needs a stride of 1, not %D",
                      window->stride);
    }
    return windows;
}
