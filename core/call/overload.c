/* call/overload.c: binding arguments, fitting their types, and filling in the result. */
#include "call/overload.h"

#include "call/accept.h"
#include "call/join.h"
#include "types/map.h"
#include "types/match.h"
#include "types/print.h"
#include "types/relation.h"

/* An argument's type and its parameter's, ready to be compared. */
struct passed_pair {
    const struct type *formal, *actual;
};

static struct passed_pair pair_of(struct context *ctx, const struct type *formal, const struct type *actual,
                                  enum dialect dialect)
{
    if (dialect == DIALECT_SCHEMA && actual != formal) {
        bool repeats = declared_length(formal) != LENGTH_UNKNOWN;
        formal = type_as_script(ctx, formal, false);
        actual = type_as_script(ctx, actual, false);
        /* One number stands for all N of `int[N]`. */
        if (repeats && (actual->kind == KIND_INT || actual->kind == KIND_FLOAT) &&
            type_if_present(formal)->parts[0] == actual)
            actual = formal;
    }
    return (struct passed_pair){formal, type_as_passed(ctx, actual, formal, dialect)};
}

static void place_argument(struct context *ctx, const struct call *call, size_t argument,
                           const struct parameter *parameter, struct why *why)
{
    if (!why)
        return;
    const char *words = is_variadic(parameter) ? formatted(ctx, "argument %zu, for \"%s\"", argument, parameter->name)
                                               : formatted(ctx, "argument \"%s\"", parameter->name);
    why_within(ctx, why, words, argument_path(ctx, call->form, argument));
}

/* The arguments that subtyping alone does not settle, to be matched together. */
struct pending {
    const struct type **formals, **actuals;
    size_t *arguments;
    size_t count;
    size_t untyped_count, untyped; /* arguments with Any in their types, and the first of them */
};

/* Whether it is an `Any` in the argument's type that leaves the fit open. */
static bool may_fit_if_typed(struct context *ctx, struct passed_pair pair)
{
    const struct type *assumed = type_with_any_assumed(ctx, pair.actual, pair.formal);
    return assumed != pair.actual &&
           (type_is_generic(pair.formal) ||
            type_subtype(ctx, type_as_passed(ctx, assumed, pair.formal, DIALECT_PYTHON), pair.formal, NULL));
}

/* Returns false if the argument cannot fit. */
static bool sort_argument(struct context *ctx, const struct signature *signature, const struct parameter *parameter,
                          const struct call *call, size_t argument, struct pending *pending, struct why *why)
{
    struct passed_pair pair = pair_of(ctx, parameter->type, call->types[argument], signature->dialect);
    if (!type_is_generic(pair.formal) && type_subtype(ctx, pair.actual, pair.formal, NULL))
        return true;
    bool python = signature->dialect == DIALECT_PYTHON;
    if (python && may_fit_if_typed(ctx, pair)) {
        if (!pending->untyped_count++)
            pending->untyped = argument;
        return true;
    }
    bool needs_matching = type_is_generic(pair.formal) || pair.formal->traits & HAS_SHAPES;
    if (!needs_matching || (python && has_tuple_for_list(ctx, pair.actual, pair.formal))) {
        if (why)
            type_subtype(ctx, call->types[argument], parameter->type, why);
        place_argument(ctx, call, argument, parameter, why);
        return false;
    }
    pending->formals[pending->count] = pair.formal;
    pending->actuals[pending->count] = pair.actual;
    pending->arguments[pending->count++] = argument;
    return true;
}

/* To Python, a variable that no argument fixes is `Any`. */
static const struct type *bound_or_any(struct context *ctx, const struct type *leaf, void *match)
{
    const struct type *filled = match_fill(ctx, match, leaf);
    return filled ? filled : type_plain(KIND_ANY);
}

static bool fill_returns(struct context *ctx, const struct signature *signature, struct match *match,
                         struct application *application, struct why *why)
{
    const struct type **returns = NEW(ctx, const struct type *, signature->return_count);
    for (size_t i = 0; i < signature->return_count; i++) {
        const struct type *declared = signature->returns[i].type;
        returns[i] = type_is_generic(declared) ? match_fill(ctx, match, declared) : declared;
        if (!returns[i] && signature->dialect == DIALECT_PYTHON)
            returns[i] = type_map(ctx, declared, HAS_VARIABLES | HAS_NAMED_DIMS, bound_or_any, match);
        if (returns[i])
            continue;
        if (why)
            *why = (struct why){.detail = formatted(ctx, "no argument fixes the type variable in the result %s",
                                                    type_text(ctx, declared)),
                                .fix = "give the argument's full type, as `int?` in place of `None`"};
        return false;
    }
    *application = (struct application){signature->return_count, returns, match->requirements};
    return true;
}

