/* types/match.c: walking formal and actual types side by side.
 *
 * Where several members of a formal union fit, an attempt takes one of them, and later attempts take the others. */
#include "types/cover.h"
#include "types/matcher.h"
#include "types/print.h"

enum { PATTERN = HAS_VARIABLES | HAS_NAMED_DIMS };

/* A formal, and the actual that must fit it. */
struct goal {
    const struct type *formal, *actual;
    enum variance variance;
    const struct place *place;
};

static bool walk(struct matcher *matcher, struct goal goal);

static struct goal with_types(struct goal goal, const struct type *formal, const struct type *actual)
{
    return (struct goal){formal, actual, goal.variance, goal.place};
}

/* The goal for one part of the actual. */
static struct goal part_goal(struct matcher *matcher, struct goal goal, const struct type *formal, size_t index)
{
    struct place *place = scratch(matcher->ctx, sizeof *place);
    *place = (struct place){goal.place, goal.actual, index};
    return (struct goal){formal, goal.actual->parts[index], goal.variance, place};
}

/* For a formal in which nothing is left to solve for. */
static bool compare(struct matcher *matcher, struct goal goal)
{
    return type_fits(matcher->ctx, goal.actual, goal.formal, goal.variance, NULL) ||
           type_fits(matcher->ctx, goal.actual, goal.formal, goal.variance, matcher->why) ||
           matcher_refuse(matcher, goal.place);
}

static bool refuse_whole(struct matcher *matcher, struct goal goal)
{
    why_types_differ(matcher->ctx, goal.actual, goal.formal, matcher->why);
    return matcher_refuse(matcher, goal.place);
}

static bool walk_variable(struct matcher *matcher, struct goal goal)
{
    const struct binding *binding = binding_of(matcher->ctx, &matcher->match, goal.formal->name);
    if (!binding) {
        matcher_bind(matcher, (struct binding){.name = goal.formal->name, .type = goal.actual});
        return true;
    }
    if (compare(matcher, with_types(goal, binding->type, goal.actual)))
        return true;
    if (matcher->why)
        matcher->why->detail =
            formatted(matcher->ctx, "%s is already %s", binding->name, type_brief(matcher->ctx, binding->type));
    return false;
}

static bool walk_parts(struct matcher *matcher, struct goal goal)
{
    if (!outline_fits(matcher->ctx, goal.actual, goal.formal, goal.variance, NULL)) {
        outline_fits(matcher->ctx, goal.actual, goal.formal, goal.variance, matcher->why);
        return matcher_refuse(matcher, goal.place);
    }
    for (size_t i = 0; i < goal.actual->count; i++) {
        struct goal part = part_goal(matcher, goal, part_for(goal.formal, i), i);
        part.variance = variance_within(goal.formal, i, goal.variance);
        /* A callable's parameter may take more than it is asked to, whatever the names stand for. */
        if (goal.variance == COVARIANT && is_parameter_part(goal.formal, i) && !(part.actual->traits & PATTERN) &&
            type_subtype(matcher->ctx, part.formal, part.actual, NULL))
            continue;
        if (!walk(matcher, part))
            return false;
    }
    return true;
}

/* The list is made from the tuple, so a variable in it stands for what all the elements have in common. */
static bool walk_tuple_as_list(struct matcher *matcher, struct goal goal)
{
    const struct type *tuple = goal.actual, *element = goal.formal->parts[0];
    if (goal.formal->length != LENGTH_UNKNOWN && (tuple->open || goal.formal->length != (int64_t)tuple->count))
        return refuse_whole(matcher, goal);
    if (element->traits & HAS_VARIABLES) {
        const struct type *common =
            tuple->count ? type_unify(matcher->ctx, tuple->parts, tuple->count, (struct unify_options){0}, NULL) : NULL;
        if (!common) {
            refuse_whole(matcher, goal);
            if (matcher->why)
                matcher->why->detail = "a tuple stands for a list only if its elements have a common type";
            return false;
        }
        if (!walk(matcher, with_types(goal, element, common)))
            return false;
    }
    for (size_t i = 0; i < tuple->count; i++)
        if (!walk(matcher, part_goal(matcher, goal, element, i)))
            return false;
    return true;
}

static bool walk_optional(struct matcher *matcher, struct goal goal)
{
    const struct type *element = goal.formal->parts[0];
    if (goal.variance == INVARIANT && !(element->traits & HAS_NAMED_DIMS)) {
        /* A binding may bring a None of its own. */
        const struct type *filled = match_fill(matcher->ctx, &matcher->match, goal.formal);
        if (filled)
            return compare(matcher, with_types(goal, filled, goal.actual));
    }
    if (goal.actual->kind == KIND_OPTIONAL)
        return walk(matcher, part_goal(matcher, goal, element, 0));
    if (goal.variance == INVARIANT)
        return refuse_whole(matcher, goal);
    return goal.actual->kind == KIND_NONE || walk(matcher, with_types(goal, element, goal.actual));
}

