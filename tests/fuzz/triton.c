/* tests/fuzz/triton.c: a repository in one input: configs and ONNX files in turn, with "\f\f" between them. The models
 * are named "a", "b" and so on. */
#include "triton/triton.h"
#include "formats/onnx/onnx.h"
#include "tests/fuzz/support.h"

enum { MODELS = 4 };

static struct triton_model *lookup(__attribute__((unused)) struct context *ctx, const char *name, void *models)
{
    return name[0] >= 'a' && name[0] < 'a' + MODELS && !name[1] ? (struct triton_model *)models + (name[0] - 'a')
                                                                : NULL;
}

static struct proto next_part(struct proto *rest)
{
    const char *end = memmem(rest->bytes, rest->size, "\f\f", 2);
    struct proto part = {rest->bytes, end ? (size_t)(end - rest->bytes) : rest->size};
    size_t taken = part.size + (end ? 2 : 0);
    *rest = (struct proto){rest->bytes + taken, rest->size - taken};
    return part;
}

static void check_repository(struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    struct proto rest = {reading->text, reading->size};
    struct triton_model *models = NEW(ctx, struct triton_model, MODELS);
    reading->value = models;
    for (struct triton_model *model = models; model < models + MODELS; model++) {
        struct proto config = next_part(&rest), file = next_part(&rest);
        model->name = formatted(ctx, "%c", (int)('a' + (model - models)));
        triton_read_config(ctx, model, config.bytes, config.size);
        triton_choose_versions(ctx, model, (triton_sizes){(int64_t[]){1, 3, 2}, 3});
        struct interface onnx = {0};
        onnx_read(ctx, file.bytes, file.size, &onnx);
        for (size_t i = 0; file.size && !model->unreadable && !model->is_ensemble && i < model->versions.count; i++)
            triton_check_onnx(ctx, model, &onnx, "model.onnx");
    }
    for (struct triton_model *model = models; model < models + MODELS; model++)
        if (model->is_ensemble)
            triton_check_ensemble(ctx, model, lookup, models);
}

static void check_findings(__attribute__((unused)) struct context *ctx, struct round_trip *trip)
{
    const struct triton_model *models = trip->input.value;
    for (const struct triton_model *model = models; model < models + MODELS; model++) {
        for (size_t i = 0; i < model->findings.count; i++) {
            const struct finding *finding = &model->findings.items[i];
            FUZZ_CHECK(finding->rule && *finding->message && finding->line <= trip->input.size + 1,
                       "a faulty finding: %s", finding->message);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    return fuzz_round_trip(data, size, check_repository, check_findings);
}
