/* types/unify.c: the common supertype that TorchScript picks. It is not always the least, and never `number`. */
#include "types/intern.h"
#include "types/map.h"
#include "types/print.h"
#include "types/structure.h"

#include <assert.h>

/* More types than this are united by halves, since adding them to a union one by one is quadratic. */
enum { MANY_TYPES = 16 };

static const struct type *unify_two(struct context *ctx, const struct type *a, const struct type *b,
                                    struct unify_options options, struct why *why);

static const struct type *wider_of(struct context *ctx, const struct type *a, const struct type *b)
{
    return type_subtype(ctx, a, b, NULL) ? b : type_subtype(ctx, b, a, NULL) ? a : NULL;
}

static const struct type *merge_tensors(struct context *ctx, const struct type *a, const struct type *b,
                                        bool keep_first_shape)
{
    struct tensor merged = tensor_merge(ctx, &a->tensor, &b->tensor, keep_first_shape);
    return type_intern_tensor(ctx, &merged);
}

/* Both are tuples of one length, or one of them is open. Field names are dropped. */
static const struct type *unify_tuples(struct context *ctx, const struct type *a, const struct type *b,
                                       struct unify_options options, struct why *why)
{
    if (a->open || b->open) {
        const struct type *element = (a->open ? a : b)->parts[0], *other = a->open ? b : a;
        for (size_t i = 0; element && i < other->count; i++)
            element = unify_two(ctx, element, other->parts[i], options, NULL);
        why_types_differ(ctx, b, a, element ? NULL : why);
        return element ? type_open_tuple(ctx, element) : NULL;
    }
    if (a->count != b->count) {
        outline_fits(ctx, b, a, COVARIANT, why);
        return NULL;
    }
    const struct type **elements = scratch(ctx, a->count * sizeof *elements);
    for (size_t i = 0; i < a->count; i++) {
        if (!(elements[i] = unify_two(ctx, a->parts[i], b->parts[i], options, why))) {
            why_within_part(ctx, why, b, i);
            return NULL;
        }
    }
    return type_tuple(ctx, elements, a->count);
}

/* Looks inside optionals and futures, and past what literals and lengths add. */
static const struct type *unify_inside(struct context *ctx, const struct type *a, const struct type *b,
                                       struct unify_options options)
{
    struct unify_options inner = {0};
    const struct type *element;
    if (a->kind == KIND_NONE || b->kind == KIND_NONE)
        return type_wrap(ctx, KIND_OPTIONAL, a->kind == KIND_NONE ? b : a);
    if (a->kind == KIND_OPTIONAL || b->kind == KIND_OPTIONAL) {
        element = unify_two(ctx, a->kind == KIND_OPTIONAL ? a->parts[0] : a, b->kind == KIND_OPTIONAL ? b->parts[0] : b,
                            inner, NULL);
        return element ? type_wrap(ctx, KIND_OPTIONAL, element) : NULL;
    }
    if (a->kind != b->kind)
        return NULL;
    if (a->kind == KIND_FUTURE) {
        element = unify_two(ctx, a->parts[0], b->parts[0], inner, NULL);
        return element ? type_wrap(ctx, KIND_FUTURE, element) : NULL;
    }
    if (a->kind == KIND_LIST && a->length != b->length)
        return unify_two(ctx, type_list(ctx, a->parts[0], LENGTH_UNKNOWN), type_list(ctx, b->parts[0], LENGTH_UNKNOWN),
                         inner, NULL);
    if (a->kind == KIND_LITERAL && a->literal.kind == b->literal.kind && !options.default_to_union)
        return type_widened(a);
    return NULL;
}

/* In TorchScript a named tuple remembers the shapes of its fields wherever types must be equal. */
static const struct type *unshaped_but_fields(struct context *ctx, const struct type *type, enum variance variance)
{
    if (!(type->traits & HAS_FIELDS) || !(type->traits & HAS_SHAPES) || type->kind == KIND_CLASS)
        return type_unshaped(ctx, type);
    if (type->name && variance == INVARIANT)
        return type;
    const struct type **parts = scratch(ctx, type->count * sizeof *parts);
    for (size_t i = 0; i < type->count; i++)
        parts[i] = unshaped_but_fields(ctx, type->parts[i], variance_within(type, i, variance));
    return type_with_parts(ctx, type, parts);
}

