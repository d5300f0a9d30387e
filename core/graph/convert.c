/* graph/convert.c: text and numbers as the tensors, dimensions and names that parameters want. */
#include "graph/convert.h"

#include "graph/walker.h"
#include "parse/parse.h"
#include "tensor/device.h"
#include "tensor/layout.h"

#include <math.h>

/* ---- Text ---- */

static const struct value *type_in_text(struct step *step, const char *text)
{
    const struct value *value = value_of_type(step->ctx, parse_type(step->ctx, text, strlen(text), RULES_TORCH));
    struct facts *facts = &step->walk->facts;
    return facts->revision ? value_change_dims(step->ctx, value, facts_apply, facts) : value;
}

/* A dimension, a float that JSON cannot write, or a type. */
static const struct value *number_in_text(struct step *step, const char *text)
{
    static const struct {
        const char *word;
        double number;
    } floats[] = {{"inf", INFINITY}, {"-inf", -INFINITY}, {"nan", NAN}};
    static const char *const types[] = {"bool", "int", "float", "complex", "SymInt", "SymFloat", "SymBool", "Tensor"};
    for (size_t i = 0; i < COUNT(floats); i++)
        if (!strcmp(text, floats[i].word))
            return value_float(step->ctx, real_of(floats[i].number));
    bool is_type = strchr(text, '[') != NULL;
    for (size_t i = 0; i < COUNT(types); i++)
        is_type |= !strcmp(text, types[i]);
    if (is_type)
        return type_in_text(step, text);
    return value_int(step->ctx, settled(step, parse_dim(step->ctx, text, strlen(text))));
}

static const char *without_module(const char *text)
{
    return strncmp(text, "torch.", 6) ? text : text + 6;
}

static const struct value *memory_format_value(struct context *ctx, int format)
{
    return value_copy(ctx, (struct value){.kind = VALUE_MEMORY_FORMAT, .memory_format = format});
}

static const struct value *memory_format_in_text(struct context *ctx, const char *text)
{
    for (int i = 0; memory_format_names[i]; i++)
        if (!strcmp(text, memory_format_names[i]))
            return memory_format_value(ctx, i);
    if (strcmp(text, "preserve_format") != 0)
        fail(ctx,
             "unknown memory format \"%.80s\"; use contiguous_format, channels_last, channels_last_3d or "
             "preserve_format",
             text);
    return memory_format_value(ctx, FORMAT_PRESERVE);
}

static const struct value *layout_in_text(struct context *ctx, const char *text)
{
    static const char *const layouts[] = {"strided",    "sparse_coo", "sparse_csr", "sparse_csc",
                                          "sparse_bsr", "sparse_bsc", "_mkldnn",    "jagged"};
    for (size_t i = 0; i < COUNT(layouts); i++)
        if (!strcmp(text, layouts[i]))
            return value_string(ctx, layouts[i]);
    fail(ctx, "unknown layout \"%.80s\"; a dense tensor's is \"strided\"", text);
}

static const struct value *dtype_value(struct context *ctx, enum dtype dtype)
{
    return value_copy(ctx, (struct value){.kind = VALUE_DTYPE, .dtype = dtype});
}

/* A name for one of PyTorch's enumerations. A tensor's type in its place is a mismatch, not a fault. */
static const struct value *name_in_text(struct context *ctx, const char *text, enum kind kind)
{
    if (strchr(text, '['))
        return NULL;
    if (kind == KIND_SCALAR_TYPE)
        return dtype_value(ctx, dtype_parse(ctx, text, strlen(text), RULES_TORCH));
    if (kind == KIND_DEVICE)
        return value_string(ctx, device_intern(ctx, text));
    return (kind == KIND_LAYOUT ? layout_in_text : memory_format_in_text)(ctx, without_module(text));
}

/* ---- Values ---- */

static struct dim integer_of_bool(const struct value *value)
{
    return value->truth == UNKNOWN ? dim_unknown() : dim_of(value->truth == YES);
}

