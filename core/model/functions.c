/* model/functions.c: choosing among a model's functions, and speaking of one. */
#include "model/functions.h"

#include "base/suggest.h"
#include "base/text.h"
#include "base/why.h"
#include "formats/wire/bytes.h"
#include "model/behaviour.h"

static struct model *read_function(struct context *ctx, struct model *model, const char *name)
{
    if (!strcmp(name, model->interface.function)) {
        struct model *alone = scratch_copy(ctx, model, sizeof *model);
        alone->interface.other_functions = (name_vector){0};
        alone->functions = (struct table){0};
        alone->walks = (__typeof__(alone->walks)){0};
        return alone;
    }
    spend(ctx, (int64_t)model->interface.other_functions.count);
    for (size_t i = 0; i < model->interface.other_functions.count; i++)
        if (!strcmp(name, model->interface.other_functions.items[i]))
            return model_of_function(ctx, model, model->interface.other_functions.items[i]);
    return NULL;
}

struct model *model_function(struct context *ctx, struct model *model, const char *name)
{
    struct model *function = table_get_name(ctx, &model->functions, name);
    if (!function && model->interface.function && (function = read_function(ctx, model, name)))
        table_put_name(ctx, &model->functions, function->interface.function, function);
    if (function) {
        function->options.declared = model->options.declared;
        function->runtime = model->runtime;
    }
    return function;
}

struct model *model_function_named(struct context *ctx, struct model *model, const char *name)
{
    enum { MOST_LISTED = 8 };
    struct model *function = model_function(ctx, model, name);
    if (function) {
        struct model *chosen = scratch_copy(ctx, function, sizeof *function);
        chosen->walks = (__typeof__(chosen->walks)){0};
        chosen->whole = model;
        return chosen;
    }
    if (!model->interface.function)
        fail(ctx, "the model has no named functions; leave out the function \"%.80s\"", name);
    const name_vector *others = &model->interface.other_functions;
    struct suggestion nearest = suggest_start(name, strlen(name));
    struct text known = {.ctx = ctx};
    for (size_t i = 0; i <= others->count; i++) {
        const char *own = i ? others->items[i - 1] : model->interface.function;
        suggest_offer(&nearest, own);
        if (i < MOST_LISTED)
            text_printf(&known, "%s%.40s", i ? ", " : "", own);
    }
    fail(ctx, "the model has no function \"%.80s\"; it has %s%s", name, text_end(&known),
         suggest_phrase(ctx, &nearest));
}

void check_other_functions(struct context *ctx, struct model *model, finding_vector *findings)
{
    struct model *whole = model->whole ? model->whole : model;
    const name_vector *others = &whole->interface.other_functions;
    for (size_t i = 0; others->count && i <= others->count; i++) {
        const char *name = i ? others->items[i - 1] : whole->interface.function;
        if (!strcmp(name, model->interface.function))
            continue;
        struct behaviour open = behaviour_when_open(ctx, model_function(ctx, whole, name), 0);
        if (behaviour_runs(&open) == NO)
            PUSH(ctx, findings,
                 {UNKNOWN, "function-broken", .path = formatted(ctx, "/functions%s", pointer_step(ctx, name)),
                  .reason = formatted(ctx, "the model may not load, since its function \"%s\" cannot run: %s", name,
                                      finding_text(ctx, case_refusal(leading_case(&open)))),
                  .fix = "mend that function, or leave it out of the model"});
    }
}

static bool is_said(struct context *ctx, const finding_vector *findings, const struct finding *finding)
{
    spend(ctx, (int64_t)findings->count);
    for (size_t i = 0; i < findings->count; i++)
        if (findings->items[i].verdict == finding->verdict && findings->items[i].path &&
            !strcmp(findings->items[i].path, finding->path))
            return true;
    return false;
}

void findings_of_function(struct context *ctx, finding_vector *to, const finding_vector *from, const char *name)
{
    const char *step = pointer_step(ctx, name);
    for (size_t i = 0; i < from->count; i++) {
        struct finding finding = from->items[i];
        if (finding.path && starts_with(finding.path, "/files/")) {
            if (!is_said(ctx, to, &finding))
                PUSH(ctx, to, finding);
            continue;
        }
        const char **paths = NEW(ctx, const char *, finding.path_count);
        for (size_t j = 0; j < finding.path_count; j++)
            paths[j] = formatted(ctx, "/functions%s%s", step, finding.paths[j]);
        finding.paths = paths;
        finding.path = formatted(ctx, "/functions%s%s", step, finding.path ? finding.path : "");
        finding.reason = formatted(ctx, "in the function \"%s\", %s", name, finding.reason);
        PUSH(ctx, to, finding);
    }
}
