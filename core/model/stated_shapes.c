/* model/stated_shapes.c: calling a model at the shapes that it names. */
#include "model/stated_shapes.h"

#include "base/text.h"
#include "base/why.h"

size_t variant_count(const struct opening *opening)
{
    size_t count = 0;
    for (size_t i = 0; i < opening->inputs.count; i++)
        count = opening->inputs.items[i].shape_count > count ? opening->inputs.items[i].shape_count : count;
    return count;
}

struct shape variant_shape(const struct entry *input, size_t variant)
{
    return input->shapes[variant % input->shape_count];
}

/* Stands for the defaults where a variant is asked for. */
static const size_t defaults = SIZE_MAX;

/* NULL if the input has none. */
static const struct shape *stated_shape(const struct entry *input, size_t variant)
{
    return variant == defaults  ? input->default_shape
           : input->shape_count ? &input->shapes[variant % input->shape_count]
                                : NULL;
}

struct model_call variant_call(struct context *ctx, const struct opening *opening, size_t variant)
{
    struct binder *binder = scratch_copy(ctx, &(struct binder){ctx}, sizeof *binder);
    spend(ctx, 8 * (int64_t)opening->inputs.count);
    for (size_t i = 0; i < opening->inputs.count; i++) {
        const struct shape *shape = stated_shape(&opening->inputs.items[i], variant);
        const struct type *type = type_passed(opening->inputs.items[i].type);
        for (int axis = 0; shape && type->kind == KIND_TENSOR && type->tensor.rank == shape->rank && axis < shape->rank;
             axis++)
            if (dim_is_symbol(type->tensor.shape[axis]) && !binder_find(binder, type->tensor.shape[axis]))
                binder_set(binder, (struct size_binding){type->tensor.shape[axis], shape->dims[axis]});
    }
    return call_of_names(ctx, opening, binder);
}

bool variant_agrees(struct context *ctx, const struct opening *opening, size_t variant, const struct model_call *call)
{
    spend(ctx, (int64_t)opening->inputs.count);
    for (size_t i = 0; i < opening->inputs.count; i++) {
        const struct shape *shape = stated_shape(&opening->inputs.items[i], variant);
        const struct type *type = type_passed(call->inputs[i].type);
        for (int axis = 0; shape && type->kind == KIND_TENSOR && type->tensor.rank == shape->rank && axis < shape->rank;
             axis++)
            if (dim_is_static(type->tensor.shape[axis]) && !dim_same(type->tensor.shape[axis], shape->dims[axis]))
                return false;
    }
    return true;
}

/* A no about the shapes, which says why they do not run. Its path is that of the first input with such a shape. */
static struct finding refusal_at(struct context *ctx, const struct opening *opening, size_t variant,
                                 const struct behaviour *behaviour)
{
    struct text shapes = {.ctx = ctx};
    const char *first = NULL;
    for (size_t i = 0; i < opening->inputs.count; i++) {
        const struct entry *input = &opening->inputs.items[i];
        const struct shape *shape = stated_shape(input, variant);
        if (!shape)
            continue;
        text_printf(&shapes, "%s%s=%s", first ? " " : "", input->name, shape_text(ctx, shape->dims, shape->rank));
        first = first ? first : input->name;
    }
    const char *kind = variant == defaults ? "default" : "enumerated";
    return (struct finding){NO,
                            formatted(ctx, "%s-shape", kind),
                            .path = formatted(ctx, "/inputs%s", pointer_step(ctx, first)),
                            .tensor = first,
                            .reason = formatted(ctx, "it cannot run at the %s shape %s: %s", kind, text_end(&shapes),
                                                finding_text(ctx, case_refusal(leading_case(behaviour)))),
                            .fix = "convert it again with shapes at which it runs"};
}

void check_variants(struct context *ctx, struct model *model, const struct model_call *call, finding_vector *findings)
{
    const struct opening *opening = model_opening(ctx, model);
    struct behaviour open = behaviour_when_open(ctx, model, 0);
    struct finding first = {YES};
    for (size_t variant = 0, count = variant_count(opening); variant < count; variant++) {
        if (!variant_agrees(ctx, opening, variant, call))
            continue;
        struct model_call one = variant_call(ctx, opening, variant);
        struct behaviour there = behaviour_briefly(ctx, model, &one);
        if (behaviour_runs(&there) == NO && first.verdict == NO)
            first.repeats++;
        else if (behaviour_runs(&there) == NO)
            first = refusal_at(ctx, opening, variant, &there);
        else if (behaviour_runs(&there) == UNKNOWN && behaviour_runs(&open) == YES && first.verdict == YES)
            first = *findings_first(&leading_case(&there)->findings, UNKNOWN);
    }
    if (first.verdict != YES)
        PUSH(ctx, findings, first);
}

void check_default_shapes(struct context *ctx, struct model *model, enum truth verdict, finding_vector *findings)
{
    const struct opening *opening = model_opening(ctx, model);
    bool stated = false;
    for (size_t i = 0; i < opening->inputs.count; i++)
        stated |= opening->inputs.items[i].default_shape != NULL;
    if (!stated)
        return;
    struct model_call call = variant_call(ctx, opening, defaults);
    struct behaviour there = behaviour_briefly(ctx, model, &call);
    if (behaviour_runs(&there) != NO)
        return;
    struct finding finding = refusal_at(ctx, opening, defaults, &there);
    finding.verdict = verdict;
    if (verdict == UNKNOWN)
        finding.reason = formatted(ctx, "the model may not load, since %s", finding.reason);
    PUSH(ctx, findings, finding);
}
