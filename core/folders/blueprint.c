/* folders/blueprint.c: carrying out an architecture's statements, up to the first that cannot be. */
#include "folders/blueprint.h"

#include "base/why.h"
#include "folders/names.h"

#include <stdlib.h>

/* Where a statement stands. */
struct spot {
    const char *start; /* of the names there: "" or "model.layers.0." */
    const struct formula_variable *variables;
    const struct weight_condition *condition;
    const struct wanted_weight *origin;
};

/* Ties are settled last, when all the weights are there. */
struct pending_tie {
    const char *start, *target, *source;
};

struct drawing {
    struct context *ctx;
    struct blueprint *blueprint;
    VECTOR(struct pending_tie) ties;
};

struct wanted_weight *blueprint_weight(const struct blueprint *blueprint, const char *name)
{
    const size_t *place = table_get_name(blueprint->evaluator.ctx, &blueprint->weight_places, name);
    return place && !blueprint->weights.items[*place].dropped ? &blueprint->weights.items[*place] : NULL;
}

const struct wanted_module *blueprint_module(const struct blueprint *blueprint, const char *name)
{
    return table_get_name(blueprint->evaluator.ctx, &blueprint->module_table, name);
}

bool patterns_find(struct context *ctx, const pattern_vector *patterns, const char *name)
{
    for (size_t i = 0; i < patterns->count; i++)
        if (pattern_find(ctx, patterns->items[i], name, PATTERN_ANYWHERE, NULL))
            return true;
    return false;
}

key_reading_vector keys_behind_size(const struct blueprint *blueprint, const struct wanted_weight *weight, int axis)
{
    const struct formula *sizes = weight->sizes.formula;
    bool by_axis = weight->first_axis >= 0 && sizes->kind == FORMULA_LIST &&
                   (size_t)weight->first_axis + (size_t)axis < sizes->parts.count;
    for (size_t i = 0; by_axis && i < sizes->parts.count; i++)
        by_axis = sizes->parts.items[i]->kind != FORMULA_SPREAD;
    return keys_behind(&blueprint->evaluator, by_axis ? sizes->parts.items[weight->first_axis + axis] : sizes,
                       weight->sizes.variables);
}

/* ---- Obstacles ---- */

void blueprint_stop(struct blueprint *blueprint, struct finding obstacle)
{
    if (blueprint->obstacles)
        PUSH(blueprint->evaluator.ctx, blueprint->obstacles, obstacle);
    else if (blueprint->obstacle.verdict == YES)
        blueprint->obstacle = obstacle;
}

static const char *key_path(struct context *ctx, key_reading_vector keys)
{
    return formatted(ctx, "/config%s", keys.count ? pointer_step(ctx, keys.items[keys.count - 1].name) : "");
}

static void give_up(struct drawing *job, const struct statement *statement, const struct formula *formula,
                    struct spot at)
{
    struct context *ctx = job->ctx;
    const struct architecture *architecture = job->blueprint->evaluator.architecture;
    key_reading_vector keys = keys_behind(&job->blueprint->evaluator, formula, at.variables);
    const char *where = keys.count ? formatted(ctx, "a config in which %s", keys_text(ctx, keys)) : "this config";
    const char *reason = architecture->is_template
                             ? formatted(ctx, "line %zu of the template has no answer for %s", statement->line, where)
                             : formatted(ctx, "what is recorded of %s does not cover %s", architecture->name, where);
    blueprint_stop(job->blueprint,
                   (struct finding){UNKNOWN, "config-unknown", .path = key_path(ctx, keys), .reason = reason,
                                    .old = statement->kind == STATEMENT_KNOWN ? statement->text : NULL});
}

static struct datum value_at(struct drawing *job, const struct formula *formula, struct spot at)
{
    return evaluate(&job->blueprint->evaluator, formula, at.variables);
}

static enum truth truth_at(struct drawing *job, const struct statement *statement, const struct formula *formula,
                           struct spot at)
{
    enum truth truth = datum_truth(value_at(job, formula, at));
    if (truth == UNKNOWN)
        give_up(job, statement, formula, at);
    return truth;
}