static const struct type *wider_without_shapes(struct context *ctx, const struct type *a, const struct type *b)
{
    if (!((a->traits | b->traits) & HAS_SHAPES))
        return NULL;
    const struct type *wider =
        wider_of(ctx, unshaped_but_fields(ctx, a, COVARIANT), unshaped_but_fields(ctx, b, COVARIANT));
    return wider ? type_unshaped(ctx, wider) : NULL;
}

/* Says where the two part, once shapes no longer count. */
static void explain(struct context *ctx, const struct type *a, const struct type *b, struct why *why)
{
    if (a->kind == b->kind && !type_is_union(a) && a->kind != KIND_INTERFACE)
        type_subtype(ctx, unshaped_but_fields(ctx, b, COVARIANT), unshaped_but_fields(ctx, a, COVARIANT), why);
    else
        why_types_differ(ctx, b, a, why);
    why->detail = why->fix = NULL;
}

static const struct type *unify_strictly(struct context *ctx, const struct type *a, const struct type *b,
                                         struct unify_options options, struct why *why)
{
    bool tensors = a->kind == KIND_TENSOR && b->kind == KIND_TENSOR;
    const struct type *unified = tensors && options.keep_first_shape ? NULL : wider_of(ctx, a, b);
    if (unified)
        return unified;
    if (tensors)
        return merge_tensors(ctx, a, b, options.keep_first_shape);
    if (a->kind == KIND_TUPLE && b->kind == KIND_TUPLE)
        return unify_tuples(ctx, a, b, (struct unify_options){.default_to_union = options.default_to_union}, why);
    if ((unified = unify_inside(ctx, a, b, options)) || (unified = wider_without_shapes(ctx, a, b)))
        return unified;
    if (options.hint && type_subtype(ctx, a, options.hint, NULL) && type_subtype(ctx, b, options.hint, NULL))
        return options.hint;
    if (why)
        explain(ctx, a, b, why);
    return NULL;
}

static const struct type *unify_two(struct context *ctx, const struct type *a, const struct type *b,
                                    struct unify_options options, struct why *why)
{
    assert(a && b);
    if (a == b)
        return a;
    spend(ctx, b->size);
    const struct type *unified = unify_strictly(ctx, a, b, options, why);
    return unified || !options.default_to_union ? unified : type_union(ctx, (const struct type *[]){a, b}, 2);
}

/* unify_two() under `default_to_union`, which always has a result. */
static const struct type *unite_two(struct context *ctx, const struct type *a, const struct type *b,
                                    struct unify_options options)
{
    const struct type *unified = unify_two(ctx, a, b, options, NULL);
    assert(unified);
    return unified;
}

static const struct type *unite(struct context *ctx, const struct type *const *types, size_t count,
                                struct unify_options options)
{
    if (count > MANY_TYPES)
        return unite_two(ctx, unite(ctx, types, count / 2, options),
                         unite(ctx, types + count / 2, count - count / 2, options), options);
    const struct type *unified = types[0];
    for (size_t i = 1; i < count; i++)
        unified = unite_two(ctx, unified, types[i], options);
    return unified;
}

static void blame_type(struct context *ctx, const struct type *others, const struct type *type, size_t position,
                       struct unify_options options, struct why *why)
{
    unify_two(ctx, others, type, options, why);
    why_within(ctx, why, formatted(ctx, "type %zu", position), formatted(ctx, "/%zu", position));
    why->detail = "the types have no common supertype";
    why->fix = type->kind == KIND_CLASS && others->kind == KIND_CLASS && !options.hint
                   ? "give an interface that both implement as the hint, or set default_to_union"
                   : "set default_to_union to get their union";
}

const struct type *type_unify(struct context *ctx, const struct type *const *types, size_t count,
                              struct unify_options options, struct why *why)
{
    if (options.default_to_union)
        return unite(ctx, types, count, options);
    if (count == 2 && !why)
        return unify_two(ctx, types[0], types[1], options, NULL);

    /* A type that does not unify yet may do so once later ones have widened the result, so order decides less. */
    const struct type *unified = types[0];
    bool *joined = NEW(ctx, bool, count), widened;
    size_t culprit;
    do {
        widened = false;
        culprit = 0;
        for (size_t i = 1; i < count; i++) {
            if (joined[i])
                continue;
            const struct type *wider = unify_two(ctx, unified, types[i], options, NULL);
            if (wider) {
                joined[i] = true;
                widened |= wider != unified;
                unified = wider;
            } else if (!culprit) {
                culprit = i;
            }
        }
    } while (widened && culprit);
    if (culprit && why)
        blame_type(ctx, unified, types[culprit], culprit, options, why);
    return culprit ? NULL : unified;
}
