/* folders/evaluate.c: walking a formula. Keys and definitions are worked out once, when they are first needed. */
#include "folders/evaluate.h"

#include "folders/names.h"

enum { MOST_ROUNDS = 1 << 16, MOST_STEPS = 20000000, DEEPEST = 400, MOST_PARAMETERS = 8, MOST_KEYS_SHOWN = 4 };

void evaluator_step(struct evaluator *evaluator)
{
    spend(evaluator->ctx, 1);
    if (++evaluator->steps > MOST_STEPS)
        fail_limit(evaluator->ctx, LIMIT_WORK);
}

json_t *config_value(json_t *config, const char *path)
{
    for (size_t size; size = strcspn(path, "."), path[size]; path += size + 1)
        config = json_object_getn(config, path, size);
    return json_object_get(config, path);
}

/* ---- Names ---- */

static void note_key(struct evaluator *evaluator, const char *name, struct datum value, bool given)
{
    for (size_t i = 0; i < evaluator->keys.count; i++, evaluator_step(evaluator))
        if (!strcmp(evaluator->keys.items[i].name, name))
            return;
    PUSH(evaluator->ctx, &evaluator->keys, {name, value, given});
}

static struct datum has_key(struct evaluator *evaluator, const char *name)
{
    json_t *given = config_value(evaluator->config, name);
    if (given)
        note_key(evaluator, name, datum_of_json(evaluator->ctx, given), true);
    return datum_of_truth(truth_of(given));
}

static struct dim symbol_for(struct context *ctx, const char *name)
{
    return dim_symbol(ctx, name, strlen(name), RANGE_DEFAULT);
}

/* `fallback` may be NULL. A default that other keys decide is theirs to explain. */
static struct datum read_key(struct evaluator *evaluator, const char *name, const struct formula *fallback,
                             const struct formula_variable *variables)
{
    bool solved = evaluator->solved_key && !strcmp(name, evaluator->solved_key);
    if (solved && evaluator->solved_value.kind)
        return evaluator->solved_value;
    json_t *given = config_value(evaluator->config, name);
    struct datum value =
        given || !fallback ? datum_of_json(evaluator->ctx, given) : evaluate(evaluator, fallback, variables);
    if (given || (fallback && (fallback->kind == FORMULA_CONSTANT || fallback->kind == FORMULA_LIST)))
        note_key(evaluator, name, value, given);
    if (!given && !fallback && evaluator->architecture->is_template)
        value.kind = DATUM_OPEN;
    if (value.kind == DATUM_OPEN || (solved && value.kind == DATUM_INT))
        value.formula = dim_is_static(value.formula) ? symbol_for(evaluator->ctx, name) : value.formula;
    return value;
}

static struct datum *remember(struct evaluator *evaluator, const void *key, size_t size)
{
    struct datum *value = NEW(evaluator->ctx, struct datum, 1);
    table_put(evaluator->ctx, &evaluator->known, key, size, value);
    return value;
}

/* One that depends on itself is undefined meanwhile. */
static struct datum read_name(struct evaluator *evaluator, const char *name, const struct formula_variable *variables)
{
    for (; variables; variables = variables->outer)
        if (!strcmp(variables->name, name))
            return variables->value;
    if (!strcmp(name, "config'"))
        return datum_of_json(evaluator->ctx, evaluator->config);
    struct datum *value = table_get_name(evaluator->ctx, &evaluator->known, name);
    if (value)
        return *value;
    const struct definition *definition = architecture_definition(evaluator->ctx, evaluator->architecture, name);
    value = remember(evaluator, name, strlen(name));
    if (!definition || definition->is_key || definition->parameters.count)
        return *value = read_key(evaluator, name, definition && definition->is_key ? definition->formula : NULL, NULL);
    return *value = evaluate(evaluator, definition->formula, NULL);
}

/* ---- Calls ---- */

/* Calls with whole numbers are remembered. */
struct call_key {
    const struct definition *definition;
    int64_t arguments[MOST_PARAMETERS];
};

