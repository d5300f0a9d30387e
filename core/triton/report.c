/* triton/report.c: a model's findings, and sizes as a config writes them. */
#include "triton/rules.h"

#include "base/text.h"

void triton_report(struct context *ctx, struct triton_model *model, struct finding finding, const char *format, ...)
{
    struct text message = {.ctx = ctx};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    finding.reason = text_end(&message);
    if (!table_put_name(ctx, &model->said, formatted(ctx, "%zu %s", finding.line, finding.reason), model))
        PUSH(ctx, &model->findings, finding);
}

bool triton_fails_since(const struct triton_model *model, size_t first)
{
    while (first < model->findings.count && model->findings.items[first].verdict != NO)
        first++;
    return first < model->findings.count;
}

const char *triton_sizes_text(struct context *ctx, triton_sizes sizes, bool batched)
{
    struct text out = {.ctx = ctx};
    text_put(&out, batched ? "[ -1" : "[");
    for (size_t i = 0; i < sizes.count; i++) {
        text_put(&out, i || batched ? ", " : " ");
        text_int(&out, sizes.items[i] == TRITON_BATCH ? TRITON_ANY_SIZE : sizes.items[i]);
    }
    text_put(&out, " ]");
    return text_end(&out);
}
