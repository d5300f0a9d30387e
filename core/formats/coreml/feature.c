/* formats/coreml/feature.c: feature types. The field numbers are those of FeatureTypes.proto. */
#include "formats/coreml/feature.h"

#include "base/text.h"

#include <inttypes.h>

enum { FEATURE_NAME = 1, FEATURE_TYPE = 3, TYPE_IS_OPTIONAL = 1000 };
enum { TYPE_INT = 1, TYPE_DOUBLE, TYPE_STRING, TYPE_IMAGE, TYPE_ARRAY, TYPE_DICTIONARY, TYPE_SEQUENCE, TYPE_STATE };
enum { ARRAY_SHAPE = 1, ARRAY_DTYPE = 2, IMAGE_WIDTH = 1, IMAGE_HEIGHT = 2, IMAGE_COLOUR_SPACE = 3, STATE_ARRAY = 1 };
enum { FLEXIBLE_ENUMERATED = 21, FLEXIBLE_RANGES = 31, LISTED = 1, RANGE_LOWER = 1, RANGE_UPPER = 2 };
enum { DICTIONARY_STRING_KEY = 2, SEQUENCE_STRING = 3, SEQUENCE_LENGTHS = 101, IMAGE_RANK = 3 };

/* The specification that brought flexible shapes. An earlier one ignores them. */
enum { FLEXIBLE_SINCE = 3 };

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

/* One feature that is being read. */
struct feature {
    struct entry entry;
    int64_t version;
    name_vector *flaws;
};

/* A tensor's shapes as the file states them. One that it leaves out has RANK_UNKNOWN. */
struct stated_shapes {
    struct shape usual, ranges;
    shape_vector enumerated;
};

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

static bool is_within(struct shape shape, struct shape ranges)
{
    bool within = shape.rank == ranges.rank;
    for (int axis = 0; within && axis < shape.rank; axis++)
        within = shape.dims[axis].value >= dim_range(ranges.dims[axis]).min &&
                 shape.dims[axis].value <= dim_range(ranges.dims[axis]).max;
    return within;
}

static void check_default(struct context *ctx, const struct stated_shapes *stated, struct feature *feature)
{
    bool allowed = !stated->enumerated.count && is_within(stated->usual, stated->ranges);
    for (size_t i = 0; i < stated->enumerated.count; i++)
        allowed |= is_within(stated->usual, stated->enumerated.items[i]);
    if (!allowed)
        PUSH(ctx, feature->flaws,
             formatted(ctx, "the default shape of \"%s\", %s, is %s%s", feature->entry.name,
                       shape_text(ctx, stated->usual.dims, stated->usual.rank),
                       stated->enumerated.count ? "not among its enumerated shapes" : "outside its range, ",
                       stated->enumerated.count ? "" : shape_text(ctx, stated->ranges.dims, stated->ranges.rank)));
}

/* Where none is stated, the default is the first enumerated shape, or the least in the range. */
static struct shape default_shape(struct context *ctx, const struct stated_shapes *stated, struct feature *feature)
{
    if (stated->usual.rank != RANK_UNKNOWN) {
        check_default(ctx, stated, feature);
        return stated->usual;
    }
    if (stated->enumerated.count)
        return stated->enumerated.items[0];
    struct dim *least = NEW(ctx, struct dim, (size_t)stated->ranges.rank);
    for (int axis = 0; axis < stated->ranges.rank; axis++)
        least[axis] = dim_of(dim_range(stated->ranges.dims[axis]).min);
    return (struct shape){stated->ranges.rank, least};
}

/* The entry keeps any enumerated shapes, and the default of a flexible one. */
static const struct type *tensor_of(struct context *ctx, enum dtype dtype, const struct stated_shapes *stated,
                                    struct feature *feature)
{
    struct shape shape = stated->usual;
    if (stated->enumerated.count || stated->ranges.rank != RANK_UNKNOWN) {
        struct shape usual = default_shape(ctx, stated, feature);
        shape = stated->enumerated.count ? hull(ctx, &stated->enumerated) : stated->ranges;
        feature->entry.default_shape = scratch_copy(ctx, &usual, sizeof usual);
        feature->entry.shapes = stated->enumerated.items;
        feature->entry.shape_count = stated->enumerated.count;
    }
    return type_tensor(ctx, &(struct tensor){.dtype = dtype, .rank = shape.rank, .shape = shape.dims});
}