static struct datum call(struct evaluator *evaluator, const struct definition *definition, struct datum *arguments)
{
    struct formula_variable parameters[MOST_PARAMETERS];
    struct call_key key = {definition};
    size_t count = definition->parameters.count;
    bool whole = true;
    for (size_t i = 0; i < count; i++) {
        parameters[i] =
            (struct formula_variable){definition->parameters.items[i], arguments[i], i ? &parameters[i - 1] : NULL};
        whole &= arguments[i].kind == DATUM_INT && dim_is_static(arguments[i].formula);
        key.arguments[i] = whole ? arguments[i].integer : 0;
    }
    struct datum *value = whole ? table_get(evaluator->ctx, &evaluator->known, &key, sizeof key) : NULL;
    if (value)
        return *value;
    value = whole ? remember(evaluator, scratch_copy(evaluator->ctx, &key, sizeof key), sizeof key) : NULL;
    struct datum result = evaluate(evaluator, definition->formula, count ? &parameters[count - 1] : NULL);
    return value ? (*value = result) : result;
}

/* What a loop carries calls itself for the round before. Once that gets deep, the rounds are taken in order. */
static void call_earlier_rounds(struct evaluator *evaluator, const struct definition *definition,
                                struct datum *arguments)
{
    struct datum *last = &arguments[definition->parameters.count - 1], wanted = *last;
    for (int64_t round = 0; wanted.kind == DATUM_INT && wanted.integer < MOST_ROUNDS && round < wanted.integer;
         round++) {
        evaluator_step(evaluator);
        *last = datum_int(round);
        call(evaluator, definition, arguments);
    }
    *last = wanted;
}

static struct datum apply(struct evaluator *evaluator, const struct formula *formula,
                          const struct formula_variable *variables)
{
    struct context *ctx = evaluator->ctx;
    size_t count = formula->parts.count;
    struct datum few[3], *operands = count <= COUNT(few) ? few : NEW(ctx, struct datum, count);
    for (size_t i = 0; i < count; i++)
        operands[i] = evaluate(evaluator, formula->parts.items[i], variables);
    if (formula->operation)
        return datum_apply(ctx, formula->operation, operands, count);
    const struct definition *definition = architecture_definition(ctx, evaluator->architecture, formula->name);
    if (!definition || definition->parameters.count != count || count > MOST_PARAMETERS)
        fail(ctx, "there is no function %.80s that takes %zu", formula->name, count);
    if (evaluator->depth > DEEPEST / 2 && !evaluator->catching_up) {
        evaluator->catching_up = true;
        call_earlier_rounds(evaluator, definition, operands);
        evaluator->catching_up = false;
    }
    return call(evaluator, definition, operands);
}

/* ---- Lists ---- */

int64_t evaluate_rounds(struct evaluator *evaluator, const struct formula *formula,
                        const struct formula_variable *variables)
{
    struct datum count = evaluate(evaluator, formula, variables);
    return count.kind != DATUM_INT || count.integer > MOST_ROUNDS ? -1 : count.integer < 0 ? 0 : count.integer;
}

/* Returns false if what is spread is no list. */
static bool add_item(struct evaluator *evaluator, const struct formula *item, const struct formula_variable *variables,
                     datum_vector *items)
{
    bool spread = item->kind == FORMULA_SPREAD;
    struct datum value = evaluate(evaluator, spread ? item->parts.items[0] : item, variables);
    for (size_t i = 0; i < (spread ? value.count : 1); i++)
        PUSH(evaluator->ctx, items, spread ? value.items[i] : value);
    return !spread || value.kind == DATUM_LIST;
}

static struct datum make_list(struct evaluator *evaluator, const struct formula *list,
                              const struct formula_variable *variables)
{
    datum_vector items = {0};
    for (size_t i = 0; i < list->parts.count; i++)
        if (!add_item(evaluator, list->parts.items[i], variables, &items))
            return DATUM_NONE;
    return datum_list(items);
}

static struct datum comprehend(struct evaluator *evaluator, const struct formula *each,
                               const struct formula_variable *variables)
{
    datum_vector items = {0};
    int64_t rounds = evaluate_rounds(evaluator, each->parts.items[1], variables);
    for (int64_t round = 0; round < rounds; round++) {
        struct formula_variable inner = {each->name, datum_int(round), variables};
        enum truth kept = each->parts.count > 2 ? datum_truth(evaluate(evaluator, each->parts.items[2], &inner)) : YES;
        if (kept == UNKNOWN || (kept == YES && !add_item(evaluator, each->parts.items[0], &inner, &items)))
            return DATUM_NONE;
    }
    return rounds < 0 ? DATUM_NONE : datum_list(items);
}

