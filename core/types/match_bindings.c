/* types/match_bindings.c: a match's bindings and verdict, and filling the bindings into a type. */
#include "types/map.h"
#include "types/matcher.h"

static const void *key_of(const struct binding *binding)
{
    return binding->type ? (const void *)binding->name : binding->symbol.sum;
}

struct position {
    const void *key;
    size_t index;
};

/* A trial is undone by shortening the list, so a position may be stale. */
const struct binding *binding_of(const struct context *ctx, const struct match *match, const void *key)
{
    const struct position *position = table_get(ctx, &match->positions, &key, sizeof key);
    if (!position || position->index >= match->bindings.count)
        return NULL;
    const struct binding *binding = &match->bindings.items[position->index];
    return key_of(binding) == key ? binding : NULL;
}

void matcher_bind(struct matcher *matcher, struct binding binding)
{
    struct position *position = scratch(matcher->ctx, sizeof *position);
    *position = (struct position){key_of(&binding), matcher->match.bindings.count};
    table_put(matcher->ctx, &matcher->match.positions, &position->key, sizeof position->key, position);
    PUSH(matcher->ctx, &matcher->match.bindings, binding);
}

/* Returns which actual the place is in. */
static size_t locate(struct context *ctx, const struct place *place, struct why *why)
{
    for (; place->container; place = place->outer)
        why_within_part(ctx, why, place->container, place->index);
    return place->index;
}

bool matcher_refuse(struct matcher *matcher, const struct place *place)
{
    matcher->match.culprit = locate(matcher->ctx, place, matcher->why);
    return false;
}

bool matcher_doubt(struct matcher *matcher, const struct place *place)
{
    struct why *why = doubt_why(matcher);
    size_t culprit = locate(matcher->ctx, place, why);
    if (why)
        PUSH(matcher->ctx, &matcher->match.doubts, {*why, culprit});
    if (why && !matcher->doubted)
        *matcher->why = *why;
    if (!matcher->doubted)
        matcher->match.culprit = culprit;
    matcher->doubted = true;
    return true;
}

bool matcher_assume(struct matcher *matcher, const struct place *place)
{
    matcher->match.requirements.assumed++;
    return matcher_doubt(matcher, place);
}

/* ---- Filling in ---- */

static struct dim size_or_unknown(struct context *ctx, struct dim symbol, void *match)
{
    const struct binding *binding = binding_of(ctx, match, symbol.sum);
    if (binding)
        return binding->size;
    return dim_has_ranges(symbol) ? dim_unknown_within(ctx, dim_range(symbol)) : dim_unknown();
}

static struct dim filled_size(struct context *ctx, struct dim dim, struct match *match)
{
    const struct equation *known = table_get(ctx, &match->expressions, &dim.sum, sizeof dim.sum);
    if (known)
        return dim_add(ctx, known->actual, dim_sub(ctx, dim, known->formal));
    return dim_substitute(ctx, dim, size_or_unknown, match);
}

/* A shape has one untied run at most, so a second swallows what lies between the two. */
static void add_dim(struct context *ctx, dim_vector *shape, struct dim dim)
{
    for (size_t i = 0; dim_is_untied_run(dim) && i < shape->count; i++)
        if (dim_is_untied_run(shape->items[i]))
            shape->count = i;
    PUSH(ctx, shape, dim);
}

static dim_vector filled_dims(struct context *ctx, const struct dim *dims, int count, void *match)
{
    dim_vector filled = {0};
    for (int i = 0; dims && i < count; i++) {
        const struct binding *run = dim_is_run(dims[i]) ? binding_of(ctx, match, dims[i].sum) : NULL;
        for (int j = 0; run && j < run->run_length; j++)
            add_dim(ctx, &filled, run->run[j]);
        if (!run)
            add_dim(ctx, &filled, dim_is_run(dims[i]) ? dim_run(ctx, "", 0) : filled_size(ctx, dims[i], match));
    }
    return filled;
}

static const struct type *filled_leaf(struct context *ctx, const struct type *leaf, void *match)
{
    if (leaf->kind == KIND_VAR) {
        const struct binding *binding = binding_of(ctx, match, leaf->name);
        return binding ? binding->type : NULL;
    }
    struct tensor tensor = leaf->tensor;
    dim_vector shape = filled_dims(ctx, tensor.shape, tensor.rank, match);
    tensor.strides = filled_dims(ctx, tensor.strides, tensor.rank, match).items;
    tensor.shape = shape.items;
    tensor.rank = (int)shape.count;
    return type_tensor(ctx, &tensor);
}

const struct type *match_fill(struct context *ctx, const struct match *match, const struct type *type)
{
    return type_map(ctx, type, HAS_VARIABLES | HAS_NAMED_DIMS, filled_leaf, (void *)match);
}
