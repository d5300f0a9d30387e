/* types/match_shapes.c: lining up a formal tensor with an actual one, which binds runs and yields equations. */
#include "tensor/layout.h"
#include "types/matcher.h"

struct entries {
    const struct dim *dims;
    int count;
};

/* An unknown rank is one untied run. */
static struct entries entries_of(struct context *ctx, const struct tensor *tensor)
{
    if (tensor->rank != RANK_UNKNOWN)
        return (struct entries){tensor->shape, tensor->rank};
    struct dim run = dim_run(ctx, "", 0);
    return (struct entries){scratch_copy(ctx, &run, sizeof run), 1};
}

static int count_runs(const struct dim *dims, int count)
{
    int runs = 0;
    for (int i = 0; i < count; i++)
        runs += dim_is_run(dims[i]);
    return runs;
}

/* What a formal shape says of the rank, given the runs bound so far. */
struct extent {
    int fixed;      /* entries that are accounted for */
    int open;       /* uses of a run that is not bound */
    bool ambiguous; /* those are not all of one run */
    bool elastic;   /* some of the fixed entries are an actual's runs */
};

static struct extent extent_of(struct matcher *matcher, struct entries formal)
{
    struct extent extent = {0};
    struct dim first_open = {0};
    for (int i = 0; i < formal.count; i++) {
        struct dim dim = formal.dims[i];
        const struct binding *run = dim_is_run(dim) ? binding_of(matcher->ctx, &matcher->match, dim.sum) : NULL;
        if (run) {
            extent.fixed += run->run_length;
            extent.elastic |= count_runs(run->run, run->run_length) > 0;
        } else if (!dim_is_run(dim)) {
            extent.fixed++;
        } else if (!extent.open++) {
            first_open = dim;
        } else {
            extent.ambiguous |= !dim_same(dim, first_open);
        }
    }
    return extent;
}

static void why_misaligned(struct matcher *matcher, const struct shape_pair *pair, struct why *why)
{
    why_shapes_differ(matcher->ctx, pair->actual, pair->formal, why);
    for (int i = 0; why && !why->detail && i < pair->formal->rank; i++) {
        struct dim dim = pair->formal->shape[i];
        const struct binding *run = dim_is_run(dim) ? binding_of(matcher->ctx, &matcher->match, dim.sum) : NULL;
        if (run)
            why->detail =
                formatted(matcher->ctx, "*%s is %s", run->name, shape_text(matcher->ctx, run->run, run->run_length));
    }
}

static bool refuse_shape(struct matcher *matcher, const struct shape_pair *pair)
{
    why_misaligned(matcher, pair, matcher->why);
    return matcher_refuse(matcher, pair->place);
}

static bool doubt_shape(struct matcher *matcher, const struct shape_pair *pair, const char *detail)
{
    struct why *why = doubt_why(matcher);
    why_shapes_differ(matcher->ctx, pair->actual, pair->formal, why);
    if (why)
        why->detail = detail;
    return matcher_assume(matcher, pair->place);
}

/* Returns false if a run stands against something other than itself. */
static bool add_equation(struct matcher *matcher, struct equation equation)
{
    if (dim_is_run(equation.formal) || dim_is_run(equation.actual))
        return dim_same(equation.formal, equation.actual) && !dim_is_untied_run(equation.formal);
    PUSH(matcher->ctx, &matcher->equations, equation);
    return true;
}

/* Gives the open run `length` entries. Returns false if the actual's own runs get in the way. */
static bool line_up(struct matcher *matcher, struct entries formal, struct entries actual, int length,
                    const struct place *place)
{
    bool aligned = true;
    for (int i = 0, at = 0; i < formal.count && aligned; i++) {
        struct dim dim = formal.dims[i];
        const struct binding *run = dim_is_run(dim) ? binding_of(matcher->ctx, &matcher->match, dim.sum) : NULL;
        if (run) {
            for (int j = 0; j < run->run_length; j++, at++)
                aligned &=
                    add_equation(matcher, (struct equation){run->run[j], actual.dims[at], place, at, .run = run->name});
        } else if (!dim_is_run(dim)) {
            aligned = add_equation(matcher, (struct equation){dim, actual.dims[at], place, at});
            at++;
        } else {
            if (!dim_is_untied_run(dim))
                matcher_bind(matcher, (struct binding){.name = dim_name(dim),
                                                       .symbol = dim,
                                                       .run = length ? actual.dims + at : NULL,
                                                       .run_length = length});
            at += length;
        }
    }
    return aligned;
}

/* Refuses early what needs no solving, so that a union's members are told apart. */
static bool check_evident(struct matcher *matcher, size_t first, enum variance variance)
{
    for (size_t i = first; i < matcher->equations.count; i++) {
        const struct equation *equation = &matcher->equations.items[i];
        bool exact = (dim_is_static(equation->formal) && dim_is_static(equation->actual)) ||
                     (variance == INVARIANT && dim_is_unknown(equation->formal));
        if (exact && !dim_same(equation->formal, equation->actual)) {
            why_unequal(matcher, equation, matcher->why);
            return matcher_refuse(matcher, equation->place);
        }
    }
    return true;
}

