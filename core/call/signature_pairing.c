/* call/signature_pairing.c: which parameter receives what a call passes, in each dialect.
 *
 * Parameters are paired by name, so that one insertion or removal is one break and not one for all that follow it. */
#include "call/signature_change.h"

/* One of the two signatures. */
struct side {
    const struct parameter *parameters;
    int count;
    int *partner; /* for each parameter, the other side's, or UNBOUND */
    int *rank;    /* for each paired parameter, how many paired ones come before it */
};

static struct side side_of(struct context *ctx, const struct signature *signature)
{
    size_t count = signature->parameter_count;
    struct side side = {signature->parameters, (int)count, NEW(ctx, int, count), NEW(ctx, int, count)};
    for (int i = 0; i < side.count; i++)
        side.partner[i] = UNBOUND;
    return side;
}

static void pair(struct side *a, int in_a, struct side *b, int in_b)
{
    a->partner[in_a] = in_b;
    b->partner[in_b] = in_a;
}

static void count_ranks(struct side *side)
{
    for (int i = 0, paired = 0; i < side->count; i++) {
        side->rank[i] = paired;
        paired += side->partner[i] != UNBOUND;
    }
}

/* Pairs equal names, and then as renamed those left at one position. `*args` and `**kwargs` stay apart. */
static void pair_by_name(struct change *change, struct side *written, struct side *received)
{
    *written = side_of(change->ctx, change->written);
    *received = side_of(change->ctx, change->received);
    struct parameter_finder finder = {change->received};
    for (int i = 0; i < written->count; i++) {
        int found = find_parameter(change->ctx, &finder, written->parameters[i].name);
        if (found != UNBOUND && received->partner[found] == UNBOUND && !is_variadic(&written->parameters[i]) &&
            !is_variadic(&received->parameters[found]))
            pair(written, i, received, found);
    }
    for (int i = 0; i < written->count && i < received->count; i++) {
        const struct parameter *a = &written->parameters[i], *b = &received->parameters[i];
        bool alike = change->written->dialect == DIALECT_SCHEMA || (takes_position(a) && takes_position(b));
        if (alike && written->partner[i] == UNBOUND && received->partner[i] == UNBOUND)
            pair(written, i, received, i);
    }
    count_ranks(written);
    count_ranks(received);
}

static bool is_renamed(const struct parameter *a, const struct parameter *b)
{
    return strcmp(a->name, b->name) != 0;
}

/* ---- Schemas. Saved calls pass every argument by position, and the out parameters last. ---- */

static bool is_out(const struct parameter *parameter)
{
    return parameter->passing == PASS_KEYWORD && parameter->writes;
}

/* Where parameters may come and go: after those that the two share, and before the outs. */
struct gap {
    int start, end;
    int last_paired;
};

static struct gap gap_of(const struct side *side)
{
    struct gap gap = {.last_paired = -1};
    while (gap.end < side->count && !is_out(&side->parameters[gap.end]))
        gap.end++;
    for (int i = 0; i < side->count; i++)
        if (side->partner[i] != UNBOUND) {
            gap.last_paired = i;
            gap.start = i < gap.end ? i + 1 : gap.start;
        }
    return gap;
}

static void check_schema_pair(struct change *change, const struct parameter *written, const struct parameter *received,
                              bool moved)
{
    const struct parameter *old = change->direction == BACKWARD ? written : received;
    const struct parameter *new = change->direction == BACKWARD ? received : written;
    if (is_renamed(old, new))
        note_break(change, RULE_RENAMED, written, received);
    if (moved)
        note_break(change, RULE_MOVED, written, received);
    if (new->passing == PASS_KEYWORD && old->passing != PASS_KEYWORD)
        note_break(change, RULE_KEYWORD_ONLY, written, received);
    else if (is_out(old) && new->passing != PASS_KEYWORD)
        note_break(change, RULE_OUT, written, received);
    hand_over(change, written, received);
    /* Going forward, PyTorch also asks that a default stay. */
    if (change->direction == FORWARD && old->fallback && !new->fallback)
        note_break(change, RULE_DEFAULT_CHANGED, written, received);
}

/* A parameter that only the written signature has. A new call that leaves it at its default is saved without it. */
static void check_unreceived(struct change *change, const struct parameter *parameter, bool in_gap)
{
    if (change->direction == BACKWARD || !parameter->fallback || !in_gap)
        note_break(change, RULE_UNRECEIVED, parameter, NULL);
    else if (parameter->fallback->kind == CONSTANT_LIST)
        note_break(change, RULE_CONTAINER_DEFAULT, parameter, NULL);
}

