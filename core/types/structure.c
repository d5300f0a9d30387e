/* types/structure.c: the outlines of containers, and the words for a difference between types. */
#include "types/structure.h"

#include "types/print.h"

/* Differences that surprise those who come from Python. */
static const struct {
    enum kind found, expected;
    const char *detail, *fix;
} surprises[] = {
    {KIND_INT, KIND_FLOAT, "an int is not a float", "convert it with float(), or expect number"},
    {KIND_BOOL, KIND_INT, "a bool is not an int", "convert it with int()"},
    {KIND_BOOL, KIND_NUMBER, "a bool is not a number", "convert it with int()"},
    {KIND_SYMINT, KIND_INT, "a SymInt is not an int", "expect SymInt"},
    {KIND_SYMINT, KIND_NUMBER, "a SymInt is not a number", "expect SymInt"},
    {KIND_TUPLE, KIND_LIST, "a tuple is not a list", "convert it with list()"},
    {KIND_LIST, KIND_TUPLE, "a list is not a tuple", "convert it with tuple()"},
};

bool why_types_differ(struct context *ctx, const struct type *found, const struct type *expected, struct why *why)
{
    if (!why)
        return false;
    *why = (struct why){.expected = type_brief(ctx, expected), .found = type_brief(ctx, found)};
    for (size_t i = 0; i < COUNT(surprises); i++) {
        if (surprises[i].found == found->kind && surprises[i].expected == expected->kind) {
            why->detail = surprises[i].detail;
            why->fix = surprises[i].fix;
        }
    }
    return false;
}

const struct type *only_member_like(const struct type *members, const struct type *type)
{
    const struct type *alike = NULL;
    for (size_t i = 0; i < members->count; i++) {
        if (members->parts[i]->kind != type->kind)
            continue;
        if (alike)
            return NULL;
        alike = members->parts[i];
    }
    return alike;
}

void why_within_part(struct context *ctx, struct why *why, const struct type *container, size_t index)
{
    if (!why)
        return;
    if (container->kind == KIND_DICT || container->kind == KIND_MAPPING)
        why_within(ctx, why, index ? "value" : "key", index ? "/value" : "/key");
    else if (is_parameter_part(container, index))
        why_within_item(ctx, why, "parameter", "parameters", index);
    else if (container->kind == KIND_CALLABLE)
        why_within(ctx, why, "result", "/result");
    else if (container->kind == KIND_OPTIONAL)
        why_within(ctx, why, NULL, "/element");
    else if (container->kind != KIND_TUPLE)
        why_within(ctx, why, "element", "/element");
    else if (container->open)
        why_within(ctx, why, "element", "/rest");
    else if (container->name)
        why_within(ctx, why, formatted(ctx, "field %s", container->labels[index]),
                   formatted(ctx, "/elements/%zu", index));
    else
        why_within_item(ctx, why, "element", "elements", index);
}

void why_invariant(struct context *ctx, const struct type *found, const struct type *expected, size_t index,
                   struct why *why)
{
    why_types_differ(ctx, found->parts[index], expected->parts[index], why);
    why->detail = formatted(ctx, "%s is invariant, so a subtype inside it does not fit", kind_spelling(expected->kind));
    why->fix = expected->kind == KIND_LIST ? "declare the list with the expected element type, or use a tuple"
                                           : "declare it with exactly the expected types";
}

static const char *length_words(struct context *ctx, int64_t length)
{
    if (length == LENGTH_UNKNOWN)
        return "any number of elements";
    return formatted(ctx, "%lld element%s", (long long)length, length == 1 ? "" : "s");
}

static bool length_fits(struct context *ctx, int64_t found, int64_t expected, enum variance variance, const char *path,
                        struct why *why)
{
    if (found == expected || (expected == LENGTH_UNKNOWN && variance == COVARIANT))
        return true;
    if (why)
        *why = (struct why){.path = path, .expected = length_words(ctx, expected), .found = length_words(ctx, found)};
    return false;
}

static bool names_fit(struct context *ctx, const struct type *found, const struct type *expected,
                      enum variance variance, struct why *why)
{
    if (variance == INVARIANT ? found->name != expected->name : expected->name && !found->name)
        return why_types_differ(ctx, found, expected, why);
    for (size_t i = 0; i < expected->label_count; i++) {
        if (found->labels[i] == expected->labels[i])
            continue;
        if (why)
            *why = (struct why){.expected = expected->labels[i], .found = found->labels[i]};
        why_within_item(ctx, why, "name of field", "fields", i);
        return false;
    }
    return true;
}

static int64_t tuple_length(const struct type *tuple)
{
    return tuple->open ? LENGTH_UNKNOWN : (int64_t)tuple->count;
}

bool outline_fits(struct context *ctx, const struct type *found, const struct type *expected, enum variance variance,
                  struct why *why)
{
    if ((expected->kind == KIND_SEQUENCE || expected->kind == KIND_ITERABLE) && variance == COVARIANT &&
        type_is_sequence(found))
        return true;
    if (found->kind != expected->kind || type_is_opaque_array(found) != type_is_opaque_array(expected) ||
        (expected->kind == KIND_CALLABLE && (found->count != expected->count || found->open != expected->open)))
        return why_types_differ(ctx, found, expected, why);
    if (expected->kind == KIND_LIST)
        return length_fits(ctx, found->length, expected->length, variance, "/length", why);
    if (expected->kind != KIND_TUPLE)
        return true;
    const char *path = found->open ? "/rest" : "/elements";
    return length_fits(ctx, tuple_length(found), tuple_length(expected), variance, path, why) &&
           names_fit(ctx, found, expected, variance, why);
}