/* Whatever lies between, the entries before the first run and after the last face each other. */
static bool line_up_ends(struct matcher *matcher, const struct shape_pair *pair, struct entries formal,
                         struct entries actual)
{
    size_t first = matcher->equations.count;
    int most = formal.count < actual.count ? formal.count : actual.count;
    for (int from_end = 0; from_end < 2; from_end++) {
        for (int i = 0; i < most; i++) {
            int at = from_end ? actual.count - 1 - i : i;
            struct dim dim = formal.dims[from_end ? formal.count - 1 - i : i];
            if (dim_is_run(dim) || dim_is_run(actual.dims[at]))
                break;
            add_equation(matcher, (struct equation){dim, actual.dims[at], pair->place, at});
        }
    }
    return check_evident(matcher, first, pair->variance);
}

static bool has_untied_run(struct entries shape)
{
    for (int i = 0; i < shape.count; i++)
        if (dim_is_untied_run(shape.dims[i]))
            return true;
    return false;
}

static bool match_shape(struct matcher *matcher, const struct shape_pair *pair)
{
    struct entries formal = entries_of(matcher->ctx, pair->formal), actual = entries_of(matcher->ctx, pair->actual);
    spend(matcher->ctx, formal.count + actual.count);
    if (pair->variance == INVARIANT && has_untied_run(formal) &&
        (!has_untied_run(actual) || formal.count != actual.count))
        return refuse_shape(matcher, pair);
    struct extent extent = extent_of(matcher, formal);
    if (extent.ambiguous) {
        PUSH(matcher->ctx, &matcher->ambiguous, *pair);
        return true;
    }

    int spare = actual.count - extent.fixed, runs = count_runs(actual.dims, actual.count);
    bool fits = extent.open ? spare >= 0 && spare % extent.open == 0 : spare == 0;
    if (!fits && !extent.elastic && (!runs || (!extent.open && spare > runs)))
        return refuse_shape(matcher, pair);
    size_t equations = matcher->equations.count, bindings = matcher->match.bindings.count;
    if (fits && line_up(matcher, formal, actual, extent.open ? spare / extent.open : 0, pair->place))
        return check_evident(matcher, equations, pair->variance);
    matcher->equations.count = equations;
    matcher->match.bindings.count = bindings;
    return line_up_ends(matcher, pair, formal, actual) &&
           doubt_shape(matcher, pair, "whether it fits depends on dimensions that are not given");
}

bool match_ambiguous_shapes(struct matcher *matcher)
{
    for (size_t before = SIZE_MAX; matcher->ambiguous.count && matcher->ambiguous.count < before;) {
        before = matcher->ambiguous.count;
        matcher->ambiguous.count = 0;
        /* Those still ambiguous are put back over the ones already read. */
        for (size_t i = 0; i < before; i++) {
            struct shape_pair pair = matcher->ambiguous.items[i];
            if (!match_shape(matcher, &pair))
                return false;
        }
    }
    for (size_t i = 0; i < matcher->ambiguous.count; i++) {
        const struct shape_pair *pair = &matcher->ambiguous.items[i];
        if (!line_up_ends(matcher, pair, entries_of(matcher->ctx, pair->formal),
                          entries_of(matcher->ctx, pair->actual)))
            return false;
        doubt_shape(matcher, pair, "nothing says where one run ends and the next starts");
    }
    return true;
}

/* Acts on a verdict whose reason, if anyone asked, is in `why`. */
static bool accept(struct matcher *matcher, enum truth verdict, const struct why *why, const struct place *place)
{
    struct why *kept = verdict == NO ? matcher->why : doubt_why(matcher);
    if (verdict == YES)
        return true;
    if (kept)
        *kept = *why;
    return verdict == NO ? matcher_refuse(matcher, place) : matcher_assume(matcher, place);
}

static bool match_layout(struct matcher *matcher, const struct shape_pair *pair)
{
    const struct tensor *formal = pair->formal, *actual = pair->actual;
    struct why why = {0}, *asked = matcher->why ? &why : NULL;
    if (formal->rank != actual->rank)
        return true; /* the shape is in doubt already, or the formal has no layout */
    if (!accept(matcher, tensor_strides_known(matcher->ctx, actual, formal, pair->variance, asked), &why, pair->place))
        return false;
    size_t first = matcher->equations.count;
    for (int i = 0; formal->strides && actual->strides && i < formal->rank; i++)
        add_equation(matcher,
                     (struct equation){formal->strides[i], actual->strides[i], pair->place, i, .stride = true});
    return check_evident(matcher, first, pair->variance) &&
           accept(matcher, tensor_properties_fit(matcher->ctx, actual, formal, pair->variance, asked), &why,
                  pair->place);
}

bool match_tensors(struct matcher *matcher, struct shape_pair pair)
{
    struct why why = {0};
    enum truth facts = tensor_facts_fit(pair.actual, pair.formal, pair.variance, matcher->why ? &why : NULL);
    return accept(matcher, facts, &why, pair.place) && match_shape(matcher, &pair) && match_layout(matcher, &pair);
}
