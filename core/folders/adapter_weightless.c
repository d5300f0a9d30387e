/* folders/adapter_weightless.c: target_modules is tried on each listed module, under every parent that may have it. */
#include "folders/adapter_weightless.h"

#include "folders/names.h"

#include <strings.h>

/* Numbered modules are taken to end after so many in a row that have no weights. Those nest only so deep. */
enum { LONGEST_GAP = 8, DEEPEST = 3 };

struct search {
    struct context *ctx;
    struct adapter_targets *targets;
    const struct blueprint *base;
    const char *found;
};

static void search_within(struct search *search, const char *parent, int depth);

/* "3", or "expert_3". */
static bool is_numbered(const char *step)
{
    return strpbrk(step, "0123456789");
}

/* Returns false if the base has weights there. */
static bool try_module(struct search *search, const char *parent, const char *step, int depth)
{
    const char *name = name_join(search->ctx, parent, step);
    if (blueprint_module(search->base, name))
        return false;
    if (!search->found && adapter_adapts(search->targets, search->base, &(struct wanted_module){name}))
        search->found = name;
    if (depth < DEEPEST)
        search_within(search, name, depth + 1);
    return true;
}

/* A module that names its layers, as an MLP names up_proj, has no numbered members beside them. */
static bool may_number_members(struct search *search, const char *parent)
{
    const struct wanted_module *module = blueprint_module(search->base, parent);
    for (size_t i = module ? module->first : 0; module && i < module->end; i++) {
        const char *rest = name_inside(search->base->weights.items[i].name, parent);
        spend(search->ctx, 1);
        if (rest && is_numbered(scratch_string(search->ctx, rest, strcspn(rest, "."))))
            return true;
    }
    return !module || search->base->evaluator.architecture->is_template;
}

static void search_within(struct search *search, const char *parent, int depth)
{
    const name_vector *listed = &search->base->weightless;
    const char *own = name_last_step(parent);
    spend(search->ctx, (int64_t)listed->count);
    for (size_t i = 0; !search->found && i < listed->count; i++) {
        const char *step = name_inside(listed->items[i], own);
        step = !step && is_numbered(own) ? name_inside(listed->items[i], "*") : step;
        if (!step || strchr(step, '.') || (*step == '*' && !may_number_members(search, parent)))
            continue;
        if (*step != '*')
            try_module(search, parent, step, depth);
        for (int number = 0, gap = 0; *step == '*' && gap < LONGEST_GAP; number++)
            gap = try_module(search, parent, formatted(search->ctx, "%d", number), depth) ? gap + 1 : 0;
    }
}

static bool names_weights(struct context *ctx, const struct blueprint *base, const char *steps)
{
    spend(ctx, (int64_t)base->modules.count);
    for (size_t i = 0; i < base->modules.count; i++)
        if (name_ends_in(base->modules.items[i]->name, steps))
            return true;
    return false;
}

/* Where no such modules are listed: a pattern, or a name that no module with weights has; or NULL. */
static const char *open_target(struct context *ctx, const struct blueprint *base, json_t *targets)
{
    const char *pattern = json_string_value(targets);
    for (size_t i = 0; i < json_array_size(targets); i++)
        if (!names_weights(ctx, base, json_string_value(json_array_get(targets, i))))
            return json_string_value(json_array_get(targets, i));
    return pattern && strcasecmp(pattern, "all-linear") != 0 ? pattern : NULL;
}

void check_weightless_targets(struct adapter_targets *targets, const struct blueprint *base, finding_vector *findings)
{
    struct context *ctx = base->evaluator.ctx;
    struct search search = {ctx, targets, base};
    if (!base->lists_weightless)
        search.found = open_target(ctx, base, json_object_get(targets->config, "target_modules"));
    search_within(&search, "", 1);
    for (size_t i = 0; i < base->modules.count; i++) {
        const char *name = base->modules.items[i]->name;
        search_within(&search, name, 1);
        /* PyTorch puts the function of a parametrization, such as weight_norm, beside its tensors. */
        if (name_ends_in(name, "parametrizations.weight"))
            try_module(&search, name, "0", DEEPEST);
    }
    if (search.found)
        PUSH(ctx, findings,
             {UNKNOWN, "target-unknown", .path = "/config/target_modules",
              .reason = formatted(ctx,
                                  "target_modules would also take a module without weights, such as %.120s, and PEFT "
                                  "refuses that if the base has one",
                                  search.found),
              .fix = "let target_modules name the layers exactly; or if the base has no such module, waive this"});
}