static void run_require(struct drawing *job, const struct statement *statement, struct spot at)
{
    struct context *ctx = job->ctx;
    if (truth_at(job, statement, statement->formula, at) != NO)
        return;
    key_reading_vector keys = keys_behind(&job->blueprint->evaluator, statement->formula, at.variables);
    blueprint_stop(job->blueprint,
                   (struct finding){NO, "config-refused", .path = key_path(ctx, keys), .old = statement->text,
                                    .reason = formatted(ctx, "no model can be built from a config in which %s",
                                                        keys.count ? keys_text(ctx, keys) : "a key is lacking"),
                                    .fix = "use the config that the weights were saved with"});
}

static void run_typed(struct drawing *job, const struct statement *statement)
{
    struct context *ctx = job->ctx;
    for (size_t i = 0; i < statement->keys.count; i++) {
        const char *key = statement->keys.items[i];
        struct datum value = datum_of_json(ctx, config_value(job->blueprint->evaluator.config, key));
        bool sound = !value.kind || statement->kinds >> value.kind & 1;
        for (size_t k = 0; statement->item_kinds && k < value.count; k++)
            sound &= statement->item_kinds >> value.items[k].kind & 1;
        if (sound)
            continue;
        const char *found = datum_text(ctx, value);
        bool wants_point = value.kind == DATUM_INT && statement->kinds >> DATUM_FLOAT & 1;
        blueprint_stop(
            job->blueprint,
            (struct finding){NO, "config-refused", .path = formatted(ctx, "/config%s", pointer_step(ctx, key)),
                             .reason = formatted(ctx, "%s is %s, and must be %s", key, found, statement->word),
                             .old = statement->word, .new = found,
                             .fix = wants_point ? formatted(ctx, "write it as %s.0", found)
                                                : "give it a value of that kind, or leave it out"});
    }
}

/* ---- Weights and modules ---- */

/* NULL if a piece is undefined. */
static const char *member_name(struct drawing *job, const struct statement *statement, struct spot at)
{
    struct text name = {.ctx = job->ctx};
    text_put(&name, at.start);
    for (size_t i = 0; i < statement->name.count; i++) {
        struct datum piece = value_at(job, statement->name.items[i], at);
        if (piece.kind != DATUM_STR && piece.kind != DATUM_INT) {
            give_up(job, statement, statement->name.items[i], at);
            return NULL;
        }
        text_put(&name, piece.kind == DATUM_STR ? piece.string : datum_text(job->ctx, piece));
    }
    if (name.size > MAX_NAME)
        fail_limit(job->ctx, LIMIT_NAME);
    return text_end(&name);
}

/* Its rank is -1 if it is no shape. */
static struct shape shape_at(struct drawing *job, const struct statement *statement, struct spot at)
{
    struct datum list = value_at(job, statement->formula, at);
    struct dim *dims = NEW(job->ctx, struct dim, list.count);
    bool sound = list.kind == DATUM_LIST && list.count <= MAX_RANK;
    for (size_t i = 0; sound && i < list.count; i++) {
        sound = list.items[i].kind == DATUM_OPEN || (list.items[i].kind == DATUM_INT && list.items[i].integer >= 0);
        dims[i] = datum_dim(list.items[i]);
    }
    static const int least_ranks[] = {
        [LAYER_LINEAR] = 2, [LAYER_TRANSPOSED] = 2, [LAYER_EMBEDDING] = 2, [LAYER_CONV] = 3, [LAYER_BATCHNORM] = 1};
    if (sound && (int)list.count >= least_ranks[statement->layer])
        return (struct shape){(int)list.count, dims};
    give_up(job, statement, statement->formula, at);
    return (struct shape){-1};
}

static struct wanted_module *add_module(struct drawing *job, const char *name, size_t size)
{
    struct blueprint *blueprint = job->blueprint;
    struct wanted_module *module = table_get(job->ctx, &blueprint->module_table, name, size);
    if (!module) {
        module = NEW(job->ctx, struct wanted_module, 1);
        *module = (struct wanted_module){scratch_string(job->ctx, name, size), .first = blueprint->weights.count};
        table_put(job->ctx, &blueprint->module_table, name, size, module);
        PUSH(job->ctx, &blueprint->modules, module);
    }
    return module;
}

