/* api/queries/fits.c: whether a model accepts these inputs, and what comes out. */
#include "api/files/named_files.h"
#include "api/json/answer.h"
#include "api/json/call_json.h"
#include "api/json/interface_json.h"
#include "api/json/model_options.h"
#include "api/json/type_json.h"
#include "api/query.h"
#include "api/report/report.h"
#include "parse/parse.h"

struct fits_report {
    struct report report;
    struct fit fit;
};

/* A type, a constant, or a file that holds one tensor. */
static struct entry read_input(struct request *request, struct field field)
{
    struct context *ctx = request->ctx;
    if (json_is_integer(field.json) || json_is_boolean(field.json))
        return (struct entry){field.key, read_argument_type(request, field)};
    if (json_is_real(field.json))
        return (struct entry){field.key, type_plain(KIND_FLOAT),
                              .constant = real_text(ctx, json_real_value(field.json))};
    if (!holds_file(field))
        return (struct entry){field.key, read_type(request, field)};
    const struct interface *file = model_weights(ctx, read_model(request, field));
    if (file->weights.count != 1 || file->inputs.count || file->outputs.count)
        field_fail(request, field, "an input's file must hold one array, as a .npy does; this one is not that");
    return (struct entry){field.key, file->weights.items[0].type};
}

static void put_fit(struct text *out, const struct report *report)
{
    const struct fit *fit = &((const struct fits_report *)report)->fit;
    put_breaks(out, "breaks", &report->findings);
    if (findings_verdict(&report->findings) == NO)
        return;
    put_needs(out, report);
    put_entries(out, "outputs", &fit->outputs);
    put_open(out, "dims", '{');
    for (size_t i = 0; i < fit->sizes.count; i++) {
        put_key(out, fit->sizes.items[i].name);
        put_dim(out, NULL, fit->sizes.items[i].size);
    }
    put_close(out, '}');
}

static void say_fit(struct lines *out, const struct report *report)
{
    static const char *const words[] = {[YES] = "fits", [NO] = "does not fit", [UNKNOWN] = "cannot tell"};
    enum truth verdict = findings_verdict(&report->findings);
    say_breaks(out, &report->findings, (struct finding_labels){"takes", "given", "such as"});
    say_granted(out, report);
    say_line(out, style_of(verdict), "%s", words[verdict]);
    if (verdict != NO)
        say_entries(out, &((const struct fits_report *)report)->fit.outputs, (struct entry_table){.colons = true});
}

static struct report *report_fits(struct request *request)
{
    struct context *ctx = request->ctx;
    signature_vector operators = read_operators(request);
    struct model *model = read_function(request, read_model(request, request_field(request, "model")));
    struct field given = request_field(request, "inputs");
    read_object(request, given, NULL);
    entry_vector inputs = {0};
    const char *name;
    json_t *value;
    json_object_foreach (given.json, name, value)
        PUSH(ctx, &inputs, read_input(request, field_member(given, name)));
    model->options.declared = operators;
    model->runtime = read_runtime(request);
    struct fits_report *own = NEW(ctx, struct fits_report, 1);
    own->fit = model_fits(ctx, model, &inputs);
    own->report = (struct report){put_fit, say_fit, own->fit.findings, .needs = own->fit.needs};
    return &own->report;
}

const struct query query_fits = {
    .name = "fits",
    .summary = "Whether a model accepts these inputs, and what comes out",
    .fields = FIELDS("model", "inputs", "operators", "waive", "runtime", "function"),
    .example = "{\"model\":{\"inputs\":{\"x\":\"f32[batch:1..64,8]\"},\"outputs\":{\"y\":\"f32[batch,2]\"}},"
               "\"inputs\":{\"x\":\"f32[32,8]\"}}",
    .report = report_fits,
};