static struct proto_field flexibility_of(struct context *ctx, struct proto message, const struct feature *feature)
{
    return feature->version < FLEXIBLE_SINCE ? (struct proto_field){0}
                                             : proto_oneof(ctx, message, FLEXIBLE_ENUMERATED, FLEXIBLE_RANGES);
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

static const struct type *read_array(struct context *ctx, struct proto array, struct feature *feature)
{
    dim_vector ranges = {0};
    struct stated_shapes stated = {read_sizes(ctx, array)};
    struct proto_field flexible = flexibility_of(ctx, array, feature);
    for (struct proto_field field; proto_next(ctx, &flexible.data, &field);) {
        if (field.tag == PROTO_BYTES(LISTED) && proto_number(&flexible) == FLEXIBLE_RANGES)
            PUSH(ctx, &ranges, read_range(ctx, field.data));
        else if (field.tag == PROTO_BYTES(LISTED) && proto_number(&flexible) == FLEXIBLE_ENUMERATED)
            PUSH(ctx, &stated.enumerated, read_sizes(ctx, field.data));
    }
    if (ranges.count > MAX_RANK)
        fail_limit(ctx, LIMIT_RANK);
    stated.ranges = (struct shape){ranges.count ? (int)ranges.count : RANK_UNKNOWN, ranges.items};
    stated.usual.rank = stated.usual.rank ? stated.usual.rank : RANK_UNKNOWN;
    return tensor_of(ctx, read_array_dtype(ctx, array), &stated, feature);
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

static const struct type *read_image(struct context *ctx, struct proto image, struct feature *feature)
{
    const struct colour_space *space = read_colour_space(ctx, image);
    feature->entry.image = space->name;
    struct stated_shapes stated = {read_image_size(ctx, image, space->channels), {RANK_UNKNOWN}};
    struct dim *dims = scratch_copy(ctx, stated.usual.dims, IMAGE_RANK * sizeof *dims);
    struct proto_field flexible = flexibility_of(ctx, image, feature);
    if (proto_number(&flexible) == FLEXIBLE_RANGES) {
        dims[1] = read_range(ctx, proto_message(ctx, flexible.data, IMAGE_HEIGHT));
        dims[2] = read_range(ctx, proto_message(ctx, flexible.data, IMAGE_WIDTH));
        stated.ranges = (struct shape){IMAGE_RANK, dims};
    } else if (proto_number(&flexible) == FLEXIBLE_ENUMERATED) {
        for (struct proto_field field; proto_next(ctx, &flexible.data, &field);)
            if (field.tag == PROTO_BYTES(LISTED))
                PUSH(ctx, &stated.enumerated, read_image_size(ctx, field.data, space->channels));
    }
    /* An output whose size depends on the input has none written. */
    bool unwritten = dim_is(stated.usual.dims[1], 0) || dim_is(stated.usual.dims[2], 0);
    if (unwritten && (stated.enumerated.count || stated.ranges.dims)) {
        stated.usual.rank = RANK_UNKNOWN;
    } else if (unwritten) {
        for (int axis = 1; axis < IMAGE_RANK; axis++)
            dims[axis] = dim_is(dims[axis], 0) ? dim_unknown() : dims[axis];
        stated.usual.dims = dims;
    }
    return tensor_of(ctx, space->dtype, &stated, feature);
}

/* ---- Features ---- */

static const struct type *string_or_int(struct context *ctx, struct proto message, uint32_t string_number)
{
    return type_plain(proto_message(ctx, message, string_number).bytes ? KIND_STR : KIND_INT);
}

/* An upper bound of 0 is one that was left out. */
static const struct type *read_sequence(struct context *ctx, struct proto sequence, struct feature *feature)
{
    struct proto stated = proto_message(ctx, sequence, SEQUENCE_LENGTHS);
    struct range lengths = {integer(ctx, stated, RANGE_LOWER), integer(ctx, stated, RANGE_UPPER)};
    lengths.max = lengths.max > 0 ? lengths.max : INT64_MAX;
    if (lengths.min < 0 || lengths.min > lengths.max)
        fail(ctx, "the Core ML file is damaged: a sequence has from %" PRId64 " to %" PRId64 " items", lengths.min,
             lengths.max);
    if (lengths.min || lengths.max < INT64_MAX)
        feature->entry.lengths = scratch_copy(ctx, &lengths, sizeof lengths);
    return type_list(ctx, string_or_int(ctx, sequence, SEQUENCE_STRING), LENGTH_UNKNOWN);
}

static const struct type *read_type(struct context *ctx, struct proto type, struct feature *feature)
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
        return read_image(ctx, member.data, feature);
    case TYPE_ARRAY:
        return read_array(ctx, member.data, feature);
    case TYPE_DICTIONARY:
        return type_dict(ctx, string_or_int(ctx, member.data, DICTIONARY_STRING_KEY), type_plain(KIND_FLOAT));
    case TYPE_SEQUENCE:
        return read_sequence(ctx, member.data, feature);
    case TYPE_STATE:
        return type_wrap(ctx, KIND_STATE, read_array(ctx, proto_message(ctx, member.data, STATE_ARRAY), feature));
    default:
        return type_plain(KIND_ANY);
    }
}

struct entry coreml_read_feature(struct context *ctx, struct proto feature, int64_t version, name_vector *flaws)
{
    struct feature read = {
        {proto_string(ctx, proto_find(ctx, feature, PROTO_BYTES(FEATURE_NAME)).data)}, version, flaws};
    struct proto type = proto_message(ctx, feature, FEATURE_TYPE);
    read.entry.type = read_type(ctx, type, &read);
    if (integer(ctx, type, TYPE_IS_OPTIONAL))
        read.entry.type = type_wrap(ctx, KIND_OPTIONAL, read.entry.type);
    return read.entry;
}

const struct type *coreml_default_type(struct context *ctx, const struct entry *entry)
{
    const struct type *type = type_passed(entry->type);
    const struct shape *shape = entry->default_shape;
    return shape && type->kind == KIND_TENSOR
               ? type_tensor(ctx, &(struct tensor){type->tensor.dtype, shape->rank, shape->dims})
               : type;
}