static void add_weight(struct drawing *job, const char *name, struct shape shape, const struct statement *statement,
                       int first_axis, struct spot at)
{
    struct blueprint *blueprint = job->blueprint;
    size_t place = blueprint->weights.count;
    struct wanted_weight *earlier = blueprint_weight(blueprint, name);
    if (earlier)
        earlier->dropped = true;
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++) {
        spend(job->ctx, (dot - name) / 16);
        add_module(job, name, (size_t)(dot - name))->end = place + 1;
    }
    table_put_name(job->ctx, &blueprint->weight_places, name, scratch_copy(job->ctx, &place, sizeof place));
    struct placed_formula sizes = {statement->formula, at.variables};
    PUSH(job->ctx, &blueprint->weights,
         {name, shape, at.condition, at.origin ? at.origin->sizes : sizes, at.origin ? -1 : first_axis});
}

static struct weight_condition *open_condition(struct drawing *job, const struct formula *test, struct spot *at)
{
    struct weight_condition *condition = NEW(job->ctx, struct weight_condition, 1);
    *condition =
        (struct weight_condition){{test, at->variables}, job->blueprint->weights.count, .outer = at->condition};
    at->condition = condition;
    return condition;
}

static void add_layer(struct drawing *job, const struct statement *statement, const char *name, struct spot at)
{
    static const char *const statistics[] = {"bias", "running_mean", "running_var"};
    struct context *ctx = job->ctx;
    struct shape shape = shape_at(job, statement, at);
    if (shape.rank < 0)
        return;
    add_weight(job, name_join(ctx, name, "weight"), shape, statement, 0, at);
    struct wanted_module *module = add_module(job, name, strlen(name));
    module->layer = statement->layer;
    module->first = job->blueprint->weights.count - 1;
    if (statement->layer == LAYER_BATCHNORM) {
        for (size_t i = 0; i < COUNT(statistics); i++)
            add_weight(job, name_join(ctx, name, statistics[i]), shape, statement, 0, at);
        add_weight(job, name_join(ctx, name, "num_batches_tracked"), (struct shape){0}, statement, 0, at);
    } else if (statement->second && truth_at(job, statement, statement->second, at) == YES) {
        int axis = statement->layer == LAYER_TRANSPOSED;
        struct weight_condition *condition = open_condition(job, statement->second, &at);
        add_weight(job, name_join(ctx, name, "bias"),
                   statement->layer == LAYER_NORM ? shape : (struct shape){1, shape.dims + axis}, statement, axis, at);
        condition->end = job->blueprint->weights.count;
    }
}

/* ---- Rules ---- */

static const char *module_at(struct drawing *job, struct spot at)
{
    return scratch_string(job->ctx, at.start, strlen(at.start) - (*at.start != '\0'));
}

/* A string, or a list of them. */
static name_vector strings_at(struct drawing *job, const struct statement *statement, const struct formula *formula,
                              struct spot at)
{
    struct datum value = value_at(job, formula, at);
    name_vector strings = {0};
    for (size_t i = 0; i < (value.kind == DATUM_LIST ? value.count : value.kind != DATUM_NULL); i++) {
        struct datum item = value.kind == DATUM_LIST ? value.items[i] : value;
        if (item.kind == DATUM_STR && pattern_compile(job->ctx, item.string))
            PUSH(job->ctx, &strings, item.string);
        else
            give_up(job, statement, formula, at);
    }
    return strings;
}

static void add_patterns(struct drawing *job, const struct statement *statement, struct spot at)
{
    struct blueprint *blueprint = job->blueprint;
    pattern_vector *patterns = statement->kind == STATEMENT_OPTIONAL ? &blueprint->optional
                               : statement->kind == STATEMENT_SPARE  ? &blueprint->spare
                                                                     : &blueprint->ignored;
    name_vector strings = strings_at(job, statement, statement->formula, at);
    for (size_t i = 0; i < strings.count; i++) {
        if (statement->kind == STATEMENT_UNQUANTIZED)
            PUSH(job->ctx, &blueprint->unquantized, strings.items[i]);
        else
            PUSH(job->ctx, patterns, pattern_compile(job->ctx, strings.items[i]));
    }
}

