/* api/json/comparison.c: models in, breaks out. */
#include "api/json/comparison.h"

#include "api/json/answer.h"
#include "api/json/interface_json.h"
#include "api/json/named_files.h"
#include "formats/model.h"
#include "formats/program.h"

struct given_model read_model(struct request *request, struct field field)
{
    struct given_model model = {0};
    if (!holds_file(field)) {
        model.interface = read_interface(request, field);
        return model;
    }
    read_object(request, field, FIELDS("base64", "file"));
    const char *path = read_path(request, field);
    struct field before = blame(request, field);
    if (path) {
        model.interface = request->files->load(request, path, &model.file);
    } else {
        model.file = read_bytes(request, field);
        model.interface = model_read(request->ctx, model.file.bytes, model.file.size);
    }
    blame(request, before);
    return model;
}

static void walk_graph(struct context *ctx, void *argument)
{
    struct given_model *model = argument;
    struct report *report = NEW(ctx, struct report, 1);
    entry_vector inferred = program_outputs(ctx, model->file.bytes, model->file.size, report);
    if (report->verdict == NO)
        return;
    model->interface.requirements = &report->requirements;
    model->interface.requirements_complete = report->verdict == YES;
    if (format_is(&model->interface, "onnx"))
        sharpen_outputs(ctx, &model->interface, &inferred);
}

void learn_from_graph(struct context *ctx, struct given_model *model)
{
    if (!model->file.bytes || !(format_is(&model->interface, "onnx") || format_is(&model->interface, "pt2")))
        return;
    /* Whether the graph is sound is for `verify` to say. One that is not keeps its declared interface. */
    if (!attempt(ctx, walk_graph, model) && ctx->fault.kind != FAULT_INVALID)
        fail_again(ctx);
}

static void put_breaks(struct text *out, const char *key, const break_vector *breaks)
{
    put_open(out, key, '[');
    for (size_t i = 0; i < breaks->count; i++) {
        const struct breakage *found = &breaks->items[i];
        put_open(out, NULL, '{');
        put_string(out, "rule", found->rule);
        put_string(out, "path", found->path);
        put_string(out, "reason", found->reason);
        put_known(out, "tensor", found->tensor);
        put_known(out, "old", found->old);
        put_known(out, "new", found->new);
        put_known(out, "example", found->example);
        put_known(out, "fix", found->fix);
        if (found->path_count) {
            put_open(out, "paths", '[');
            for (size_t j = 0; j < found->path_count; j++)
                put_string(out, NULL, found->paths[j]);
            put_close(out, ']');
        }
        put_close(out, '}');
    }
    put_close(out, ']');
}

enum truth put_comparison(struct text *out, const struct comparison_report *report)
{
    const break_vector *decisive = report->breaks.count ? &report->breaks : &report->doubts;
    if (decisive->count) {
        const char *more = decisive->count > 1 ? formatted(out->ctx, " (and %zu more)", decisive->count - 1) : "";
        put_string(out, "reason", formatted(out->ctx, "%s%s", decisive->items[0].reason, more));
        put_string(out, "path", decisive->items[0].path);
    }
    put_breaks(out, "breaks", &report->breaks);
    put_breaks(out, "unchecked", &report->doubts);
    return report_verdict(report);
}
