/* formats/coreml/feature.c: feature types. The field numbers are those of FeatureTypes.proto. */
#include "formats/coreml/feature.h"

#include <inttypes.h>

enum { FEATURE_NAME = 1, FEATURE_TYPE = 3, TYPE_IS_OPTIONAL = 1000 };
enum { TYPE_INT = 1, TYPE_DOUBLE, TYPE_STRING, TYPE_IMAGE, TYPE_ARRAY, TYPE_DICTIONARY, TYPE_SEQUENCE, TYPE_STATE };
enum { ARRAY_SHAPE = 1, ARRAY_DTYPE = 2, IMAGE_WIDTH = 1, IMAGE_HEIGHT = 2, IMAGE_COLOUR_SPACE = 3, STATE_ARRAY = 1 };
enum { FLEXIBLE_ENUMERATED = 21, FLEXIBLE_RANGES = 31, LISTED = 1, RANGE_LOWER = 1, RANGE_UPPER = 2 };
enum { DICTIONARY_STRING_KEY = 2, SEQUENCE_STRING = 3, IMAGE_RANK = 3 };

static const struct {
    int64_t number;
    enum dtype dtype;
} array_dtypes[] = {
    {0, DTYPE_UNKNOWN},     {65552, DTYPE_FLOAT16}, {65568, DTYPE_FLOAT32},
    {65600, DTYPE_FLOAT64}, {131080, DTYPE_INT8},   {131104, DTYPE_INT32},
};

static const struct colour_space {
    int64_t number;
    const char *name;
    int channels;
    enum dtype dtype;
} colour_spaces[] = {
    {10, "GRAYSCALE", 1, DTYPE_UINT8},
    {20, "RGB", 3, DTYPE_UINT8},
    {30, "BGR", 3, DTYPE_UINT8},
    {40, "GRAYSCALE_FLOAT16", 1, DTYPE_FLOAT16},
};

typedef VECTOR(struct shape) shape_vector;

static int64_t integer(struct context *ctx, struct proto message, uint32_t number)
{
    return proto_find(ctx, message, PROTO_VARINT(number)).value;
}

static struct dim read_range(struct context *ctx, struct proto message)
{
    struct range range = {integer(ctx, message, RANGE_LOWER), integer(ctx, message, RANGE_UPPER)};
    if (range.min < 0)
        fail(ctx, "the Core ML file is damaged: a range starts at %" PRId64, range.min);
    return dim_unknown_within(ctx, (struct range){range.min, range.max < 0 ? INT64_MAX : range.max});
}

/* The narrowest shape that covers them all. */
static struct shape hull(struct context *ctx, const shape_vector *shapes)
{
    int rank = shapes->items[0].rank;
    for (size_t i = 1; i < shapes->count; i++)
        if (shapes->items[i].rank != rank)
            return (struct shape){RANK_UNKNOWN};
    struct dim *dims = NEW(ctx, struct dim, (size_t)rank);
    for (int axis = 0; axis < rank; axis++) {
        struct range range = {INT64_MAX, 0};
        for (size_t i = 0; i < shapes->count; i++) {
            int64_t size = shapes->items[i].dims[axis].value;
            range = (struct range){size < range.min ? size : range.min, size > range.max ? size : range.max};
        }
        dims[axis] = dim_unknown_within(ctx, range);
    }
    return (struct shape){rank, dims};
}

/* The tensor of `shape`, unless there are enumerated shapes, which the entry then keeps. */
static const struct type *flexible_type(struct context *ctx, enum dtype dtype, struct shape shape,
                                        const shape_vector *enumerated, struct entry *entry)
{
    if (enumerated->count)
        shape = hull(ctx, enumerated);
    entry->shapes = enumerated->items;
    entry->shape_count = enumerated->count;
    return type_tensor(ctx, &(struct tensor){.dtype = dtype, .rank = shape.rank, .shape = shape.dims});
}

/* ---- Arrays ---- */

static enum dtype read_array_dtype(struct context *ctx, struct proto array)
{
    int64_t number = integer(ctx, array, ARRAY_DTYPE);
    for (size_t i = 0; i < COUNT(array_dtypes); i++)
        if (array_dtypes[i].number == number)
            return array_dtypes[i].dtype;
    fail(ctx, "the Core ML file has the array type %" PRId64 ", which this release does not know", number);
}

static struct shape read_sizes(struct context *ctx, struct proto message)
{
    proto_integers sizes = {0};
    for (struct proto_field field; proto_next(ctx, &message, &field);)
        if (proto_number(&field) == ARRAY_SHAPE)
            proto_add_integers(ctx, &field, &sizes);
    return static_shape(ctx, sizes.items, sizes.count);
}