static const struct value *as_tensor(const struct conversion *conversion, const struct value *value)
{
    static const enum dtype dtypes[] = {[VALUE_BOOL] = DTYPE_BOOL,
                                        [VALUE_INT] = DTYPE_INT64,
                                        [VALUE_FLOAT] = DTYPE_FLOAT64,
                                        [VALUE_COMPLEX] = DTYPE_COMPLEX128};
    static const struct dim none[1];
    struct context *ctx = conversion->step->ctx;
    if (value->kind == VALUE_STRING)
        value = type_in_text(conversion->step, value->string);
    if (value->kind == VALUE_TENSOR)
        return conversion->strided && !value->tensor.strides ? value_laid_out(ctx, value) : value;
    if (!conversion->lenient || value->kind >= COUNT(dtypes) || !dtypes[value->kind])
        return NULL;
    struct value *wrapped = value_tensor(ctx, (struct tensor){dtypes[value->kind], 0, none, none, .weak = true});
    if (value->kind == VALUE_FLOAT)
        wrapped->reals = &value->real;
    else if (value->kind == VALUE_INT)
        wrapped->integers = &value->integer;
    else if (value->kind == VALUE_BOOL)
        wrapped->integers = &value_int(ctx, integer_of_bool(value))->integer;
    return wrapped;
}

static const struct value *as_number(const struct conversion *conversion, const struct value *value, enum kind kind)
{
    struct context *ctx = conversion->step->ctx;
    if (value->kind == VALUE_STRING)
        value = number_in_text(conversion->step, value->string);
    if (kind == KIND_NUMBER || kind == KIND_COMPLEX)
        return value->kind >= VALUE_BOOL && value->kind <= VALUE_COMPLEX ? value : NULL;
    if (kind == KIND_BOOL || kind == KIND_SYMBOOL) {
        if (value->kind == VALUE_INT && conversion->lenient)
            return value_condition(ctx, condition_of(value->integer, NOT_EQUAL, dim_of(0)));
        return value->kind == VALUE_BOOL ? value : NULL;
    }
    if (value->kind == VALUE_BOOL && conversion->lenient)
        value = value_int(ctx, integer_of_bool(value));
    if (kind == KIND_INT || kind == KIND_SYMINT)
        return value->kind == VALUE_INT ? value : NULL;
    if (value->kind == VALUE_INT)
        return value_float(ctx, real_of_dim(value->integer));
    return value->kind == VALUE_FLOAT ? value : NULL;
}

static const struct value *as_list(const struct conversion *conversion, const struct value *value,
                                   const struct type *type)
{
    struct context *ctx = conversion->step->ctx;
    const struct type *element = type->parts[0];
    if (value->kind == VALUE_STRING && element->kind != KIND_STR && strchr(value->string, '['))
        value = type_in_text(conversion->step, value->string);
    if (value->kind == VALUE_SEQUENCE)
        return value;
    bool repeated = value->kind != VALUE_LIST;
    if (repeated &&
        (type->length <= 0 || type->length > MAX_RANK || element->kind == KIND_TENSOR || element->kind == KIND_BOOL))
        return NULL;
    size_t count = repeated ? (size_t)type->length : value->count;
    const struct value **items = scratch(ctx, count * sizeof *items);
    bool changed = repeated;
    spend(ctx, (int64_t)count);
    for (size_t i = 0; i < count; i++) {
        if (!(items[i] = convert(conversion, repeated ? value : value->items[i], element)))
            return NULL;
        changed = changed || items[i] != value->items[i];
    }
    return changed ? value_list(ctx, items, count) : value;
}

static const struct value *as_member(const struct conversion *conversion, const struct value *value,
                                     const struct type *type)
{
    for (size_t i = 0; i < type->count; i++) {
        const struct value *converted = convert(conversion, value, type->parts[i]);
        if (converted)
            return converted;
    }
    return NULL;
}

