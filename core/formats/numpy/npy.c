/* formats/numpy/npy.c: the header is a Python dict literal with the keys `descr`, `fortran_order` and `shape`. */
#include "formats/numpy/npy.h"

#include "formats/format.h"
#include "formats/wire/bytes.h"

#include <errno.h>
#include <stdlib.h>

#define NPY_MAGIC "\x93NUMPY"
#define BLANKS " \t\r\n"

enum { VERSION_AT = sizeof NPY_MAGIC - 1, LENGTH_AT = VERSION_AT + 2 };

/* np.load refuses a longer one. */
enum { LONGEST_HEADER = 10000 };

struct header {
    struct context *ctx;
    const char *at; /* in a copy that ends in a NUL */
    const char *descr;
    enum truth fortran_order;
    bool has_shape;
    bool takes_longs; /* as Python 2 wrote them, with an L */
    VECTOR(int64_t) sizes;
};

static _Noreturn void expected(struct header *header, const char *what)
{
    fail(header->ctx, "the .npy header is damaged: expected %s before \"%.20s\"", what, header->at);
}

static bool accept(struct header *header, const char *token)
{
    header->at += strspn(header->at, BLANKS);
    if (!starts_with(header->at, token))
        return false;
    header->at += strlen(token);
    return true;
}

static void expect(struct header *header, const char *token)
{
    if (!accept(header, token))
        expected(header, token);
}

static const char *read_quoted(struct header *header)
{
    const char *end = accept(header, "'") || accept(header, "\"") ? strchr(header->at, header->at[-1]) : NULL;
    if (!end)
        expected(header, "a string");
    const char *string = scratch_string(header->ctx, header->at, (size_t)(end - header->at));
    header->at = end + 1;
    return string;
}

/* Whether another item comes before `closing`. A comma may follow the last. */
static bool more(struct header *header, const char *closing, bool first)
{
    if (accept(header, closing))
        return false;
    if (!first)
        expect(header, ",");
    return !accept(header, closing);
}

static void read_sizes(struct header *header)
{
    header->has_shape = true;
    header->sizes.count = 0;
    expect(header, "(");
    while (more(header, ")", !header->sizes.count)) {
        char *end;
        errno = 0;
        int64_t size = strtoll(header->at, &end, 10);
        if (end == header->at || errno || !strchr(size ? "+-123456789" : "0", *header->at))
            expected(header, "a size");
        PUSH(header->ctx, &header->sizes, size);
        header->at = end;
        if (header->takes_longs)
            accept(header, "L");
        /* Without a comma, one size in brackets is no tuple. */
        if (header->sizes.count == 1 && header->at[strspn(header->at, BLANKS)] != ',')
            expected(header, ",");
    }
}

static void read_member(struct header *header)
{
    const char *key = read_quoted(header);
    expect(header, ":");
    if (!strcmp(key, "descr")) {
        if (accept(header, "["))
            fail(header->ctx, "the .npy file holds records, not a tensor; save each field as an array of its own");
        header->descr = read_quoted(header);
    } else if (!strcmp(key, "fortran_order")) {
        header->fortran_order = truth_of(accept(header, "True"));
        if (header->fortran_order == NO)
            expect(header, "False");
    } else if (!strcmp(key, "shape")) {
        read_sizes(header);
    } else {
        fail(header->ctx, "the .npy header is damaged: it has the unknown key \"%.40s\"", key);
    }
}

static struct header read_header(struct context *ctx, struct file text, int version)
{
    const char *start = scratch_string(ctx, text.bytes, text.size);
    struct header header = {ctx, start + strspn(start, " \t"), .takes_longs = version < 3};
    if (*header.at != '{')
        expected(&header, "{");
    header.at++;
    for (bool first = true; more(&header, "}", first); first = false)
        read_member(&header);
    while (accept(&header, "#"))
        header.at += strcspn(header.at, "\r\n");
    if (header.at != start + text.size)
        expected(&header, "its end");
    if (!header.descr || header.fortran_order == UNKNOWN || !header.has_shape)
        fail(ctx, "the .npy header is damaged: it needs \"descr\", \"fortran_order\" and \"shape\"");
    return header;
}

static const char *without_order(const char *descr)
{
    return descr + (*descr && strchr("<>|=", *descr));
}