static const struct type *read_array(struct context *ctx, struct proto array, struct entry *entry)
{
    dim_vector ranges = {0};
    shape_vector enumerated = {0};
    struct proto_field flexible = proto_oneof(ctx, array, FLEXIBLE_ENUMERATED, FLEXIBLE_RANGES);
    for (struct proto_field field; proto_next(ctx, &flexible.data, &field);) {
        if (field.tag == PROTO_BYTES(LISTED) && proto_number(&flexible) == FLEXIBLE_RANGES)
            PUSH(ctx, &ranges, read_range(ctx, field.data));
        else if (field.tag == PROTO_BYTES(LISTED) && proto_number(&flexible) == FLEXIBLE_ENUMERATED)
            PUSH(ctx, &enumerated, read_sizes(ctx, field.data));
    }
    if (ranges.count > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    struct shape shape = ranges.count ? (struct shape){(int)ranges.count, ranges.items} : read_sizes(ctx, array);
    if (!shape.rank)
        shape = (struct shape){RANK_UNKNOWN};
    return flexible_type(ctx, read_array_dtype(ctx, array), shape, &enumerated, entry);
}

/* ---- Images ---- */

static const struct colour_space *read_colour_space(struct context *ctx, struct proto image)
{
    int64_t number = integer(ctx, image, IMAGE_COLOUR_SPACE);
    for (size_t i = 0; i < COUNT(colour_spaces); i++)
        if (colour_spaces[i].number == number)
            return &colour_spaces[i];
    fail(ctx, "the Core ML file has the colour space %" PRId64 ", which this release does not know", number);
}

static struct shape read_image_size(struct context *ctx, struct proto message, int channels)
{
    int64_t sizes[IMAGE_RANK] = {channels, integer(ctx, message, IMAGE_HEIGHT), integer(ctx, message, IMAGE_WIDTH)};
    return static_shape(ctx, sizes, IMAGE_RANK);
}

static const struct type *read_image(struct context *ctx, struct proto image, struct entry *entry)
{
    const struct colour_space *space = read_colour_space(ctx, image);
    entry->image = space->name;
    struct shape shape = read_image_size(ctx, image, space->channels);
    /* An output whose size depends on the input has none written. */
    struct dim dims[IMAGE_RANK];
    for (int i = 0; i < IMAGE_RANK; i++)
        dims[i] = dim_is(shape.dims[i], 0) ? dim_unknown() : shape.dims[i];

    shape_vector enumerated = {0};
    struct proto_field flexible = proto_oneof(ctx, image, FLEXIBLE_ENUMERATED, FLEXIBLE_RANGES);
    if (proto_number(&flexible) == FLEXIBLE_RANGES) {
        dims[1] = read_range(ctx, proto_message(ctx, flexible.data, IMAGE_HEIGHT));
        dims[2] = read_range(ctx, proto_message(ctx, flexible.data, IMAGE_WIDTH));
    } else if (proto_number(&flexible) == FLEXIBLE_ENUMERATED) {
        for (struct proto_field field; proto_next(ctx, &flexible.data, &field);)
            if (field.tag == PROTO_BYTES(LISTED))
                PUSH(ctx, &enumerated, read_image_size(ctx, field.data, space->channels));
    }
    return flexible_type(ctx, space->dtype, (struct shape){IMAGE_RANK, dims}, &enumerated, entry);
}

/* ---- Features ---- */

static const struct type *string_or_int(struct context *ctx, struct proto message, uint32_t string_number)
{
    return type_plain(proto_message(ctx, message, string_number).bytes ? KIND_STR : KIND_INT);
}

static const struct type *read_type(struct context *ctx, struct proto type, struct entry *entry)
{
    struct proto_field member = proto_oneof(ctx, type, TYPE_INT, TYPE_STATE);
    switch (proto_number(&member)) {
    case TYPE_INT:
        return type_plain(KIND_INT);
    case TYPE_DOUBLE:
        return type_plain(KIND_FLOAT);
    case TYPE_STRING:
        return type_plain(KIND_STR);
    case TYPE_IMAGE:
        return read_image(ctx, member.data, entry);
    case TYPE_ARRAY:
        return read_array(ctx, member.data, entry);
    case TYPE_DICTIONARY:
        return type_dict(ctx, string_or_int(ctx, member.data, DICTIONARY_STRING_KEY), type_plain(KIND_FLOAT));
    case TYPE_SEQUENCE:
        return type_list(ctx, string_or_int(ctx, member.data, SEQUENCE_STRING), LENGTH_UNKNOWN);
    case TYPE_STATE:
        return type_wrap(ctx, KIND_STATE, read_array(ctx, proto_message(ctx, member.data, STATE_ARRAY), entry));
    default:
        return type_plain(KIND_ANY);
    }
}

struct entry coreml_read_feature(struct context *ctx, struct proto feature)
{
    struct entry entry = {.name = proto_string(ctx, proto_find(ctx, feature, PROTO_BYTES(FEATURE_NAME)).data)};
    struct proto type = proto_message(ctx, feature, FEATURE_TYPE);
    entry.type = read_type(ctx, type, &entry);
    if (integer(ctx, type, TYPE_IS_OPTIONAL))
        entry.type = type_wrap(ctx, KIND_OPTIONAL, entry.type);
    return entry;
}
