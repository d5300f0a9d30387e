/* parse/tensor.c: tensors, in the shorthand, `f32[n,3]{device=cpu}`, and as TorchScript's IR prints them,
 * `Float(2, *, device=cpu)`. The two take the same properties. */
#include "parse/grammar.h"

/* ---- Properties ---- */

enum property { STRIDES, STRIDE_PROPERTIES, DEVICE, REQUIRES_GRAD, UNDEFINEDNESS, WEAK, INFERRED, PROPERTY_COUNT };

static const char *const property_names[PROPERTY_COUNT] = {
    "strides", "stride_properties", "device", "requires_grad", "undefined", "weak", "inferred",
};

static bool take_flag(struct scanner *in)
{
    if (scan_keyword(in, "True") || scan_keyword(in, "1"))
        return true;
    if (!scan_keyword(in, "False") && !scan_keyword(in, "0"))
        scan_mismatch(in, "True or False");
    return false;
}

static enum truth take_truth(struct scanner *in)
{
    return scan_char(in, '?') || scan_keyword(in, "None") ? UNKNOWN : truth_of(take_flag(in));
}

/* -1 for `?`. */
static int64_t take_count(struct scanner *in, int64_t most)
{
    const char *start = in->at;
    if (scan_char(in, '?'))
        return -1;
    int64_t count = scan_integer(in);
    if (count < 0 || count > most)
        scan_fail(in, start, "expected a number from 0 to %lld, found %lld", (long long)most, (long long)count);
    return count;
}

static void check_length(struct scanner *in, const char *at, size_t count, int rank)
{
    if (rank == RANK_UNKNOWN)
        scan_fail(in, at, "strides need a shape");
    if (count != (size_t)rank)
        scan_fail(in, at, "expected one for each of the %d dimensions, found %zu", rank, count);
}

/* "[" ("(" index "," contiguous "," stride ")"), ... "]" */
static const struct stride_property *take_stride_properties(struct scanner *in, int rank)
{
    const char *start = in->at;
    VECTOR(struct stride_property) properties = {0};
    scan_expect(in, '[');
    for (bool more = scan_first(in, ']'); more; more = scan_next(in, ']')) {
        struct stride_property property;
        scan_expect(in, '(');
        property.index = (int)take_count(in, MAX_RANK - 1);
        scan_expect(in, ',');
        property.contiguous = take_truth(in);
        scan_expect(in, ',');
        property.stride = take_count(in, INT64_MAX);
        scan_expect(in, ')');
        PUSH(in->ctx, &properties, property);
    }
    check_length(in, start, properties.count, rank);
    return properties.items;
}

static const struct dim *take_strides(struct scanner *in, int rank)
{
    const char *start = in->at;
    dim_vector strides = take_dims(in);
    check_length(in, start, strides.count, rank);
    return strides.items;
}

/* device := name (":" integer)? | string */
static const char *take_device(struct scanner *in)
{
    if (is_quote(*in->at))
        return scan_string(in);
    struct word name = scan_word(in, "a device");
    if (!scan_char(in, ':'))
        return word_string(in, name);
    return formatted(in->ctx, "%.*s:%lld", WORD_ARGUMENTS(name), (long long)scan_integer(in));
}

static enum property take_property_name(struct scanner *in)
{
    struct word name = scan_word(in, "a property such as device=cpu");
    for (enum property property = 0; property < PROPERTY_COUNT; property++)
        if (word_is(name, property_names[property]))
            return property;
    struct suggestion nearest = suggest_start(name.start, name.size);
    for (enum property property = 0; property < PROPERTY_COUNT; property++)
        suggest_offer(&nearest, property_names[property]);
    scan_fail(in, name.start, "unknown property \"%.*s\"%s", WORD_ARGUMENTS(name), suggest_phrase(in->ctx, &nearest));
}

static void take_property_value(struct scanner *in, enum property property, struct tensor *tensor)
{
    static const enum definedness definedness[] = {[UNKNOWN] = POSSIBLY_UNDEFINED, [NO] = DEFINED, [YES] = UNDEFINED};
    switch (property) {
    case STRIDES:
        tensor->strides = take_strides(in, tensor->rank);
        break;
    case STRIDE_PROPERTIES:
        tensor->properties = take_stride_properties(in, tensor->rank);
        break;
    case DEVICE:
        tensor->device = take_device(in);
        break;
    case REQUIRES_GRAD:
        tensor->requires_grad = take_truth(in);
        break;
    case UNDEFINEDNESS:
        tensor->definedness = definedness[take_truth(in)];
        break;
    case WEAK:
        tensor->weak = take_flag(in);
        break;
    default:
        tensor->inferred = take_flag(in);
    }
}

/* properties := (name "=" value), ... close */
static void take_properties(struct scanner *in, struct tensor *tensor, char close)
{
    bool given[PROPERTY_COUNT] = {false};
    for (bool more = scan_first(in, close); more; more = scan_next(in, close)) {
        const char *start = in->at;
        enum property property = take_property_name(in);
        if (given[property])
            scan_fail(in, start, "\"%s\" is given twice", property_names[property]);
        given[property] = true;
        scan_expect(in, '=');
        take_property_value(in, property, tensor);
    }
}