enum dtype numpy_dtype(struct context *ctx, const char *descr)
{
    const char *code = without_order(descr);
    enum dtype dtype = *code == 'S' || *code == 'U' ? DTYPE_STRING : DTYPE_UNKNOWN;
    for (const char *order = "<|"; *order && dtype == DTYPE_UNKNOWN; order++) {
        const char *name = formatted(ctx, "%c%.8s", *order, code);
        dtype = dtype_from(NAMING_TYPESTR, name, strlen(name));
    }
    return dtype;
}

/* Sets the bytes that an element takes, which for a string its dtype does not say. */
static enum dtype read_descr(struct context *ctx, const char *descr, int64_t *item_size)
{
    const char *code = without_order(descr);
    enum dtype dtype = numpy_dtype(ctx, descr);
    if (dtype == DTYPE_UNKNOWN)
        fail(ctx, "the .npy file has the dtype \"%.40s\", which is no tensor's%s", descr,
             *code == 'O'   ? ": it holds pickled Python objects"
             : *code == 'V' ? ": NumPy saves bfloat16 and the like without their names; use safetensors"
                            : "");
    *item_size = dtype_bits(dtype) / 8;
    if (dtype != DTYPE_STRING)
        return dtype;
    int64_t characters = strtoll(code + 1, NULL, 10), width = *code == 'U' ? 4 : 1;
    if (code[1 + strspn(code + 1, "0123456789")] || characters > INT32_MAX / width)
        fail(ctx, "the .npy header is damaged: \"%.40s\" is no dtype", descr);
    *item_size = characters * width;
    return dtype;
}

struct tensor numpy_tensor(struct context *ctx, enum dtype dtype, struct shape shape, bool fortran_order)
{
    struct dim *strides = NEW(ctx, struct dim, (size_t)shape.rank), step = dim_of(1);
    for (int i = 0; i < shape.rank; i++) {
        int axis = fortran_order ? i : shape.rank - 1 - i;
        strides[axis] = step;
        if (shape.dims[axis].value)
            step = dim_mul(ctx, step, shape.dims[axis]);
    }
    return (struct tensor){.dtype = dtype, .rank = shape.rank, .shape = shape.dims, .strides = strides};
}

const struct type *npy_read(struct context *ctx, const struct source *source)
{
    uint64_t size = source->size;
    require_bytes(ctx, ".npy", size, 0, LENGTH_AT + 2);
    const char *bytes = source_read(ctx, source, 0, LENGTH_AT + 2).bytes;
    if (!bytes_start_with(bytes, LENGTH_AT, NPY_MAGIC))
        fail(ctx, "it does not start as a .npy file does");
    int version = (unsigned char)bytes[VERSION_AT];
    if (version < 1 || version > 3 || bytes[VERSION_AT + 1])
        fail(ctx, "the .npy file is of version %d.%d; this release reads versions 1.0, 2.0 and 3.0", version,
             (unsigned char)bytes[VERSION_AT + 1]);
    size_t width = version == 1 ? 2 : 4, start = LENGTH_AT + width;
    require_bytes(ctx, ".npy", size, LENGTH_AT, width);
    size_t length =
        little_endian(width == 2 ? bytes + LENGTH_AT : source_read(ctx, source, LENGTH_AT, width).bytes, width);
    require_bytes(ctx, ".npy", size, start, length);
    if (length > LONGEST_HEADER)
        fail(ctx, "the .npy header has %zu bytes, and NumPy reads at most %d", length, LONGEST_HEADER);

    struct header header = read_header(ctx, source_read(ctx, source, start, length), version);
    int64_t item_size;
    struct shape shape = static_shape(ctx, header.sizes.items, header.sizes.count);
    struct tensor tensor =
        numpy_tensor(ctx, read_descr(ctx, header.descr, &item_size), shape, header.fortran_order == YES);
    struct dim nbytes = dim_mul(ctx, dim_product(ctx, shape.dims, (size_t)shape.rank), dim_of(item_size));
    require_bytes(ctx, ".npy", size, start + length, (uint64_t)nbytes.value);
    return type_tensor(ctx, &tensor);
}

static bool recognises(__attribute__((unused)) struct context *ctx, struct model_file *file)
{
    return bytes_start_with(file->head.bytes, file->head.size, NPY_MAGIC);
}

/* The array is one unnamed weight. */
static void read_weights(struct context *ctx, struct model_file *file, struct interface *interface)
{
    PUSH(ctx, &interface->weights, (struct entry){.name = "", .type = npy_read(ctx, file->source)});
}

const struct format format_npy = {"npy", recognises, .read_weights = read_weights};
