/* api/queries/broadcast.c: the `broadcast` query. */
#include "tensor/broadcast.h"

#include "api/json/doubt.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "tensor/solve.h"

/* Each axis may be possible alone while no sizes satisfy them all, as with [n + 1, n + 1] and [2, 3]. */
static bool can_all_hold(struct context *ctx, const struct requirements *requirements, struct why *why)
{
    size_t count = requirements->list.count;
    if (!count)
        return true;
    struct condition *conditions = NEW(ctx, struct condition, count);
    for (size_t i = 0; i < count; i++)
        conditions[i] = requirements->list.items[i].condition;
    if (solve(ctx, conditions, count, NULL) != NO)
        return true;
    struct text detail = {.ctx = ctx};
    for (size_t i = 0; i < count; i++)
        text_printf(&detail, "%s(%s)", i ? " and " : "no sizes satisfy ", condition_text(ctx, &conditions[i]));
    *why = (struct why){.detail = text_end(&detail)};
    return false;
}

static bool starts_with_untied_run(const struct tensor *tensor)
{
    return tensor->rank > 0 && dim_is_run(tensor->shape[0]) && !dim_has_names(tensor->shape[0]);
}

static enum truth answer_broadcast(struct request *request)
{
    struct context *ctx = request->ctx;
    struct text *out = &request->out;
    struct field shapes = request_field(request, "shapes");
    size_t count = read_array(request, shapes);
    struct tensor *tensors = NEW(ctx, struct tensor, count), result;
    const struct tensor **operands = NEW(ctx, const struct tensor *, count);
    for (size_t i = 0; i < count; i++) {
        struct shape shape = read_shape(request, field_item(shapes, i));
        tensors[i] = (struct tensor){.rank = shape.rank, .shape = shape.dims};
        operands[i] = &tensors[i];
    }

    struct requirements requirements = {0};
    struct why why = {0};
    if (!broadcast(ctx, operands, count, &result, &requirements, &why) || !can_all_hold(ctx, &requirements, &why)) {
        why_within(ctx, &why, NULL, "/shapes");
        return put_doubt(out, NO, &why);
    }
    bool unaligned = requirements.assumed && starts_with_untied_run(&result);
    if (unaligned)
        put_doubt(out, UNKNOWN,
                  &(struct why){.path = "/shapes",
                                .detail = "a run of dimensions meets something other than itself, so the axes "
                                          "before it cannot be aligned",
                                .fix = "write the run's dimensions out"});
    put_dims(out, "shape", result.shape, result.rank);
    put_requirements(out, &requirements);
    return unaligned ? UNKNOWN : YES;
}

const struct query query_broadcast = {
    .name = "broadcast",
    .summary = "Broadcast shapes, with the conditions that their named dimensions must meet",
    .fields = FIELDS("shapes"),
    .example = "{\"shapes\":[[\"batch\",1,8],[\"n\",1]]}",
    .answer = answer_broadcast,
};
