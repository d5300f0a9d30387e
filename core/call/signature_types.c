/* call/signature_types.c: the types of two signatures. Parameters may widen and results may narrow.
 *
 * Variables and named dimensions are matched over all parameters together, so their names do not matter and their
 * ties do. */
#include "call/signature_change.h"

#include "call/accept.h"
#include "types/match.h"
#include "types/print.h"
#include "types/protocol.h"
#include "types/relation.h"

/* A type that one side gives, and the type that the other takes it as. */
struct flow {
    const struct type *given, *taken;
};

static struct flow flow_of(const struct change *change, const struct type *given, const struct type *taken)
{
    struct context *ctx = change->ctx;
    if (change->written->dialect != DIALECT_PYTHON)
        return (struct flow){type_as_script(ctx, given, true), type_as_script(ctx, taken, true)};
    /* In one call `Callable[..., R]` passes for any callable. Here it stands for each of them. */
    if (type_holds_callable(ctx, given, true) && type_holds_callable(ctx, taken, false))
        return (struct flow){given, taken};
    return (struct flow){type_as_passed(ctx, given, taken, DIALECT_PYTHON), taken};
}

/* What only the other parameters can settle passes here. */
static bool flows_alone(const struct change *change, struct flow flow, struct why *why)
{
    struct context *ctx = change->ctx;
    struct match match;
    if (!type_is_generic(flow.taken) ||
        (change->written->dialect == DIALECT_PYTHON && has_tuple_for_list(ctx, flow.given, flow.taken)))
        return type_subtype(ctx, flow.given, flow.taken, why);
    return match_types(ctx, &flow.taken, &flow.given, 1, &match, why) != NO;
}

/* An alternative of the written type of which no value is received, or NULL. */
static const char *refused_example(const struct change *change, struct handover handover)
{
    type_vector members = type_alternatives(change->ctx, handover.written->type);
    for (size_t i = 0; i < members.count; i++) {
        struct flow flow = flow_of(change, members.items[i], handover.received->type);
        struct match match;
        if (flow.given->kind != KIND_ANY && !type_is_generic(flow.given) &&
            !type_subtype(change->ctx, flow.taken, flow.given, NULL) &&
            match_types(change->ctx, &flow.taken, &flow.given, 1, &match, NULL) == NO)
            return type_text(change->ctx, members.items[i]);
    }
    return NULL;
}

/* Two short types speak for themselves; a difference deep inside is worth pointing at. */
static void add_cause(struct context *ctx, struct finding *found, const struct why *why)
{
    if (why->place || why->detail)
        found->reason = formatted(ctx, "%s; %s", found->reason, why_reason(ctx, why));
}

static void note_narrowing(struct change *change, struct handover handover, const struct why *why)
{
    const char *example = refused_example(change, handover);
    struct finding *found = note_break(change, RULE_PARAMETER_TYPE, handover.written, handover.received);
    found->example = example;
    add_cause(change->ctx, found, why);
}

static bool same_text(const char *a, const char *b)
{
    return a && b ? !strcmp(a, b) : a == b;
}

static void check_annotations(struct change *change, const struct parameter *written, const struct parameter *received)
{
    if (change->written->dialect != DIALECT_SCHEMA)
        return;
    if (declared_length(written->type) != declared_length(received->type))
        note_break(change, RULE_LENGTH, written, received);
    if (!same_text(written->alias, received->alias))
        note_break(change, RULE_ALIAS, written, received);
}

/* The handovers whose received types have variables or names. */
struct tied {
    const struct type **taken, **given;
    struct handover *handovers;
    size_t count;
    bool changed; /* some type with variables or names differs between the two sides */
};

/* Matches them together, noting and dropping each that the others rule out. Returns NULL if the types are as they
 * were and cannot be solved, as `f32[*a,*b]` cannot: each name then stands for itself. */