void pair_schema_parameters(struct change *change)
{
    struct side written, received;
    pair_by_name(change, &written, &received);
    struct gap gap = gap_of(&written);
    for (int i = 0; i < written.count; i++) {
        int partner = written.partner[i];
        if (partner == UNBOUND)
            check_unreceived(change, &written.parameters[i], i >= gap.start && i < gap.end);
        else
            check_schema_pair(change, &written.parameters[i], &received.parameters[partner],
                              written.rank[i] != received.rank[partner]);
    }
    gap = gap_of(&received);
    for (int i = 0; i < received.count; i++) {
        bool at_end = change->direction == BACKWARD && i > gap.last_paired;
        if (received.partner[i] != UNBOUND)
            continue;
        if (!received.parameters[i].fallback)
            note_break(change, RULE_UNFILLED, NULL, &received.parameters[i]);
        else if (!at_end && (i < gap.start || i >= gap.end))
            note_break(change, i < gap.end ? RULE_INSERTED : RULE_OUT, NULL, &received.parameters[i]);
    }
}

/* ---- Python. Every call that binds to one must bind to the other, each argument to the same purpose. ---- */

/* `*args` and `**kwargs`, or NULL. */
struct catchalls {
    const struct parameter *positions, *keywords;
};

static struct catchalls catchalls_of(const struct signature *signature)
{
    int positions = parameter_passed(signature, PASS_REST), keywords = parameter_passed(signature, PASS_REST_KEYWORDS);
    return (struct catchalls){positions == UNBOUND ? NULL : &signature->parameters[positions],
                              keywords == UNBOUND ? NULL : &signature->parameters[keywords]};
}

static void check_def_pair(struct change *change, const struct parameter *written, const struct parameter *received,
                           bool moved, bool any_keyword)
{
    if (takes_keyword(written) && is_renamed(written, received))
        note_break(change, RULE_RENAMED, written, received);
    if (takes_position(written) && !takes_position(received))
        note_break(change, RULE_KEYWORD_ONLY, written, received);
    else if (takes_position(written) && moved)
        note_break(change, RULE_MOVED, written, received);
    /* Beside **kwargs, a positional-only parameter's name is free for a call to use. */
    if (takes_keyword(written) ? !takes_keyword(received) : takes_keyword(received) && any_keyword)
        note_break(change, RULE_POSITIONAL_ONLY, written, received);
    hand_over(change, written, received);
}

/* A written parameter with no partner may still fall to `*args` and `**kwargs`, unless it displaces others. */
static void check_caught(struct change *change, const struct parameter *written, struct catchalls catchalls, bool last)
{
    bool by_position = takes_position(written) || written->passing == PASS_REST;
    bool by_keyword = takes_keyword(written) || written->passing == PASS_REST_KEYWORDS;
    if ((by_position && (!catchalls.positions || !last)) || (by_keyword && !catchalls.keywords)) {
        note_break(change, RULE_UNRECEIVED, written, NULL);
        return;
    }
    if (by_position)
        hand_over(change, written, catchalls.positions);
    if (by_keyword)
        hand_over(change, written, catchalls.keywords);
}

void pair_def_parameters(struct change *change)
{
    struct side written, received;
    pair_by_name(change, &written, &received);
    struct catchalls offered = catchalls_of(change->written), caught = catchalls_of(change->received);
    int offered_positions = (int)positional_count(change->written), positions = (int)positional_count(change->received);
    for (int i = 0; i < written.count; i++) {
        const struct parameter *parameter = &written.parameters[i];
        int partner = written.partner[i];
        if (partner == UNBOUND)
            check_caught(change, parameter, caught, i >= positions || is_variadic(parameter));
        else
            check_def_pair(change, parameter, &received.parameters[partner],
                           i != partner && written.rank[i] != received.rank[partner], offered.keywords);
    }
    for (int i = 0; i < received.count; i++) {
        const struct parameter *parameter = &received.parameters[i];
        bool displaces = i < positions && (i < offered_positions || offered.positions);
        if (received.partner[i] != UNBOUND) {
            const struct parameter *partner = &written.parameters[received.partner[i]];
            if (displaces && !takes_position(partner))
                note_break(change, RULE_MOVED, partner, parameter);
        } else if (!parameter->fallback && !is_variadic(parameter)) {
            note_break(change, RULE_UNFILLED, NULL, parameter);
        } else if (displaces) {
            note_break(change, RULE_INSERTED, NULL, parameter);
        } else if (takes_keyword(parameter) && offered.keywords) {
            hand_over(change, offered.keywords, parameter);
        }
    }
}
