/* ops/schema/check.c: holding a node against its schema: counts, kinds, dtypes, ranks and attributes. */
#include "base/suggest.h"
#include "ops/schema/schema.h"

/* Refuses the node, unless it is of an opset so new that its schema may have grown. */
#define CONFORM(step, fact, ...)                                                                                       \
    ((fact) ? (void)0                                                                                                  \
            : ((step)->malformed = true,                                                                               \
               ((step)->node->version > schema_of(step)->opset ? cannot_tell : refuse)(step, __VA_ARGS__)))

static bool is_sequence(const struct value *value)
{
    return value->kind == VALUE_LIST || value->kind == VALUE_SEQUENCE;
}

/* Who says what is allowed. */
static const char *authority(struct step *step)
{
    const struct schema *schema = schema_of(step);
    return schema->runtime ? schema->runtime : formatted(step->ctx, "opset %d", schema->opset);
}

/* ---- Inputs and outputs ---- */

static const char *dtypes_text(struct context *ctx, dtype_set dtypes)
{
    struct text out = {.ctx = ctx};
    dtypes &= ALLOWS_SEQUENCES - 1;
    for (; dtypes; dtypes &= dtypes - 1) {
        text_put(&out, !out.size ? "" : dtypes & (dtypes - 1) ? ", " : " or ");
        text_put(&out, dtype_name((enum dtype)__builtin_ctzll(dtypes)));
    }
    return text_end(&out);
}

static void check_count(struct step *step, const struct formals *formals, size_t count, const char *noun)
{
    bool endless = formals->count && formals->items[formals->count - 1].repeats;
    CONFORM(step, count >= formals->least, "%s %s is missing", noun, formal_at(formals, formals->least - 1)->name);
    CONFORM(step, endless || count <= (size_t)formals->count, "it has %zu %ss, but %s allows at most %d", count, noun,
            authority(step), formals->count);
}

static bool allows(const struct formal *formal, enum dtype dtype)
{
    return dtype == DTYPE_UNKNOWN || formal->dtypes & DTYPE_BIT(dtype);
}

static void check_kind(struct step *step, const struct formal *formal, const struct value *value)
{
    if (value->kind == VALUE_OPAQUE && !value_is_map(value))
        cannot_tell(step, "input %s is %V, which says too little", formal->name, value);
    bool fits = formal->map || value_is_map(held_value(value)) ? formal->map && value_is_map(value)
                : is_sequence(value)                           ? formal->dtypes & ALLOWS_SEQUENCES
                : value->kind == VALUE_OPTIONAL                ? formal->dtypes & ALLOWS_OPTIONALS
                                                               : value->kind == VALUE_TENSOR && !formal->sequence;
    CONFORM(step, fits, "input %s must be a %s, but is %V", formal->name,
            formal->map        ? "map"
            : formal->sequence ? "sequence of tensors"
                               : "tensor",
            value);
}

static void check_axes(struct step *step, const struct formal *formal, const struct tensor *tensor)
{
    if (tensor->rank == RANK_UNKNOWN)
        return;
    if (tensor->rank < formal->least_rank || tensor->rank > formal->most_rank)
        need_rank(step, tensor, formal->least_rank, formal->most_rank);
    if (formal->single && tensor->rank)
        need_that(step, tensor->shape[0], EQUAL, dim_of(1), "input %s must hold one element, but %N is %T",
                  formal->name, tensor, tensor);
    need_axes_filled(step, tensor, formal->filled);
    if (formal->last_filled && tensor->rank)
        need_not_empty(step, tensor, tensor->rank - 1);
}

static void check_input(struct step *step, const struct formals *formals, size_t index)
{
    const struct formal *formal = formal_at(formals, index);
    const struct value *value = step->arguments[index];
    if (value->kind == VALUE_NONE) {
        CONFORM(step, formal->has_gaps || (formal->optional && !formal->repeats), "input %s is missing", formal->name);
        return;
    }
    check_kind(step, formal, value);
    enum dtype dtype = held_dtype(value);
    CONFORM(step, allows(formal, dtype), "%A is %Y, but %s allows %s", (int)index, dtype, authority(step),
            dtypes_text(step->ctx, formal->dtypes));
    if (formal->like != NO_INPUT && (size_t)formal->like != index) {
        enum dtype first = held_dtype(step->arguments[formal->like]);
        CONFORM(step, dtype == first || dtype == DTYPE_UNKNOWN || first == DTYPE_UNKNOWN,
                "%A is %Y, but %A is %Y; nothing promotes, so add a cast", formal->like, first, (int)index, dtype);
    }
}

/* ---- Attributes ---- */

