/* api/checks/expectation.c: walking an expectation and an answer side by side. */
#include "api/checks/expectation.h"

#include "api/json/type_json.h"
#include "tensor/scope.h"
#include "types/map.h"
#include "types/print.h"
#include "types/relation.h"

/* The members of answers that hold dimensions. */
static const char *const dimension_keys[] = {
    "shape",       "strides", "dims", "numel", "nbytes", "storage_nbytes", "parameter_bytes", "peak_activation_bytes",
    "state_bytes", "flops"};

static bool holds_dimensions(const char *key)
{
    for (size_t i = 0; i < COUNT(dimension_keys); i++)
        if (!strcmp(key, dimension_keys[i]))
            return true;
    return false;
}

static const char *json_text(struct context *ctx, const json_t *value)
{
    enum { FLAGS = JSON_COMPACT | JSON_ENCODE_ANY, LONGEST = 200 };
    if (!value)
        return "nothing";
    char *text = scratch(ctx, LONGEST + 1);
    size_t size = json_dumpb(value, text, LONGEST, FLAGS);
    if (size > LONGEST)
        return json_is_array(value) ? formatted(ctx, "%zu items", json_array_size(value)) : "a longer value";
    text[size] = '\0';
    return text;
}

/* Which of a tensor's lesser facts any tensor of a type states. */
struct stated {
    bool strides, device, requires_grad;
};

static const struct type *note_stated(struct context *ctx, const struct type *leaf, void *state)
{
    (void)ctx;
    struct stated *stated = state;
    if (leaf->kind == KIND_TENSOR) {
        stated->strides |= (leaf->tensor.strides && leaf->tensor.rank > 0) || leaf->tensor.properties;
        stated->device |= leaf->tensor.device != NULL;
        stated->requires_grad |= leaf->tensor.requires_grad != UNKNOWN;
    }
    return leaf;
}

static const struct type *keep_stated(struct context *ctx, const struct type *leaf, void *state)
{
    const struct stated *stated = state;
    if (leaf->kind != KIND_TENSOR)
        return leaf;
    struct tensor tensor = leaf->tensor;
    tensor.strides = stated->strides ? tensor.strides : NULL;
    tensor.properties = stated->strides ? tensor.properties : NULL;
    tensor.device = stated->device ? tensor.device : NULL;
    tensor.requires_grad = stated->requires_grad ? tensor.requires_grad : UNKNOWN;
    return type_tensor(ctx, &tensor);
}

/* A type or a dimension on each side, read in a scope of their own so that a range need not be repeated. */
struct reading {
    struct request *request;
    struct field expected, found;
    struct why *why;
    bool same;
};

static void compare_types(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    const struct type *found = read_type(reading->request, reading->found);
    const struct type *expected = read_type(reading->request, reading->expected);
    struct stated stated = {0};
    type_map(ctx, expected, HAS_SHAPES, note_stated, &stated);
    found = type_map(ctx, found, HAS_SHAPES, keep_stated, &stated);
    reading->same = type_equal(ctx, found, expected, NULL);
    if (!reading->same)
        *reading->why = (struct why){.expected = type_text(ctx, expected), .found = type_text(ctx, found)};
}

static void compare_dimensions(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    struct dim found = read_dim(reading->request, reading->found);
    struct dim expected = read_dim(reading->request, reading->expected);
    reading->same = dim_same(found, expected) || dim_equal(ctx, found, expected) == YES;
    if (!reading->same)
        *reading->why = (struct why){.expected = dim_text(ctx, expected), .found = dim_text(ctx, found)};
}

/* {"at_most": N}, {"at_least": N} or both. A formula meets neither. */
static bool meets_bounds(struct request *request, struct field bounds, json_t *found, struct why *why)
{
    read_object(request, bounds, FIELDS("at_least", "at_most"));
    const char *key;
    json_t *bound;
    json_object_foreach (bounds.json, key, bound) {
        bool most = !strcmp(key, "at_most");
        if (!json_is_number(bound))
            field_mismatch(request, field_member(bounds, key), "a number");
        long double limit = json_is_integer(bound) ? (long double)json_integer_value(bound) : json_real_value(bound);
        long double number = json_is_integer(found) ? (long double)json_integer_value(found) : json_real_value(found);
        if (json_is_number(found) && (most ? number <= limit : number >= limit))
            continue;
        *why = (struct why){
            .expected = formatted(request->ctx, "%s %s", most ? "at most" : "at least", json_text(request->ctx, bound)),
            .found = json_text(request->ctx, found),
            .fix = json_is_string(found) ? "fix the sizes with \"dim\", so that it is a number" : NULL};
        return false;
    }
    return true;
}

static bool meets(struct request *request, struct field expected, json_t *found, bool dimensions, struct why *why)
{
    struct context *ctx = request->ctx;
    if (!json_is_object(found) &&
        (json_object_get(expected.json, "at_most") || json_object_get(expected.json, "at_least")))
        return meets_bounds(request, expected, found, why);
    bool is_type = json_is_string(json_object_get(found, "kind"));
    bool is_symbolic = dimensions && json_is_string(expected.json) && (json_is_string(found) || json_is_object(found));
    if (is_type || is_symbolic) {
        struct reading reading = {request, expected, {.json = found}, why};
        with_dim_scopes(ctx, is_type ? compare_types : compare_dimensions, &reading);
        return reading.same;
    }

    bool alike = json_is_object(expected.json) ? json_is_object(found)
                 : json_is_array(expected.json)
                     ? json_is_array(found) && json_array_size(found) == json_array_size(expected.json)
                     : json_equal(expected.json, found);
    if (!alike) {
        *why = (struct why){.expected = json_text(ctx, expected.json), .found = json_text(ctx, found)};
        return false;
    }
    const char *key;
    size_t index;
    json_t *part;
    json_object_foreach (expected.json, key, part) {
        if (!meets(request, field_member(expected, key), json_object_get(found, key),
                   dimensions || holds_dimensions(key), why)) {
            why_within(ctx, why, NULL, pointer_step(ctx, key));
            return false;
        }
    }
    json_array_foreach (expected.json, index, part) {
        if (!meets(request, field_item(expected, index), json_array_get(found, index), dimensions, why)) {
            why_within(ctx, why, NULL, formatted(ctx, "/%zu", index));
            return false;
        }
    }
    return true;
}

bool meets_expectation(struct request *request, struct field expected, json_t *answer, struct why *why)
{
    return meets(request, expected, answer, false, why);
}