static const struct match *match_together(struct change *change, struct tied *tied)
{
    struct match *match = NEW(change->ctx, struct match, 1);
    for (struct why why = {0}; match_types(change->ctx, tied->taken, tied->given, tied->count, match, &why) != YES;) {
        if (!tied->changed)
            return NULL;
        spend(change->ctx, (int64_t)tied->count);
        size_t at = match->culprit, after = --tied->count - at;
        note_narrowing(change, tied->handovers[at], &why);
        memmove(&tied->taken[at], &tied->taken[at + 1], after * sizeof *tied->taken);
        memmove(&tied->given[at], &tied->given[at + 1], after * sizeof *tied->given);
        memmove(&tied->handovers[at], &tied->handovers[at + 1], after * sizeof *tied->handovers);
        why = (struct why){0};
    }
    match_adopt_guesses(match);
    return match;
}

static const struct match *check_parameters(struct change *change)
{
    struct context *ctx = change->ctx;
    size_t count = change->handovers.count;
    struct tied tied = {NEW(ctx, const struct type *, count), NEW(ctx, const struct type *, count),
                        NEW(ctx, struct handover, count)};
    for (size_t i = 0; i < count; i++) {
        struct handover handover = change->handovers.items[i];
        check_annotations(change, handover.written, handover.received);
        struct flow flow = flow_of(change, handover.written->type, handover.received->type);
        tied.changed |= flow.given != flow.taken && (type_is_generic(flow.given) || type_is_generic(flow.taken));
        struct why why = {0};
        if (!flows_alone(change, flow, NULL) && !flows_alone(change, flow, &why)) {
            note_narrowing(change, handover, &why);
        } else if (type_is_generic(flow.taken)) {
            tied.taken[tied.count] = flow.taken;
            tied.given[tied.count] = flow.given;
            tied.handovers[tied.count++] = handover;
        }
    }
    return match_together(change, &tied);
}

/* What a signature's parameters bind when each is given its own type, or NULL if that cannot be solved. */
static const struct match *match_itself(struct context *ctx, const struct signature *signature)
{
    struct match *match = NEW(ctx, struct match, 1);
    const struct type **types = NEW(ctx, const struct type *, signature->parameter_count);
    size_t count = 0;
    for (size_t i = 0; i < signature->parameter_count; i++)
        if (type_is_generic(signature->parameters[i].type))
            types[count++] = signature->parameters[i].type;
    if (match_types(ctx, types, types, count, match, NULL) != YES)
        return NULL;
    match_adopt_guesses(match);
    return match;
}

/* A name that no parameter fixes becomes unknown, so both sides go through match_fill(). */
static const struct type *filled(struct context *ctx, const struct match *match, const struct type *type)
{
    const struct type *result = match && type_is_generic(type) ? match_fill(ctx, match, type) : NULL;
    return result ? result : type;
}

void check_changed_types(struct change *change)
{
    struct context *ctx = change->ctx;
    size_t breaks_before = change->breaks->count;
    const struct match *received_match = check_parameters(change);
    if (change->written->return_count != change->received->return_count)
        return;
    const struct match *written_match = match_itself(ctx, change->written);
    bool bindings_lost = change->breaks->count > breaks_before;
    for (size_t i = 0; i < change->written->return_count; i++) {
        const struct parameter *written = &change->written->returns[i], *received = &change->received->returns[i];
        if (!same_text(written->name, received->name))
            note_break(change, RULE_RETURN_NAME, written, received);
        check_annotations(change, written, received);
        /* A broken parameter binds nothing, which is no fault of a result that stayed as it was. */
        if (bindings_lost && written->type == received->type)
            continue;
        struct flow flow =
            flow_of(change, filled(ctx, received_match, received->type), filled(ctx, written_match, written->type));
        struct why why = {0};
        if (!type_subtype(ctx, flow.given, flow.taken, &why))
            add_cause(ctx, note_break(change, RULE_RETURN_TYPE, written, received), &why);
    }
}