static bool has_type(const struct value *value, enum attribute_type type)
{
    static const enum value_kind kinds[ATTRIBUTE_TYPE_COUNT] = {
        VALUE_INT,    VALUE_FLOAT, VALUE_STRING, VALUE_INT,   VALUE_FLOAT,
        VALUE_STRING, VALUE_GRAPH, VALUE_TENSOR, VALUE_GRAPH, VALUE_OPAQUE,
    };
    if (type < ATTRIBUTE_INTS || type > ATTRIBUTE_GRAPHS)
        return value->kind == kinds[type];
    if (value->kind == VALUE_SEQUENCE)
        return value->stored && value->element->kind == kinds[type];
    return value->kind == VALUE_LIST && (!value->count || value->items[0]->kind == kinds[type]);
}

static bool is_among(const char *string, const char *choices)
{
    for (size_t size = strlen(string);; choices++) {
        size_t length = strcspn(choices, "|");
        if (length == size && !memcmp(choices, string, size))
            return true;
        if (!*(choices += length))
            return false;
    }
}

static const char *nearest_attribute(struct context *ctx, const struct schema *schema, const char *name)
{
    struct suggestion suggestion = suggest_start(name, strlen(name));
    for (int i = 0; i < schema->attribute_count; i++)
        suggest_offer(&suggestion, schema->attributes[i].name);
    return suggest_phrase(ctx, &suggestion);
}

/* Tools keep notes in attributes that start with two underscores, and the first opsets had a hint for every node. */
static bool is_ignored(const struct schema *schema, const char *name)
{
    return schema->open || !strncmp(name, "__", 2) || (schema->opset < 6 && !strcmp(name, "consumed_inputs"));
}

/* Returns the attribute's bit among the schema's, or 0. */
static unsigned check_attribute(struct step *step, const char *name, const struct value *value)
{
    const struct schema *schema = schema_of(step);
    for (int i = 0; i < schema->attribute_count; i++) {
        const struct formal_attribute *formal = &schema->attributes[i];
        if (formal->name[0] != name[0] || strcmp(formal->name, name) != 0)
            continue;
        CONFORM(step, has_type(value, formal->type), "attribute %s must be of type %s, but is %V", name,
                attribute_type_names[formal->type], value);
        CONFORM(step, !formal->choices || is_among(value->string, formal->choices),
                "attribute %s is \"%s\", but must be one of %s", name, value->string, formal->choices);
        if (formal->is_flag && !dim_is(value->integer, 0) && !dim_is(value->integer, 1))
            cannot_tell(step, "attribute %s is %V, and runtimes agree only on 0 and 1", name, value);
        return 1U << i;
    }
    CONFORM(step, is_ignored(schema, name), "it has no attribute %s at opset %d%s", name, schema->opset,
            nearest_attribute(step->ctx, schema, name));
    return 0;
}

static void check_attributes(struct step *step)
{
    const struct schema *schema = schema_of(step);
    unsigned seen = 0;
    for (size_t i = 0; i < step->node->named_count; i++) {
        const char *name = step->node->named[i].name;
        unsigned bit = step->named[i]->kind == VALUE_NONE ? 0 : check_attribute(step, name, step->named[i]);
        WELL_FORMED(step, !(seen & bit), "it has attribute %s twice", name);
        seen |= bit;
    }
    for (int i = 0; i < schema->attribute_count; i++)
        CONFORM(step, !schema->attributes[i].required || seen >> i & 1, "attribute %s is missing",
                schema->attributes[i].name);
}

static void check_form(struct step *step)
{
    const struct schema *schema = schema_of(step);
    check_count(step, &schema->inputs, step->count, "input");
    check_count(step, &schema->outputs, step->node->output_count, "output");
    for (size_t i = 0; i < step->count; i++)
        check_input(step, &schema->inputs, i);
    check_attributes(step);
}

void apply_schema(struct step *step)
{
    const struct schema *schema = schema_of(step);
    check_form(step);
    for (size_t i = 0; i < step->count; i++)
        if (step->arguments[i]->kind == VALUE_TENSOR)
            check_axes(step, formal_at(&schema->inputs, i), &step->arguments[i]->tensor);
    schema->row->rule(step);
    for (size_t i = 0; i < step->outputs.count; i++) {
        const struct formal *formal = formal_at(&schema->outputs, i);
        enum dtype dtype = held_dtype(step->outputs.items[i]);
        CONFORM(step, allows(formal, dtype), "output %zu would be %Y, but %s allows %s", i, dtype, authority(step),
                dtypes_text(step->ctx, formal->dtypes));
    }
}
