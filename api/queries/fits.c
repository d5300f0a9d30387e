/* api/queries/fits.c: whether a model accepts these inputs, and what comes out. */
#include "api/json/answer.h"
#include "api/json/comparison.h"
#include "api/json/interface_json.h"
#include "api/json/named_files.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "tensor/scope.h"

/* A type, a constant, or a file that holds one tensor. */
static const struct type *read_input(struct request *request, struct field field)
{
    if (json_is_integer(field.json))
        return type_literal(request->ctx, (struct literal){KIND_INT, .number = json_integer_value(field.json)});
    if (json_is_boolean(field.json))
        return type_literal(request->ctx, (struct literal){KIND_BOOL, .number = json_is_true(field.json)});
    if (!holds_file(field))
        return read_type(request, field);
    struct interface file = read_model(request, field).interface;
    if (file.weights.count != 1 || file.inputs.count || file.outputs.count)
        field_fail(request, field, "an input's file must hold one array, as a .npy does; this one is not that");
    return file.weights.items[0].type;
}

static enum truth answer_fits(struct request *request)
{
    struct context *ctx = request->ctx;
    struct given_model model = read_model(request, request_field(request, "model"));
    learn_from_graph(ctx, &model);

    dim_scope_next(ctx);
    struct field given = request_field(request, "inputs");
    read_object(request, given, NULL);
    entry_vector inputs = {0};
    const char *name;
    json_t *value;
    json_object_foreach (given.json, name, value)
        PUSH(ctx, &inputs, {name, read_input(request, field_member(given, name))});

    struct fit fit = fit_inputs(ctx, &model.interface, &inputs);
    struct text *out = &request->out;
    enum truth verdict = put_comparison(out, &fit.report);
    if (verdict != NO) {
        put_entries(out, "outputs", &fit.outputs);
        put_open(out, "dims", '{');
        for (size_t i = 0; i < fit.sizes.count; i++) {
            put_key(out, fit.sizes.items[i].name);
            put_dim(out, NULL, fit.sizes.items[i].size);
        }
        put_close(out, '}');
    }
    return verdict;
}

const struct query query_fits = {
    .name = "fits",
    .summary = "Whether a model accepts these inputs, and what comes out",
    .fields = FIELDS("model", "inputs"),
    .example = "{\"model\":{\"inputs\":{\"x\":\"f32[batch:1..64,8]\"},\"outputs\":{\"y\":\"f32[batch,2]\"}},"
               "\"inputs\":{\"x\":\"f32[32,8]\"}}",
    .answer = answer_fits,
};