/* ---- Unions ---- */

/* Whether the goal can be met as far as a walk tells. It leaves no trace. */
static bool try_goal(struct matcher *matcher, struct goal goal)
{
    struct matcher before = *matcher;
    matcher->why = NULL;
    matcher->on_trial = true;
    spend(matcher->ctx, 8);
    bool met = walk(matcher, goal);
    matcher->why = before.why;
    matcher->on_trial = before.on_trial;
    matcher->doubted = before.doubted;
    matcher->equations.count = before.equations.count;
    matcher->ambiguous.count = before.ambiguous.count;
    matcher->match.bindings.count = before.match.bindings.count;
    matcher->match.requirements.assumed = before.match.requirements.assumed;
    matcher->match.culprit = before.match.culprit;
    return met;
}

/* A member of a formal union. */
struct candidate {
    const struct type *type;
    bool used;
};

typedef VECTOR(struct candidate) candidate_vector;

/* Returns a candidate that the actual fits, or NULL. */
static struct candidate *choose(struct matcher *matcher, struct goal goal, const candidate_vector *candidates)
{
    VECTOR(struct candidate *) fitting = {0};
    for (size_t i = 0; i < candidates->count; i++)
        if (try_goal(matcher, with_types(goal, candidates->items[i].type, goal.actual)))
            PUSH(matcher->ctx, &fitting, &candidates->items[i]);
    if (fitting.count < 2 || matcher->on_trial)
        return fitting.count ? fitting.items[0] : NULL;
    if (matcher->choices_made == matcher->choices.count)
        PUSH(matcher->ctx, &matcher->choices, {0, fitting.count});
    return fitting.items[matcher->choices.items[matcher->choices_made++].taken];
}

/* Fits the actual to one of the candidates. UNKNOWN if none fits. */
static enum truth walk_member(struct matcher *matcher, struct goal goal, const candidate_vector *candidates)
{
    struct candidate *chosen = choose(matcher, goal, candidates);
    if (!chosen)
        return UNKNOWN;
    chosen->used = true;
    return truth_of(walk(matcher, with_types(goal, chosen->type, goal.actual)));
}

static bool all_used(const candidate_vector *candidates)
{
    for (size_t i = 0; i < candidates->count; i++)
        if (!candidates->items[i].used)
            return false;
    return true;
}

/* The members of a formal union, by how an actual may fit them. */
struct members {
    candidate_vector patterns;  /* by a walk */
    candidate_vector variables; /* they take all that the others do not */
};

static struct members members_of(struct context *ctx, struct goal goal)
{
    struct members members = {0};
    spend(ctx, (int64_t)goal.formal->count);
    for (size_t i = 0; i < goal.formal->count; i++) {
        const struct type *member = goal.formal->parts[i];
        if (member->kind == KIND_VAR)
            PUSH(ctx, &members.variables, {member});
        else if (member->traits & (PATTERN | HAS_SHAPES) || member->kind == KIND_LIST || goal.variance == INVARIANT)
            PUSH(ctx, &members.patterns, {member});
    }
    return members;
}

/* `goal.actual` is what no other member took. */
static bool walk_remainder(struct matcher *matcher, struct goal goal, const candidate_vector *variables)
{
    enum truth fits = walk_member(matcher, goal, variables);
    if (fits != UNKNOWN)
        return fits == YES;
    const struct type *alike = only_member_like(goal.formal, goal.actual);
    return alike ? walk(matcher, with_types(goal, alike, goal.actual)) : refuse_whole(matcher, goal);
}

static bool is_covered_by_fixed(struct context *ctx, const struct type *type, const struct type *member)
{
    return !(member->traits & PATTERN) && is_covered_by(ctx, type, member);
}

/* The members of the actual, less those that fit a member of the formal in which there is nothing to solve for. */
static type_vector uncovered_members(struct context *ctx, struct goal goal)
{
    type_vector members = {0};
    type_add_members(ctx, goal.actual, &members);
    size_t kept = 0;
    for (size_t i = 0; i < members.count; i++)
        if (goal.variance == INVARIANT ||
            !cover_holds_in_union(ctx, goal.formal, members.items[i], is_covered_by_fixed))
            members.items[kept++] = members.items[i];
    members.count = kept;
    return members;
}

