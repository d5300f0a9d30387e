/* api/queries/repository.c: a Triton model repository as a report, with a section for each model. */
#include "api/queries/repository.h"

#include "api/json/answer.h"
#include "api/json/model_options.h"
#include "triton/triton.h"

static void put_repository(struct text *out, const struct report *report)
{
    enum truth verdict = findings_verdict(&report->findings);
    if (verdict != YES)
        put_string(out, "reason", findings_first(&report->findings, verdict)->reason);
    put_tally(out, &report->sections);
    put_open(out, "results", '[');
    for (size_t model = 0; model < report->sections.count; model++) {
        const struct section *section = &report->sections.items[model];
        put_open(out, NULL, '{');
        put_string(out, "name", section->name);
        put_truth(out, "ok", findings_verdict(&section->findings));
        put_open(out, "findings", '[');
        for (size_t i = 0; i < section->findings.count; i++) {
            const struct finding *finding = &section->findings.items[i];
            put_open(out, NULL, '{');
            put_truth(out, "ok", finding->waived ? YES : finding->verdict);
            put_known(out, "rule", finding->rule);
            put_known(out, "path", finding->path);
            put_known(out, "file", finding->file);
            if (finding->line)
                put_int(out, "line", (int64_t)finding->line);
            put_string(out, "reason", finding->reason);
            put_known(out, "fix", finding->fix);
            put_close(out, '}');
        }
        text_put(out, "]}");
    }
    put_close(out, ']');
}

static struct report *report_repository(struct request *request)
{
    struct context *ctx = request->ctx;
    struct report *report = scratch_copy(ctx, &(struct report){put_repository, say_sections}, sizeof *report);
    struct triton_options options = {read_operators(request), read_runtime(request)};
    triton_result_vector models =
        triton_check_repository(ctx, request->files->store, read_path(request, request->root), options);
    for (size_t i = 0; i < models.count; i++)
        findings_append(ctx, &report->findings, &models.items[i].findings);
    /* The sections share the report's findings, so that they see what is waived. */
    for (size_t i = 0, first = 0; i < models.count; first += models.items[i++].findings.count)
        PUSH(ctx, &report->sections,
             {models.items[i].name,
              {report->findings.count ? report->findings.items + first : NULL, models.items[i].findings.count}});
    if (!models.count)
        PUSH(ctx, &report->findings, {UNKNOWN, .reason = "there are no models"});
    return report;
}

const struct query query_repository = {
    .name = "check", .fields = FIELDS("file", "operators", "runtime", "waive"), .report = report_repository};
