/* array/npy.c: the header of a .npy file, version 1.0, whose 16-bit length holds any shape within LIMIT_RANK. */
#include "array/npy.h"

static const char preamble[] = "\x93NUMPY\1\0..";

enum {
    PREAMBLE_SIZE = sizeof preamble - 1,
    ALIGNMENT = 64,
    /* NumPy leaves room for the first size to grow to this many digits in place. */
    GROWTH_DIGITS = 21,
};

void npy_write_header(struct text *out, enum dtype dtype, const int64_t *shape, size_t rank)
{
    const char *descriptor = dtype_name_in(dtype, NAMING_TYPESTR);
    if (!descriptor)
        fail(out->ctx, "a .npy file has no name for %s; ask for a dtype that NumPy has built in, and convert it",
             dtype_name(dtype));
    size_t start = out->size, spaces = 0;
    text_add(out, preamble, PREAMBLE_SIZE);
    text_put(out, "{'descr': '");
    text_put(out, descriptor);
    text_put(out, "', 'fortran_order': False, 'shape': (");
    for (size_t axis = 0; axis < rank; axis++) {
        text_put(out, axis ? ", " : "");
        size_t before = out->size;
        text_int(out, shape[axis]);
        if (axis == 0)
            spaces = GROWTH_DIGITS - (out->size - before);
    }
    text_put(out, rank == 1 ? ",), }" : "), }");

    spaces += ALIGNMENT - (out->size - start + spaces + 1) % ALIGNMENT;
    while (spaces--)
        text_char(out, ' ');
    text_char(out, '\n');
    size_t length = out->size - start - PREAMBLE_SIZE;
    out->data[start + PREAMBLE_SIZE - 2] = (char)(length & 0xff);
    out->data[start + PREAMBLE_SIZE - 1] = (char)(length >> 8);
}