static enum truth apply_signature(struct context *ctx, const struct signature *signature, const struct call *call,
                                  struct application *application, struct why *why)
{
    size_t count = call->form.positional_count + call->form.keyword_count;
    spend(ctx, (int64_t)(count + signature->parameter_count));
    struct bound_call bound;
    if (!bind_call(ctx, signature, call->form, &bound, why))
        return NO;
    struct pending pending = {NEW(ctx, const struct type *, count), NEW(ctx, const struct type *, count),
                              NEW(ctx, size_t, count)};
    for (size_t i = 0; i < count; i++)
        if (bound.parameter_of[i] != UNBOUND &&
            !sort_argument(ctx, signature, &signature->parameters[bound.parameter_of[i]], call, i, &pending, why))
            return NO;

    if (signature->dialect == DIALECT_PYTHON && signature->traits & HAS_VARIABLES)
        join_variables(ctx, pending.formals, pending.actuals, pending.count);
    struct match match;
    enum truth verdict = match_types(ctx, pending.formals, pending.actuals, pending.count, &match, why);
    if (verdict != YES || pending.untyped_count) {
        size_t culprit = verdict != YES ? pending.arguments[match.culprit] : pending.untyped;
        const struct parameter *parameter = &signature->parameters[bound.parameter_of[culprit]];
        if (verdict == YES && why)
            *why = (struct why){.expected = type_text(ctx, parameter->type),
                                .found = type_text(ctx, call->types[culprit]),
                                .fix = "give a type in place of Any"};
        place_argument(ctx, call, culprit, parameter, why);
        match.requirements.assumed += pending.untyped_count;
        verdict = verdict == NO ? NO : UNKNOWN;
    }
    return verdict != NO && fill_returns(ctx, signature, &match, application, why) ? verdict : NO;
}

static enum truth first_not_ruled_out(struct context *ctx, const struct signature *const *overloads, size_t count,
                                      const struct call *call, struct resolution *resolution, struct why *reasons)
{
    *resolution = (struct resolution){.reasons = reasons};
    for (; resolution->index < count; resolution->index++) {
        enum truth verdict = apply_signature(ctx, overloads[resolution->index], call, &resolution->application,
                                             reasons ? &reasons[resolution->index] : NULL);
        if (verdict != NO)
            return verdict;
    }
    return NO;
}

enum truth resolve_call(struct context *ctx, const struct signature *const *overloads, size_t count,
                        const struct call *call, struct resolution *resolution)
{
    /* Words are made on a second pass, so that a call which resolves pays for none. */
    if (first_not_ruled_out(ctx, overloads, count, call, resolution, NULL) == YES)
        return YES;
    return first_not_ruled_out(ctx, overloads, count, call, resolution, NEW(ctx, struct why, count));
}

/* ---- Unions, member by member ---- */

/* As many as mypy splits in one call. */
enum { MOST_SPLIT_UNIONS = 5 };

struct splitting {
    const struct signature *const *overloads;
    size_t count;
    struct call_form form;
    const struct type **types;
    bool *chosen;
    type_vector results;
};

/* Resolves the call as it stands, or else once for each member of its first union from `argument` on. */
static bool resolves_split(struct context *ctx, struct splitting *split, size_t argument, int splits_left)
{
    struct resolution resolution;
    struct call call = {split->form, split->types};
    if (first_not_ruled_out(ctx, split->overloads, split->count, &call, &resolution, NULL) == YES) {
        split->chosen[resolution.index] = true;
        PUSH(ctx, &split->results, resolution.application.returns[0]);
        return true;
    }
    for (; splits_left && argument < call.form.positional_count + call.form.keyword_count; argument++) {
        const struct type *whole = split->types[argument];
        type_vector members = type_alternatives(ctx, whole);
        if (members.count == 1)
            continue;
        bool resolves = true;
        for (size_t i = 0; i < members.count && resolves; i++) {
            split->types[argument] = members.items[i];
            resolves = resolves_split(ctx, split, argument + 1, splits_left - 1);
        }
        split->types[argument] = whole;
        return resolves;
    }
    return false;
}

const struct type *resolve_by_members(struct context *ctx, const struct signature *const *overloads, size_t count,
                                      const struct call *call, bool *chosen)
{
    for (size_t i = 0; i < count; i++)
        if (overloads[i]->dialect != DIALECT_PYTHON)
            return NULL;
    size_t size = (call->form.positional_count + call->form.keyword_count) * sizeof *call->types;
    struct splitting split = {overloads, count, call->form, scratch_copy(ctx, call->types, size), chosen};
    if (count < 2 || !resolves_split(ctx, &split, 0, MOST_SPLIT_UNIONS))
        return NULL;
    return type_union(ctx, split.results.items, split.results.count);
}
