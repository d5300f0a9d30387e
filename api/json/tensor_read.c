/* api/json/tensor_read.c: dimensions, shapes, dtypes and the object form of a tensor in requests. */
#include "api/json/sharding_json.h"
#include "api/json/type_json.h"
#include "parse/parse.h"
#include "tensor/device.h"
#include "tensor/scope.h"

/* ---- Dimensions ---- */

static struct dim read_expression(struct request *request, struct field field)
{
    const char *text = read_string(request, field);
    blame(request, field);
    return parse_shape_entry(request->ctx, text, json_string_length(field.json));
}

/* {"name", "min", "max"}. The name is taken as it stands, whatever its characters. */
static struct dim read_range(struct request *request, struct field object)
{
    read_object(request, object, FIELDS("name", "min", "max"));
    struct field name = field_member(object, "name"), min = field_member(object, "min"),
                 max = field_member(object, "max");
    struct range range = RANGE_DEFAULT;
    if (field_given(min))
        range.min = read_integer(request, min);
    if (field_given(max))
        range.max = read_integer(request, max);
    bool bounded = field_given(min) || field_given(max);
    blame(request, object);
    if (!field_given(name))
        return bounded ? dim_unknown_within(request->ctx, range) : dim_unknown();
    const char *text = read_string(request, name);
    if (!*text)
        field_fail(request, name, "a dimension's name is empty; leave it out for an unknown size");
    return bounded ? dim_declare(request->ctx, text, strlen(text), range) : dim_named(request->ctx, text, strlen(text));
}

/* {"name": EXPRESSION, "where": RANGES}. */
static struct dim read_expression_where(struct request *request, struct field object)
{
    read_object(request, object, FIELDS("name", "where"));
    struct field where = field_member(object, "where");
    for (size_t i = 0, count = read_array(request, where); i < count; i++)
        read_range(request, field_item(where, i));
    return read_expression(request, field_member(object, "name"));
}

struct dim read_dim(struct request *request, struct field field)
{
    struct field before = request->blame;
    struct dim dim;
    if (json_is_integer(field.json))
        dim = dim_of(json_integer_value(field.json));
    else if (json_is_null(field.json))
        dim = dim_unknown();
    else if (json_is_string(field.json))
        dim = read_expression(request, field);
    else if (json_is_object(field.json))
        dim = json_object_get(field.json, "where") ? read_expression_where(request, field) : read_range(request, field);
    else
        field_mismatch(request, field, "a dimension: a size, null, a name, an expression or a range");
    blame(request, before);
    if (dim_is_static(dim) && dim.value < -1)
        field_fail(request, field, "expected a size of 0 or more, found %lld", (long long)dim.value);
    return dim_is(dim, -1) ? dim_unknown() : dim;
}

struct shape read_shape(struct request *request, struct field field)
{
    struct field before = blame(request, field);
    dim_vector dims = {0};
    if (json_is_string(field.json)) {
        dims = parse_shape(request->ctx, json_string_value(field.json), json_string_length(field.json));
    } else {
        dims.count = read_array(request, field);
        if (dims.count > MAX_RANK)
            fail_limit(request->ctx, LIMIT_RANK);
        dims.items = scratch(request->ctx, dims.count * sizeof *dims.items);
        for (size_t i = 0; i < dims.count; i++)
            dims.items[i] = read_dim(request, field_item(field, i));
    }
    blame(request, before);
    return (struct shape){(int)dims.count, dims.items};
}

/* ---- Tensors ---- */

enum dtype read_dtype(struct request *request, struct field field)
{
    if (json_is_object(field.json)) {
        read_object(request, field, FIELDS("dtype"));
        return read_dtype(request, field_member(field, "dtype"));
    }
    if (!json_is_string(field.json))
        field_mismatch(request, field, "a dtype such as \"float32\"");
    struct field before = blame(request, field);
    enum dtype dtype =
        dtype_parse(request->ctx, json_string_value(field.json), json_string_length(field.json), request->rules);
    blame(request, before);
    return dtype;
}

static const char *read_device(struct request *request, struct field field)
{
    struct field before = blame(request, field);
    const char *device = device_intern(request->ctx, read_string(request, field));
    blame(request, before);
    return device;
}

static enum truth read_truth(struct request *request, struct field field)
{
    return field_given(field) ? truth_of(read_flag(request, field, false)) : UNKNOWN;
}

/* -1 if it is not given. */
static int64_t read_count(struct request *request, struct field field, int64_t most)
{
    if (!field_given(field))
        return -1;
    int64_t count = read_integer(request, field);
    if (count < 0 || count > most)
        field_fail(request, field, "expected a number from 0 to %lld, found %lld", (long long)most, (long long)count);
    return count;
}

static void check_length(struct request *request, struct field field, size_t count, int rank)
{
    if (rank == RANK_UNKNOWN)
        field_fail(request, field, "\"%s\" needs a \"shape\"", field.key);
    if (count != (size_t)rank)
        field_fail(request, field, "expected one for each of the %d dimensions, found %zu", rank, count);
}

static const struct dim *read_strides(struct request *request, struct field field, int rank)
{
    struct shape strides = read_shape(request, field);
    check_length(request, field, (size_t)strides.rank, rank);
    return strides.dims;
}

static const struct stride_property *read_stride_properties(struct request *request, struct field field, int rank)
{
    size_t count = read_array(request, field);
    check_length(request, field, count, rank);
    struct stride_property *properties = NEW(request->ctx, struct stride_property, count);
    for (size_t i = 0; i < count; i++) {
        struct field item = field_item(field, i);
        if (field_given(item))
            read_object(request, item, FIELDS("index", "contiguous", "stride"));
        properties[i].index = (int)read_count(request, field_member(item, "index"), rank - 1);
        properties[i].contiguous = read_truth(request, field_member(item, "contiguous"));
        properties[i].stride = read_count(request, field_member(item, "stride"), INT64_MAX);
    }
    return properties;
}

const struct type *read_tensor_type(struct request *request, struct field field)
{
    read_object(request, field,
                FIELDS("kind", "dtype", "shape", "strides", "device", "requires_grad", "stride_properties", "undefined",
                       "weak", "inferred", "sharding"));
    struct tensor tensor = TENSOR_ANY;
    struct field member;
    if (field_given(member = field_member(field, "dtype")))
        tensor.dtype = read_dtype(request, member);
    if (field_given(member = field_member(field, "shape"))) {
        struct shape shape = read_shape(request, member);
        tensor.rank = shape.rank;
        tensor.shape = shape.dims;
    }
    if (field_given(member = field_member(field, "strides")))
        tensor.strides = read_strides(request, member, tensor.rank);
    if (field_given(member = field_member(field, "stride_properties")))
        tensor.properties = read_stride_properties(request, member, tensor.rank);
    if (field_given(member = field_member(field, "device")))
        tensor.device = read_device(request, member);
    tensor.requires_grad = read_truth(request, field_member(field, "requires_grad"));
    member = field_member(field, "undefined");
    tensor.definedness = json_is_null(member.json)           ? POSSIBLY_UNDEFINED
                         : read_flag(request, member, false) ? UNDEFINED
                                                             : DEFINED;
    if (field_given(member = field_member(field, "sharding")))
        tensor.sharding = read_sharding(request, member, tensor.rank);
    tensor.weak = read_flag(request, field_member(field, "weak"), false);
    tensor.inferred = read_flag(request, field_member(field, "inferred"), false);
    return type_tensor(request->ctx, &tensor);
}
