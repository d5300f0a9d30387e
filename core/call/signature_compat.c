/* call/signature_compat.c: comparing two signatures, and the words for each way in which they can break a call. */
#include "call/signature_change.h"

#include "base/why.h"

struct wording {
    const char *id, *what, *fix;
};

/* The second wording is for going forward, where it differs. Ids are stable: users waive breaks by them. */
static const struct wording wordings[RULE_COUNT][2] = {
    [RULE_NAME] = {{"name-changed", "the name changed", "keep the old name as well"}},
    [RULE_VARIADIC] = {{"variadic-changed", "`...` was added or removed", "keep `...` where it was"}},
    [RULE_UNRECEIVED] =
        {{"parameter-removed", "was removed, and calls may pass it", "keep the parameter"},
         {"parameter-added", "is new, and calls may pass it",
          "give it a default and put it last, before any out parameters; in a def, add a new function"}},
    [RULE_UNFILLED] = {{"required-parameter-added", "is new and has no default", "give it a default"},
                       {"required-parameter-removed", "was removed, and the old signature requires it",
                        "keep the parameter"}},
    [RULE_INSERTED] = {{"parameter-inserted", "is new, and stands where calls put other arguments",
                        "put it after the existing parameters, and before any out parameters"},
                       {"parameter-dropped", "was removed from before other parameters", "keep the parameter"}},
    [RULE_RENAMED] = {{"parameter-renamed", "was renamed", "keep the old name"}},
    [RULE_MOVED] = {{"parameter-moved", "changed its place among the parameters", "keep the old order"}},
    [RULE_KEYWORD_ONLY] = {{"keyword-only-changed", "is keyword-only on one side alone", "keep `*` where it was"}},
    [RULE_POSITIONAL_ONLY] = {{"positional-only-changed", "is positional-only on one side alone",
                               "keep `/` where it was"}},
    [RULE_OUT] = {{"out-parameter-changed", "is an out parameter on one side alone",
                   "keep the out parameters as they were, or add an overload"}},
    [RULE_PARAMETER_TYPE] = {{"parameter-narrowed", "no longer takes all that it did",
                              "keep the old type, or a supertype of it"},
                             {"parameter-widened", "takes what the old signature does not",
                              "keep the old type, or a subtype of it"}},
    [RULE_LENGTH] = {{"length-changed", "has another list length", "keep the old length"}},
    [RULE_ALIAS] = {{"alias-changed", "has another alias annotation", "keep the old annotation, or add an overload"}},
    [RULE_DEFAULT_LOST] = {{"default-removed", "lost its default", "keep the default"},
                           {"default-added", "gained a default, and the old signature requires it",
                            "leave it required"}},
    [RULE_DEFAULT_CHANGED] = {{"default-changed", "has another default, so calls that omit it change their meaning",
                               "keep the old default"}},
    [RULE_CONTAINER_DEFAULT] = {{"container-default-added",
                                 "is new with a list for its default, which PyTorch always writes into a saved call",
                                 "make it optional, with the default None"}},
    [RULE_RETURN_COUNT] = {{"return-count-changed", "the number of results changed", "add an overload instead"}},
    [RULE_RETURN_TYPE] = {{"return-widened", "may now be what callers do not expect",
                           "keep the old type, or a subtype of it"},
                          {"return-narrowed", "promises what the old signature does not give",
                           "keep the old type, or a supertype of it"}},
    [RULE_RETURN_NAME] = {{"return-renamed", "was renamed", "keep the old name"}},
};

const char *signature_full_name(struct context *ctx, const struct signature *signature)
{
    if (!*signature->overload)
        return signature->name;
    struct text name = {.ctx = ctx};
    text_put(&name, signature->name);
    text_char(&name, '.');
    text_put(&name, signature->overload);
    return text_end(&name);
}

/* `subject` is NULL where the wording has its own. */
static struct finding *add_break(struct change *change, enum change_rule rule, const char *path, const char *subject,
                                 const char *written, const char *received)
{
    const struct wording *words = &wordings[rule][wordings[rule][FORWARD].id ? change->direction : BACKWARD];
    bool backward = change->direction == BACKWARD;
    struct finding found = {NO,
                            words->id,
                            .path = path,
                            .old = backward ? written : received,
                            .new = backward ? received : written,
                            .fix = words->fix};
    struct text reason = {.ctx = change->ctx};
    text_printf(&reason, "%s%s%s: ", subject ? subject : "", subject ? " " : "", words->what);
    if (written && received)
        text_printf(&reason, "was `%s`, now `%s`", found.old, found.new);
    else
        text_printf(&reason, "`%s`", written ? written : received);
    found.reason = text_end(&reason);
    PUSH(change->ctx, change->breaks, found);
    return &change->breaks->items[change->breaks->count - 1];
}