static void add_tie(struct drawing *job, const struct statement *statement, struct spot at)
{
    name_vector targets = strings_at(job, statement, statement->formula, at),
                sources = strings_at(job, statement, statement->second, at);
    for (size_t i = 0; sources.count && i < targets.count; i++)
        PUSH(job->ctx, &job->ties, {at.start, targets.items[i], sources.items[0]});
}

static void add_conversion(struct drawing *job, const struct statement *statement, struct spot at)
{
    const char *scope = module_at(job, at), *prefix = job->blueprint->prefix;
    scope += starts_with(scope, prefix) ? strlen(prefix) : 0;
    PUSH(job->ctx, &job->blueprint->conversions, {&statement->conversion, *at.start ? scope + (*scope == '.') : NULL});
}

static void add_split(struct drawing *job, const struct statement *statement, struct spot at)
{
    struct datum size = value_at(job, statement->formula, at);
    if (size.kind == DATUM_INT && size.integer > 0)
        PUSH(job->ctx, &job->blueprint->splits,
             {size.integer, statement->word, module_at(job, at), {statement->formula, at.variables}});
}

/* ---- Statements ---- */

static void run_all(struct drawing *job, const statement_vector *statements, struct spot at);

static void run_under(struct drawing *job, const struct formula *test, const statement_vector *statements,
                      struct spot at)
{
    struct weight_condition *condition = open_condition(job, test, &at);
    run_all(job, statements, at);
    condition->end = job->blueprint->weights.count;
}

static void run_loop(struct drawing *job, const struct statement *loop, struct spot at)
{
    int64_t rounds = evaluate_rounds(&job->blueprint->evaluator, loop->formula, at.variables);
    const struct formula_variable *outer = at.variables;
    if (rounds < 0)
        give_up(job, loop, loop->formula, at);
    for (int64_t round = 0; round < rounds && job->blueprint->obstacle.verdict == YES; round++) {
        struct formula_variable variable = {loop->word, datum_int(round), outer};
        at.variables = scratch_copy(job->ctx, &variable, sizeof variable);
        run_under(job, loop->formula, &loop->body, at);
    }
}

static void run_member(struct drawing *job, const struct statement *statement, struct spot at)
{
    const char *name = member_name(job, statement, at);
    if (!name)
        return;
    if (statement->kind == STATEMENT_TENSOR) {
        struct shape shape = shape_at(job, statement, at);
        if (shape.rank >= 0)
            add_weight(job, name, shape, statement, 0, at);
        return;
    }
    if (statement->layer)
        add_layer(job, statement, name, at);
    at.start = formatted(job->ctx, "%s.", name);
    run_all(job, &statement->body, at);
}

static void run_part(struct drawing *job, const char *name, struct spot at)
{
    const struct block *part = architecture_part(job->ctx, job->blueprint->evaluator.architecture, name);
    if (!part)
        fail(job->ctx, "there is no part called %.80s", name);
    run_all(job, &part->body, at);
}

static void run(struct drawing *job, const struct statement *statement, struct spot at)
{
    switch (statement->kind) {
    case STATEMENT_TENSOR:
    case STATEMENT_MODULE:
        run_member(job, statement, at);
        break;
    case STATEMENT_IF:
        run_under(job, statement->formula,
                  truth_at(job, statement, statement->formula, at) == YES ? &statement->body : &statement->otherwise,
                  at);
        break;
    case STATEMENT_FOR:
        run_loop(job, statement, at);
        break;
    case STATEMENT_USE:
        run_part(job, statement->word, at);
        break;
    case STATEMENT_KNOWN:
        if (truth_at(job, statement, statement->formula, at) == NO)
            give_up(job, statement, statement->formula, at);
        break;
    case STATEMENT_REQUIRE:
        run_require(job, statement, at);
        break;
    case STATEMENT_TYPED:
        run_typed(job, statement);
        break;
    case STATEMENT_SPLIT:
        add_split(job, statement, at);
        break;
    case STATEMENT_PREFIX:
        job->blueprint->prefix = statement->word;
        break;
    case STATEMENT_HEAD:
        job->blueprint->head = formatted(job->ctx, "%s%s", at.start, statement->word);
        break;
    case STATEMENT_GENERATES:
        job->blueprint->generates = true;
        break;
    case STATEMENT_TIE:
        add_tie(job, statement, at);
        break;
    case STATEMENT_WEIGHTLESS:
        job->blueprint->lists_weightless = true;
        for (size_t i = 0; i < statement->keys.count; i++)
            PUSH(job->ctx, &job->blueprint->weightless, statement->keys.items[i]);
        break;
    case STATEMENT_CONVERT:
        add_conversion(job, statement, at);
        break;
    default:
        add_patterns(job, statement, at);
    }
}

