/* api/report/weights_report.c: a verdict on weights, in JSON and for people. */
#include "api/report/weights_report.h"

#include "api/json/answer.h"

#include <inttypes.h>

struct weights_report {
    struct report report;
    struct weights_verdict found;
};

static void put_weights(struct text *out, const struct report *report)
{
    const struct weights_verdict *found = &((const struct weights_report *)report)->found;
    put_breaks(out, "errors", &report->findings);
    put_known(out, "model_type", found->model_type);
    put_known(out, "class", found->class_name);
    put_int(out, "tensors", (int64_t)found->tensors);
    if (found->counted && found->is_adapter) {
        put_open(out, "adapter", '{');
        put_int(out, "modules", (int64_t)found->adapted_modules);
        put_int(out, "loaded", (int64_t)found->loaded);
        put_close(out, '}');
    } else if (found->counted) {
        put_open(out, "weights", '{');
        put_int(out, "wanted", (int64_t)found->wanted);
        put_int(out, "loaded", (int64_t)found->loaded);
        put_int(out, "tied", (int64_t)found->tied);
        put_int(out, "unused", (int64_t)found->unused);
        put_close(out, '}');
    }
    if (!found->parallel_sizes.count)
        return;
    put_open(out, "tensor_parallel", '[');
    for (size_t i = 0; i < found->parallel_sizes.count; i++)
        put_int(out, NULL, found->parallel_sizes.items[i]);
    put_close(out, ']');
}

static void say_counts(struct lines *out, const struct weights_verdict *found)
{
    struct context *ctx = out->text.ctx;
    const char *model = found->class_name ? found->class_name : "the model";
    if (!found->counted)
        say_line(out, STYLE_PLAIN, "; read %s", counted(ctx, (int64_t)found->tensors, "tensor"));
    else if (found->is_adapter)
        say_line(out, STYLE_PLAIN, ": %zu of %s land on %s of %s", found->loaded,
                 counted(ctx, (int64_t)found->tensors, "tensor"),
                 counted(ctx, (int64_t)found->adapted_modules, "module"), model);
    else
        say_line(out, STYLE_PLAIN, ": %s gets %zu of its %zu weight%s%s", model, found->loaded + found->tied,
                 found->wanted, found->wanted == 1 ? "" : "s",
                 found->tied ? formatted(ctx, ", %zu by tying", found->tied) : "");
}

static void say_weights(struct lines *out, const struct report *report)
{
    const struct weights_verdict *found = &((const struct weights_report *)report)->found;
    say_breaks(out, &report->findings, (struct finding_labels){"wanted", "found", "example"});
    say_granted(out, report);
    if (found->parallel_sizes.count) {
        say(out, STYLE_BOLD, "tensor-parallel sizes");
        for (size_t i = 0; i < found->parallel_sizes.count; i++)
            say(out, STYLE_PLAIN, "%s%" PRId64, i ? ", " : "  ", found->parallel_sizes.items[i]);
        say_line(out, STYLE_PLAIN, "%s", "");
    }
    enum truth verdict = findings_verdict(&report->findings);
    say(out, style_of(verdict), "%s", verdict_word(verdict));
    say_counts(out, found);
}

struct report *weights_report(struct context *ctx, struct weights_verdict verdict)
{
    struct weights_report *own = NEW(ctx, struct weights_report, 1);
    *own = (struct weights_report){{put_weights, say_weights, verdict.findings}, verdict};
    return &own->report;
}
