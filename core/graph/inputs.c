/* graph/inputs.c: the dimensions that a program's inputs leave open: finding them, fixing them, and seeing them pinned.
 */
#include "base/suggest.h"
#include "graph/walker.h"

#include <inttypes.h>

struct origin {
    struct walk *walk;
    const struct variable *input;
};

static int axis_of(const struct value *value, struct dim dim)
{
    for (int i = 0; value->kind == VALUE_TENSOR && i < value->tensor.rank; i++)
        if (dim_same(value->tensor.shape[i], dim))
            return i;
    return -1;
}

/* A dim_lookup that changes nothing. */
static struct dim note_names(struct context *ctx, struct dim dim, void *state)
{
    const struct origin *origin = state;
    struct walk *walk = origin->walk;
    dim_vector symbols = {0};
    dim_collect_symbols(ctx, dim, &symbols);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct name_record *record = facts_record(&walk->facts, symbols.items[i]);
        if (!table_put(ctx, &walk->input_names, &record->original, sizeof record->original, record))
            PUSH(ctx, &walk->report.dynamic,
                 {record->original, origin->input->name, axis_of(origin->input->value, record->original)});
    }
    return dim;
}

static const char *axis_name(struct context *ctx, const char *input, int axis)
{
    return axis < 0 ? input : formatted(ctx, "%s[%d]", input, axis);
}

/* Its own name, or for one that has none its place. */
static const char *name_of(struct context *ctx, const struct dynamic_dim *dynamic)
{
    return dim_has_fresh(dynamic->symbol) ? axis_name(ctx, dynamic->input, dynamic->axis) : dim_name(dynamic->symbol);
}

/* Everything that a user may call a dimension, to the dimension. */
static struct table index_names(struct walk *walk)
{
    struct context *ctx = walk->ctx;
    struct table names = {0};
    for (size_t i = 0; i < walk->program->graph.inputs.count; i++) {
        const struct variable *input = walk->program->graph.inputs.items[i];
        for (int axis = 0; input->value->kind == VALUE_TENSOR && axis < input->value->tensor.rank; axis++)
            table_put_name(ctx, &names, axis_name(ctx, input->name, axis), &input->value->tensor.shape[axis]);
    }
    for (size_t i = 0; i < walk->report.dynamic.count; i++)
        table_put_name(ctx, &names, name_of(ctx, &walk->report.dynamic.items[i]),
                       &walk->report.dynamic.items[i].symbol);
    return names;
}

static _Noreturn void fail_unknown_name(struct walk *walk, const char *name)
{
    enum { MOST_LISTED = 8 };
    struct context *ctx = walk->ctx;
    struct text known = {.ctx = ctx};
    struct suggestion nearest = suggest_start(name, strlen(name));
    for (size_t i = 0; i < walk->report.dynamic.count; i++) {
        const struct dynamic_dim *dynamic = &walk->report.dynamic.items[i];
        suggest_offer(&nearest, name_of(ctx, dynamic));
        if (i < MOST_LISTED)
            text_printf(&known, "%s%.40s", i ? ", " : "", name_of(ctx, dynamic));
        if (i < MOST_LISTED && !dim_has_fresh(dynamic->symbol))
            text_printf(&known, " (%.40s)", axis_name(ctx, dynamic->input, dynamic->axis));
    }
    fail(ctx, "no input has a dimension \"%.80s\"; %s%s%s", name,
         known.size ? "they have " : "all their sizes are fixed", text_end(&known), suggest_phrase(ctx, &nearest));
}

/* Returns whether the dimension can have the size. */
static bool fix(struct walk *walk, struct dim dim, int64_t size)
{
    struct facts *facts = &walk->facts;
    struct dim now = facts_apply(walk->ctx, dim, facts);
    struct range range = dim_range(now);
    if (dim_is_symbol(now) && size < range.min && range.min <= walk->program->habitual_minimum &&
        size >= range.min - 1) {
        facts_fix(facts, now, size);
        return true;
    }
    size_t listed = facts->entries.count;
    enum fact_outcome outcome = facts_require(facts, condition_of(dim, EQUAL, dim_of(size)), NULL);
    facts->entries.count = listed;
    return outcome == FACT_HOLDS || outcome == FACT_ASSUMED;
}

static void fix_names(struct walk *walk)
{
    struct context *ctx = walk->ctx;
    struct table names = index_names(walk);
    for (size_t i = 0; i < walk->options->fixed.count; i++) {
        struct fixed_dim fixed = walk->options->fixed.items[i];
        const struct dim *dim = table_get_name(ctx, &names, fixed.name);
        if (!dim)
            fail_unknown_name(walk, fixed.name);
        if (fix(walk, *dim, fixed.size))
            continue;
        struct text reason = {.ctx = ctx};
        text_printf(&reason, "%s cannot be %" PRId64 ": the inputs have it as ", fixed.name, fixed.size);
        dim_write(&reason, facts_apply(ctx, *dim, &walk->facts), DIM_RANGES);
        walk_note(walk, &walk->report.errors, (struct finding){.reason = text_end(&reason)});
    }
}

void inputs_start(struct walk *walk)
{
    struct context *ctx = walk->ctx;
    const struct graph *graph = &walk->program->graph;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        struct variable *input = graph->inputs.items[i];
        if (input->declared)
            input->value = value_of_type(ctx, input->declared);

        value_change_dims(ctx, input->value, note_names, &(struct origin){walk, input});
        if (walk->program->operators->strided)
            input->value = value_laid_out(ctx, input->value);
        if (input->value->kind == VALUE_TENSOR) {
            struct value *stored = value_copy(ctx, *input->value);
            stored->storage = NEW(ctx, struct storage, 1);
            stored->storage->tensor = &stored->tensor;
            input->value = stored;
        }
    }
    if (walk->options->fixed.count)
        fix_names(walk);
}

/* The node that has left the dimension one size, or NULL. One that only equals another input's is reported there. */
static const char *pinned_by(struct walk *walk, const struct dynamic_dim *dynamic)
{
    struct context *ctx = walk->ctx;
    const struct name_record *record = facts_record(&walk->facts, dynamic->symbol);
    if (!record->node || !dim_is_static(facts_apply(ctx, dynamic->symbol, &walk->facts)))
        return NULL;
    struct dim equal = facts_restore(ctx, record->current, &walk->facts);
    return table_get(ctx, &walk->input_names, &equal, sizeof equal) ? NULL : record->node;
}

void inputs_check_pinned(struct walk *walk, struct walk *unfixed)
{
    struct context *ctx = walk->ctx;
    for (size_t i = 0; i < walk->report.dynamic.count; i++) {
        const struct dynamic_dim *dynamic = &walk->report.dynamic.items[i];
        const char *node = pinned_by(walk, dynamic);
        if (!node || (unfixed && !pinned_by(unfixed, &unfixed->report.dynamic.items[i])))
            continue;
        const char *reason = formatted(ctx, "%s is declared dynamic, but this node works only when it is %" PRId64,
                                       name_of(ctx, dynamic), facts_apply(ctx, dynamic->symbol, &walk->facts).value);
        walk_note(walk, &walk->report.errors, (struct finding){node, NULL, reason, walk->position});
    }
}