/* ---- Formulas ---- */

static enum truth connect_parts(struct evaluator *evaluator, const struct formula *chain,
                                const struct formula_variable *variables)
{
    enum truth decisive = truth_of(chain->kind == FORMULA_OR), result = truth_not(decisive);
    for (size_t i = 0; i < chain->parts.count && result != decisive; i++) {
        enum truth part = datum_truth(evaluate(evaluator, chain->parts.items[i], variables));
        result = decisive == YES ? truth_or(result, part) : truth_and(result, part);
    }
    return result;
}

/* Of the formulas that go by their first part. */
static struct datum test(struct evaluator *evaluator, const struct formula *formula,
                         const struct formula_variable *variables)
{
    struct datum first = evaluate(evaluator, formula->parts.items[0], variables);
    enum truth truth = datum_truth(first);
    if (truth == UNKNOWN)
        return DATUM_NONE;
    if (formula->kind == FORMULA_IF)
        return evaluate(evaluator, formula->parts.items[truth == YES ? 1 : 2], variables);
    return datum_of_truth(formula->kind == FORMULA_IS ? truth_of(first.kind == formula->constant.kind)
                                                      : truth_not(truth));
}

static struct datum value_of(struct evaluator *evaluator, const struct formula *formula,
                             const struct formula_variable *variables)
{
    switch (formula->kind) {
    case FORMULA_NAME:
        return read_name(evaluator, formula->name, variables);
    case FORMULA_HAS:
        return has_key(evaluator, formula->name);
    case FORMULA_GET:
        return read_key(evaluator, formula->name, formula->parts.items[0], variables);
    case FORMULA_CALL:
    case FORMULA_OPERATION:
        return apply(evaluator, formula, variables);
    case FORMULA_LIST:
        return make_list(evaluator, formula, variables);
    case FORMULA_EACH:
        return comprehend(evaluator, formula, variables);
    case FORMULA_AND:
    case FORMULA_OR:
        return datum_of_truth(connect_parts(evaluator, formula, variables));
    case FORMULA_IF:
    case FORMULA_NOT:
    case FORMULA_IS:
        return test(evaluator, formula, variables);
    default:
        return formula->constant;
    }
}

struct datum evaluate(struct evaluator *evaluator, const struct formula *formula,
                      const struct formula_variable *variables)
{
    evaluator_step(evaluator);
    struct datum value = ++evaluator->depth > DEEPEST ? DATUM_NONE : value_of(evaluator, formula, variables);
    evaluator->depth--;
    return value;
}

/* ---- Explaining ---- */

key_reading_vector keys_behind(const struct evaluator *evaluator, const struct formula *formula,
                               const struct formula_variable *variables)
{
    struct evaluator fresh = {evaluator->ctx, evaluator->architecture, evaluator->config};
    key_reading_vector keys = {0};
    evaluate(&fresh, formula, variables);
    /* A section is read to see that it is there, and a key that is null and not given is one that the type lacks. */
    FOR_EACH (const struct key_reading, key, &fresh.keys) {
        bool is_section = false;
        for (size_t i = 0; i < fresh.keys.count; i++)
            is_section |= name_inside(fresh.keys.items[i].name, key->name) != NULL;
        if (!is_section && (key->given || key->value.kind != DATUM_NULL))
            PUSH(evaluator->ctx, &keys, *key);
    }
    return keys;
}

const char *keys_text(struct context *ctx, key_reading_vector keys)
{
    struct text out = {.ctx = ctx};
    for (size_t i = keys.count > MOST_KEYS_SHOWN ? keys.count - MOST_KEYS_SHOWN : 0; i < keys.count; i++)
        text_printf(&out, "%s%s is %s%s",
                    !out.size            ? ""
                    : i + 1 < keys.count ? ", "
                                         : " and ",
                    keys.items[i].name, datum_text(ctx, keys.items[i].value), keys.items[i].given ? "" : " by default");
    return keys.count ? text_end(&out) : NULL;
}