static void run_all(struct drawing *job, const statement_vector *statements, struct spot at)
{
    descend(job->ctx);
    for (size_t i = 0; i < statements->count && job->blueprint->obstacle.verdict == YES; i++) {
        evaluator_step(&job->blueprint->evaluator);
        run(job, statements->items[i], at);
    }
    ascend(job->ctx);
}

/* ---- Ties ---- */

typedef VECTOR(const struct wanted_weight *) weight_list;

static int by_name(const void *a, const void *b)
{
    return strcmp((*(const struct wanted_weight *const *)a)->name, (*(const struct wanted_weight *const *)b)->name);
}

/* The weight of that name, or else all whose names start with the pattern, in the order of their names. */
static weight_list weights_called(struct drawing *job, const char *start, const char *name)
{
    const struct blueprint *blueprint = job->blueprint;
    const struct wanted_weight *exact = blueprint_weight(blueprint, formatted(job->ctx, "%s%s", start, name));
    weight_list found = {0};
    if (exact) {
        PUSH(job->ctx, &found, exact);
        return found;
    }
    struct pattern *pattern = pattern_compile(job->ctx, name);
    for (size_t i = 0; i < blueprint->weights.count; i++) {
        const struct wanted_weight *weight = &blueprint->weights.items[i];
        evaluator_step(&job->blueprint->evaluator);
        if (!weight->dropped && starts_with(weight->name, start) &&
            pattern_find(job->ctx, pattern, weight->name + strlen(start), PATTERN_START, NULL))
            PUSH(job->ctx, &found, weight);
    }
    if (found.count)
        qsort(found.items, found.count, sizeof *found.items, by_name);
    return found;
}

/* Where there are more targets than sources, the sources take turns. */
static void settle_tie(struct drawing *job, const struct pending_tie *tie)
{
    struct blueprint *blueprint = job->blueprint;
    weight_list targets = weights_called(job, tie->start, tie->target),
                sources = weights_called(job, tie->start, tie->source);
    if (!targets.count || !sources.count || targets.count % sources.count) {
        blueprint_stop(
            blueprint,
            (struct finding){UNKNOWN, "config-unknown", .path = "/config",
                             .reason = formatted(job->ctx, "this config ties %s%s to %s%s, and they do not pair up",
                                                 tie->start, tie->target, tie->start, tie->source)});
        return;
    }
    for (size_t i = 0; i < targets.count; i++)
        PUSH(job->ctx, &blueprint->ties,
             {(size_t)(targets.items[i] - blueprint->weights.items),
              (size_t)(sources.items[i % sources.count] - blueprint->weights.items)});
}

struct blueprint *blueprint_draw(struct evaluator evaluator, const struct block *model_class)
{
    struct blueprint *blueprint = NEW(evaluator.ctx, struct blueprint, 1);
    *blueprint = (struct blueprint){evaluator, {YES}, .prefix = ""};
    struct drawing job = {evaluator.ctx, blueprint};
    run_all(&job, &evaluator.architecture->statements, (struct spot){""});
    if (model_class)
        run_all(&job, &model_class->body, (struct spot){""});
    for (size_t i = 0; i < job.ties.count && blueprint->obstacle.verdict == YES; i++)
        settle_tie(&job, &job.ties.items[i]);
    return blueprint;
}

void blueprint_add_part(struct blueprint *blueprint, const char *part, const char *start,
                        const struct formula_variable *variables, const struct wanted_weight *origin)
{
    run_part(&(struct drawing){blueprint->evaluator.ctx, blueprint}, part,
             (struct spot){start, variables, origin ? origin->condition : NULL, origin});
}