/* ---- TorchScript's IR ---- */

static bool property_follows(const struct scanner *in)
{
    struct scanner ahead = *in;
    if (!starts_word(*ahead.at))
        return false;
    scan_word(&ahead, "a name");
    return *ahead.at == '=';
}

/* size := "*" | "SS" "(" integer ")" | dim. `SS(-2)` is a symbol, which gets the name SS2. */
static struct dim take_ir_size(struct scanner *in)
{
    if (scan_char(in, '*'))
        return dim_unknown();
    if (!scan_symbol(in, "SS(-"))
        return take_shape_entry(in);
    const char *name = formatted(in->ctx, "SS%lld", (long long)scan_integer(in));
    scan_expect(in, ')');
    in->named = true;
    return parse_dim(in->ctx, name, strlen(name));
}

/* ir := "(" size, ... properties ")" */
static void take_ir(struct scanner *in, struct tensor *tensor)
{
    dim_vector shape = {0};
    scan_expect(in, '(');
    bool more = scan_first(in, ')');
    for (; more && !property_follows(in); more = scan_next(in, ')'))
        append_size(in, &shape, take_ir_size(in));
    tensor->rank = (int)shape.count;
    tensor->shape = shape.items;
    if (more)
        take_properties(in, tensor, ')');
}

/* Whether the parenthesis after `Tensor` opens sizes, rather than an alias annotation. */
static bool ir_follows(const struct scanner *in)
{
    struct scanner ahead = *in;
    if (!scan_char(&ahead, '('))
        return false;
    if (scan_char(&ahead, '*'))
        return *ahead.at == ',' || (*ahead.at == ')' && in->setting != SETTING_SCHEMA);
    if (!starts_word(*ahead.at))
        return *ahead.at != '$';
    scan_word(&ahead, "a name");
    return *ahead.at == ',' || *ahead.at == '=' || *ahead.at == '(';
}

/* ---- torch.fx ---- */

/* `f32[2, 3][3, 1]cpu`. Without a comma or a device, the second bracket is a list's length. */
static void take_fx_layout(struct scanner *in, struct tensor *tensor)
{
    if (in->setting == SETTING_SCHEMA)
        return;
    const char *close = *in->at == '[' ? memchr(in->at, ']', (size_t)(in->end - in->at)) : NULL;
    if (close && (starts_word(close[1]) || memchr(in->at, ',', (size_t)(close - in->at))))
        tensor->strides = take_strides(in, tensor->rank);
    if (in->at[-1] == ']' && starts_word(*in->at))
        tensor->device = take_device(in);
}

/* ---- The whole ---- */

/* The tensor that starts at `start`, with any properties in braces. */
static const struct type *finish(struct scanner *in, const char *start, struct tensor *tensor)
{
    if (scan_char(in, '{'))
        take_properties(in, tensor, '}');
    in->blamed = start;
    return type_tensor(in->ctx, tensor);
}

const struct type *take_untyped_tensor(struct scanner *in)
{
    const char *start = in->blamed;
    struct tensor tensor = TENSOR_ANY;
    if (*in->at == '(' && ir_follows(in))
        take_ir(in, &tensor);
    else if (*in->at != '{')
        return type_any_tensor();
    return finish(in, start, &tensor);
}

const struct type *take_tensor(struct scanner *in, struct word head)
{
    struct word name = without_module(head);
    struct tensor tensor = TENSOR_ANY;
    if (*in->at == '(') {
        tensor.dtype = dtype_from(NAMING_TORCHSCRIPT, name.start, name.size);
        if (tensor.dtype == DTYPE_UNKNOWN)
            return NULL;
        take_ir(in, &tensor);
        return finish(in, head.start, &tensor);
    }
    if (*in->at != '[' && *in->at != '<')
        return NULL;
    const struct type *annotated = is_upper(*name.start) && *in->at == '[' ? take_jaxtyping(in, name) : NULL;
    if (annotated)
        return annotated;
    tensor.dtype = dtype_from_shorthand(name.start, name.size);
    if (tensor.dtype == DTYPE_UNKNOWN && !word_is(name, "any"))
        return NULL;
    take_sharded_shape(in, &tensor);
    take_fx_layout(in, &tensor);
    return finish(in, head.start, &tensor);
}

void suggest_tensor_heads(const struct scanner *in, struct suggestion *nearest)
{
    /* Downwards, so that of two near names the wider dtype, which is the commoner, wins. */
    for (enum dtype dtype = DTYPE_COMPLEX128; dtype != DTYPE_UNKNOWN; dtype--) {
        const char *script_name = dtype_name_in(dtype, NAMING_TORCHSCRIPT);
        if (*in->at == '(' && script_name)
            suggest_offer(nearest, script_name);
        if (*in->at == '[') {
            suggest_offer(nearest, dtype_name_in(dtype, NAMING_SHORT));
            suggest_offer(nearest, dtype_name(dtype));
        }
    }
}
