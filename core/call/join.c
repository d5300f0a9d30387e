/* call/join.c: two walks over the arguments. The first solves for each variable, and the second widens to it. */
#include "call/join.h"

#include "call/accept.h"
#include "types/structure.h"

struct solution {
    const struct type *type;
    bool fixed;   /* by an invariant container */
    bool ceiling; /* only a callable's parameter has been met, which any argument that it takes replaces */
};

struct joining {
    struct context *ctx;
    struct table solutions; /* by the variable's name */
    bool solved;
};

static bool takes(struct context *ctx, const struct type *formal, const struct type *actual)
{
    return type_subtype(ctx, type_as_passed(ctx, actual, formal, DIALECT_PYTHON), formal, NULL);
}

static const struct type *wider_of(struct context *ctx, const struct type *known, const struct type *next)
{
    if (takes(ctx, known, next))
        return known;
    bool optional = type_if_present(known) != known || type_if_present(next) != next;
    if (next->kind == KIND_NONE)
        return type_wrap(ctx, KIND_OPTIONAL, known);
    if (known->kind == KIND_NONE)
        return type_wrap(ctx, KIND_OPTIONAL, next);
    const struct type *wider = takes(ctx, next, type_if_present(known)) ? next : known;
    return optional ? type_wrap(ctx, KIND_OPTIONAL, wider) : wider;
}

static const struct type *meet_variable(struct joining *joining, const char *name, const struct type *actual,
                                        bool invariant)
{
    struct context *ctx = joining->ctx;
    struct solution *solution = table_get_name(ctx, &joining->solutions, name);
    if (joining->solved)
        return !invariant && takes(ctx, solution->type, actual) ? solution->type : actual;
    if (!solution || solution->ceiling) {
        solution = NEW(ctx, struct solution, 1);
        solution->type = type_widened(actual);
        table_put_name(ctx, &joining->solutions, name, solution);
    }
    if (!solution->fixed)
        *solution =
            (struct solution){invariant ? actual : wider_of(ctx, solution->type, type_widened(actual)), invariant};
    return actual;
}

/* `actual` is the parameter of a callable that will be given the variable's values. */
static const struct type *meet_parameter(struct joining *joining, const char *name, const struct type *actual)
{
    struct context *ctx = joining->ctx;
    const struct solution *solution = table_get_name(ctx, &joining->solutions, name);
    if (joining->solved)
        return takes(ctx, actual, solution->type) ? solution->type : actual;
    if (!solution || (solution->ceiling && takes(ctx, solution->type, actual)))
        table_put_name(ctx, &joining->solutions, name,
                       scratch_copy(ctx, &(struct solution){actual, .ceiling = true}, sizeof *solution));
    return actual;
}

static const struct type *walk(struct joining *joining, const struct type *formal, const struct type *actual,
                               bool invariant);

/* The member of a parameter's union that an argument goes to, or NULL. A variable takes only what no other does. */
static const struct type *member_for(struct context *ctx, const type_vector *wanted, const struct type *actual)
{
    const struct type *container = NULL, *variable = NULL;
    spend(ctx, (int64_t)wanted->count);
    for (size_t i = 0; i < wanted->count; i++) {
        const struct type *member = wanted->items[i];
        if (!type_is_generic(member) && takes(ctx, member, actual))
            return member;
        if (!variable && member->kind == KIND_VAR)
            variable = member;
        if (!container && type_is_generic(member) && (member->kind == actual->kind || parts_line_up(actual, member)))
            container = member;
    }
    return container ? container : variable;
}

/* So that `list[int] | tuple[int, ...]` is one type to `Sequence[T]` or `Iterable[T]`. */
static const struct type *as_collection(struct context *ctx, const struct type *type, enum kind wanted)
{
    bool collects = wanted == KIND_SEQUENCE || wanted == KIND_ITERABLE;
    return collects && type_is_sequence(type) && type->count == 1 ? type_wrap(ctx, wanted, type->parts[0]) : type;
}

static const struct type *walk_members(struct joining *joining, const struct type *formal, const struct type *actual,
                                       bool invariant)
{
    struct context *ctx = joining->ctx;
    type_vector wanted = {0}, given = {0}, passed = {0}, rest = {0};
    type_add_members(ctx, formal, &wanted);
    type_add_members(ctx, actual, &given);
    const struct type *variable = NULL;
    for (size_t i = 0; i < given.count; i++) {
        const struct type *one = given.items[i], *member = member_for(ctx, &wanted, one);
        if (member && member->kind == KIND_VAR) {
            variable = member;
            PUSH(ctx, &rest, one);
        } else {
            one = member ? walk(joining, member, one, invariant) : one;
            PUSH(ctx, &passed, member ? as_collection(ctx, one, member->kind) : one);
        }
    }
    if (variable) {
        const struct type *joined = walk(joining, variable, type_union(ctx, rest.items, rest.count), invariant);
        PUSH(ctx, &passed, joined);
    }
    return invariant ? actual : type_union(ctx, passed.items, passed.count);
}

static const struct type *walk(struct joining *joining, const struct type *formal, const struct type *actual,
                               bool invariant)
{
    struct context *ctx = joining->ctx;
    spend(ctx, 1);
    if (!(formal->traits & HAS_VARIABLES))
        return actual;
    if (formal->kind == KIND_VAR)
        return meet_variable(joining, formal->name, actual, invariant);
    if (type_is_union(formal) || type_is_union(actual))
        return walk_members(joining, formal, actual, invariant);
    if (!parts_line_up(actual, formal))
        return actual;
    const struct type **parts = NEW(ctx, const struct type *, actual->count);
    for (size_t i = 0; i < actual->count; i++) {
        const struct type *wanted = part_for(formal, i);
        if (!invariant && is_parameter_part(formal, i) && wanted->kind == KIND_VAR)
            parts[i] = meet_parameter(joining, wanted->name, actual->parts[i]);
        else
            parts[i] = walk(joining, wanted, actual->parts[i],
                            invariant || variance_within(formal, i, COVARIANT) == INVARIANT);
    }
    return joining->solved && !invariant ? type_with_parts(ctx, actual, parts) : actual;
}

void join_variables(struct context *ctx, const struct type *const *formals, const struct type **actuals, size_t count)
{
    struct joining joining = {ctx};
    for (size_t i = 0; i < count; i++)
        walk(&joining, formals[i], actuals[i], false);
    joining.solved = true;
    for (size_t i = 0; i < count; i++)
        actuals[i] = walk(&joining, formals[i], actuals[i], false);
}