/* The place of `item` in an array, or -1 if it is not in it. */
static ptrdiff_t place_among(const struct parameter *item, const struct parameter *items, size_t count)
{
    uintptr_t offset = (uintptr_t)item - (uintptr_t)items;
    return offset < count * sizeof *item ? item - items : -1;
}

/* The parameter's text, with what the text does not show and the rule is about. */
static const char *side_text(struct change *change, enum change_rule rule, const struct signature *signature,
                             const struct parameter *parameter)
{
    if (!parameter)
        return NULL;
    struct context *ctx = change->ctx;
    const char *text = parameter_text(ctx, parameter, signature->dialect);
    if (rule == RULE_MOVED)
        return formatted(ctx, "%s (position %td)", text, parameter - signature->parameters);
    if (parameter->passing == PASS_KEYWORD && (rule == RULE_KEYWORD_ONLY || rule == RULE_OUT))
        return formatted(ctx, "*, %s", text);
    return parameter->passing == PASS_POSITIONAL && rule == RULE_POSITIONAL_ONLY ? formatted(ctx, "%s, /", text) : text;
}

struct finding *note_break(struct change *change, enum change_rule rule, const struct parameter *written,
                           const struct parameter *received)
{
    struct context *ctx = change->ctx;
    const struct parameter *old = change->direction == BACKWARD ? written : received;
    const struct parameter *named = old ? old : written ? written : received;
    ptrdiff_t result = place_among(written, change->written->returns, change->written->return_count);
    return add_break(
        change, rule,
        result < 0 ? formatted(ctx, "/parameters%s", pointer_step(ctx, named->name))
                   : formatted(ctx, "/returns/%td", result),
        result < 0 ? formatted(ctx, "parameter \"%s\"", named->name) : formatted(ctx, "result %td", result),
        side_text(change, rule, change->written, written), side_text(change, rule, change->received, received));
}

static bool same_default(const struct constant *a, const struct constant *b)
{
    if (a->kind != b->kind)
        return false;
    switch (a->kind) {
    case CONSTANT_NONE:
        return true;
    case CONSTANT_BOOL:
    case CONSTANT_INT:
        return a->integer == b->integer;
    case CONSTANT_FLOAT:
        return a->real == b->real || !strcmp(a->text, b->text);
    case CONSTANT_STRING:
        return !strcmp(a->string, b->string);
    case CONSTANT_LIST:
        for (size_t i = 0; i < a->count && a->count == b->count; i++)
            if (!same_default(&a->items[i], &b->items[i]))
                return false;
        return a->count == b->count;
    default:
        return !strcmp(a->text, b->text);
    }
}

/* A stub's `= ...` says that there is a default, and not which. */
static bool is_elided(const struct constant *constant)
{
    return constant->kind == CONSTANT_OTHER && !strcmp(constant->text, "...");
}

void hand_over(struct change *change, const struct parameter *written, const struct parameter *received)
{
    PUSH(change->ctx, &change->handovers, {written, received});
    const struct constant *expected = written->fallback, *actual = received->fallback;
    if (!expected || is_variadic(received))
        return;
    if (!actual)
        note_break(change, RULE_DEFAULT_LOST, written, received);
    else if (!is_elided(expected) && !is_elided(actual) && !same_default(expected, actual))
        note_break(change, RULE_DEFAULT_CHANGED, written, received);
}

static void compare_outlines(struct change *change)
{
    struct context *ctx = change->ctx;
    const struct signature *written = change->written, *received = change->received;
    if (strcmp(written->name, received->name) != 0 || strcmp(written->overload, received->overload) != 0)
        add_break(change, RULE_NAME, "/name", NULL, signature_full_name(ctx, written),
                  signature_full_name(ctx, received));
    if (written->open_parameters != received->open_parameters)
        add_break(change, RULE_VARIADIC, "/parameters", NULL, signature_text(ctx, written),
                  signature_text(ctx, received));
    if (written->open_returns != received->open_returns)
        add_break(change, RULE_VARIADIC, "/returns", NULL, signature_text(ctx, written), signature_text(ctx, received));
    else if (written->return_count != received->return_count)
        add_break(change, RULE_RETURN_COUNT, "/returns", NULL, formatted(ctx, "%zu", written->return_count),
                  formatted(ctx, "%zu", received->return_count));
}

void compare_signatures(struct context *ctx, const struct signature *old, const struct signature *new,
                        enum direction direction, finding_vector *breaks)
{
    if (old->dialect != new->dialect)
        fail(ctx, "cannot compare an ATen schema with a Python def; write both forms of \"%s\" in one notation",
             old->name);
    if (old == new)
        return;
    spend(ctx, (int64_t)(old->parameter_count + new->parameter_count));
    struct change change = {ctx, direction, direction == BACKWARD ? old : new, direction == BACKWARD ? new : old,
                            .breaks = breaks};
    compare_outlines(&change);
    if (old->dialect == DIALECT_SCHEMA)
        pair_schema_parameters(&change);
    else
        pair_def_parameters(&change);
    check_changed_types(&change);
}