static bool walk_union(struct matcher *matcher, struct goal goal)
{
    struct context *ctx = matcher->ctx;
    type_vector actuals = uncovered_members(ctx, goal), rest = {0};
    if (!actuals.count)
        return true;
    struct members formal = members_of(ctx, goal);
    for (size_t i = 0; i < actuals.count; i++) {
        enum truth fits = walk_member(matcher, with_types(goal, goal.formal, actuals.items[i]), &formal.patterns);
        if (fits == NO)
            return false;
        if (fits == UNKNOWN)
            PUSH(ctx, &rest, actuals.items[i]);
    }
    if (rest.count && !walk_remainder(matcher, with_types(goal, goal.formal, type_union(ctx, rest.items, rest.count)),
                                      &formal.variables))
        return false;
    return goal.variance == COVARIANT || (all_used(&formal.patterns) && all_used(&formal.variables)) ||
           refuse_whole(matcher, goal);
}

static bool walk_each_member(struct matcher *matcher, struct goal goal)
{
    if (goal.variance == INVARIANT || goal.formal->traits & HAS_VARIABLES)
        return refuse_whole(matcher, goal);
    for (size_t i = 0; i < goal.actual->count; i++)
        if (!walk(matcher, with_types(goal, goal.formal, goal.actual->parts[i])))
            return false;
    return true;
}

/* ---- The walk ---- */

static bool walk(struct matcher *matcher, struct goal goal)
{
    const struct type *formal = goal.formal, *actual = goal.actual;
    spend(matcher->ctx, 4);
    if (!(formal->traits & PATTERN)) {
        /* Only an open fact of a tensor, or a tuple for a list, can still save what is no subtype. */
        if (goal.variance == INVARIANT || actual->kind == KIND_UNION)
            return compare(matcher, goal);
        if (type_subtype(matcher->ctx, actual, formal, NULL))
            return true;
    }
    if (formal->kind == KIND_VAR)
        return walk_variable(matcher, goal);
    if (formal->kind == KIND_OPTIONAL)
        return walk_optional(matcher, goal);
    if (formal->kind == KIND_UNION)
        return walk_union(matcher, goal);
    if (formal->kind < PLAIN_KIND_COUNT || (formal->kind > KIND_VAR && formal->kind < KIND_TENSOR))
        return compare(matcher, goal);
    if (actual->kind == KIND_UNION)
        return walk_each_member(matcher, goal);
    if (formal->kind == KIND_LIST && actual->kind == KIND_TUPLE && type_is_sequence(actual) &&
        goal.variance == COVARIANT)
        return walk_tuple_as_list(matcher, goal);
    if (formal->kind == KIND_TENSOR && actual->kind == KIND_TENSOR)
        return match_tensors(matcher, (struct shape_pair){&formal->tensor, &actual->tensor, goal.variance, goal.place});
    if (goal.variance == COVARIANT)
        goal.actual = type_seen_as(matcher->ctx, actual, formal, false);
    return walk_parts(matcher, goal);
}

static enum truth attempt_match(struct matcher *matcher, const struct type *const *formals,
                                const struct type *const *actuals, size_t count)
{
    struct place *places = NEW(matcher->ctx, struct place, count);
    for (size_t i = 0; i < count; i++) {
        places[i].index = i;
        if (!walk(matcher, (struct goal){formals[i], actuals[i], COVARIANT, &places[i]}))
            return NO;
    }
    if (!match_ambiguous_shapes(matcher) || (matcher->equations.count && !solve_equations(matcher)))
        return NO;
    return matcher->doubted ? UNKNOWN : YES;
}

/* Prepares the next combination of choices. Returns false if all have been tried. */
static bool next_attempt(struct matcher *matcher)
{
    struct choice *choices = matcher->choices.items;
    size_t count = matcher->choices_made;
    while (count && ++choices[count - 1].taken == choices[count - 1].count)
        count--;
    matcher->choices.count = count;
    *matcher = (struct matcher){.ctx = matcher->ctx, .why = matcher->why, .choices = matcher->choices};
    spend(matcher->ctx, 200);
    return count > 0;
}

enum truth match_types(struct context *ctx, const struct type *const *formals, const struct type *const *actuals,
                       size_t count, struct match *match, struct why *why)
{
    struct matcher matcher = {.ctx = ctx, .why = why};
    enum truth best = attempt_match(&matcher, formals, actuals, count);
    *match = matcher.match;

    struct why latest = {0};
    matcher.why = why ? &latest : NULL;
    while (best != YES && matcher.choices_made && next_attempt(&matcher)) {
        enum truth verdict = attempt_match(&matcher, formals, actuals, count);
        if (verdict == NO || verdict == best)
            continue;
        best = verdict;
        *match = matcher.match;
        if (why)
            *why = latest;
    }
    return best;
}