const struct value *convert(const struct conversion *conversion, const struct value *value, const struct type *type)
{
    switch (type->kind) {
    case KIND_TENSOR:
        return as_tensor(conversion, value);
    case KIND_BOOL:
    case KIND_SYMBOOL:
    case KIND_INT:
    case KIND_SYMINT:
    case KIND_FLOAT:
    case KIND_SYMFLOAT:
    case KIND_COMPLEX:
    case KIND_NUMBER:
        return as_number(conversion, value, type->kind);
    case KIND_STR:
        return value->kind == VALUE_STRING ? value : NULL;
    case KIND_SCALAR_TYPE:
    case KIND_MEMORY_FORMAT:
    case KIND_LAYOUT:
    case KIND_DEVICE:
        if (value->kind == VALUE_STRING)
            return name_in_text(conversion->step->ctx, value->string, type->kind);
        return (value->kind == VALUE_DTYPE && type->kind == KIND_SCALAR_TYPE) ||
                       (value->kind == VALUE_MEMORY_FORMAT && type->kind == KIND_MEMORY_FORMAT)
                   ? value
                   : NULL;
    case KIND_NONE:
        return value->kind == VALUE_NONE ? value : NULL;
    case KIND_OPTIONAL:
        return value->kind == VALUE_NONE ? value : convert(conversion, value, type->parts[0]);
    case KIND_UNION:
        return as_member(conversion, value, type);
    case KIND_LIST:
        return as_list(conversion, value, type);
    case KIND_GENERATOR:
        return value->kind == VALUE_OPAQUE ? value : NULL;
    case KIND_VAR:
        return value->kind == VALUE_STRING ? type_in_text(conversion->step, value->string) : value;
    default:
        return value;
    }
}

/* ---- Defaults ---- */

/* Schemas write the default of an enumeration by its name, or by its number in c10. */
static const struct value *numbered_name(struct context *ctx, int64_t number, enum kind kind)
{
    static const enum dtype dtypes[] = {DTYPE_UINT8, DTYPE_INT8,    DTYPE_INT16,   DTYPE_INT32,
                                        DTYPE_INT64, DTYPE_FLOAT16, DTYPE_FLOAT32, DTYPE_FLOAT64};
    static const int formats[] = {FORMAT_CONTIGUOUS, FORMAT_PRESERVE, FORMAT_CHANNELS_LAST, FORMAT_CHANNELS_LAST_3D};
    if (kind == KIND_SCALAR_TYPE && (uint64_t)number < COUNT(dtypes))
        return dtype_value(ctx, dtypes[number]);
    if (kind == KIND_MEMORY_FORMAT && (uint64_t)number < COUNT(formats))
        return memory_format_value(ctx, formats[number]);
    return kind == KIND_LAYOUT && number == 0 ? value_string(ctx, "strided") : value_int(ctx, dim_of(number));
}

static const struct value *value_of_constant(struct context *ctx, const struct constant *constant, enum kind kind)
{
    switch (constant->kind) {
    case CONSTANT_BOOL:
        return value_bool(truth_of(constant->integer));
    case CONSTANT_INT:
        return numbered_name(ctx, constant->integer, kind);
    case CONSTANT_FLOAT:
        return value_float(ctx, real_of(constant->real));
    case CONSTANT_STRING:
        return value_string(ctx, constant->string);
    case CONSTANT_LIST: {
        const struct value **items = NEW(ctx, const struct value *, constant->count);
        for (size_t i = 0; i < constant->count; i++)
            items[i] = value_of_constant(ctx, &constant->items[i], KIND_ANY);
        return value_list(ctx, items, constant->count);
    }
    case CONSTANT_OTHER:
        if (!strcmp(constant->text, "Mean"))
            return value_int(ctx, dim_of(1));
        return kind == KIND_SCALAR_TYPE || kind == KIND_MEMORY_FORMAT || kind == KIND_LAYOUT
                   ? value_string(ctx, constant->text)
                   : &value_none;
    default:
        return &value_none;
    }
}

const struct value *convert_default(const struct conversion *conversion, const struct parameter *parameter)
{
    if (!parameter->fallback || parameter->fallback->kind == CONSTANT_NONE)
        return &value_none;
    const struct type *type = parameter->type->kind == KIND_OPTIONAL ? parameter->type->parts[0] : parameter->type;
    struct conversion lenient = {conversion->step, conversion->strided, true};
    const struct value *value =
        convert(&lenient, value_of_constant(conversion->step->ctx, parameter->fallback, type->kind), type);
    return value ? value : &value_none;
}
