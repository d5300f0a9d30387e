/* folders/parallel.c: a number of devices serves if it divides every size that is split. */
#include "folders/parallel.h"

#include <inttypes.h>

enum { MOST_DEVICES = 1024 };

device_count_vector parallel_sizes(struct context *ctx, const struct blueprint *blueprint)
{
    int64_t common = 0;
    for (size_t i = 0; i < blueprint->splits.count; i++) {
        for (int64_t other = blueprint->splits.items[i].size; other;) {
            int64_t rest = common % other;
            common = other;
            other = rest;
        }
    }
    device_count_vector sizes = {0};
    for (int64_t devices = 1; devices <= common && devices <= MOST_DEVICES; devices++)
        if (common % devices == 0)
            PUSH(ctx, &sizes, devices);
    return sizes;
}

static const char *choices_text(struct context *ctx, device_count_vector sizes)
{
    struct text out = {.ctx = ctx};
    for (size_t i = 0; i < sizes.count; i++)
        text_printf(&out, "%s%" PRId64, !i ? "use " : i + 1 < sizes.count ? ", " : " or ", sizes.items[i]);
    return text_end(&out);
}

void parallel_check(struct context *ctx, const struct blueprint *blueprint, int64_t devices, finding_vector *findings)
{
    if (!blueprint->splits.count && devices > 1)
        PUSH(ctx, findings,
             {UNKNOWN, "tensor-parallel", .path = "",
              .reason = "how this type of model is divided among devices is not recorded"});
    struct table reported = {0};
    FOR_EACH (const struct split_size, split, &blueprint->splits) {
        if (split->size % devices == 0 || table_put(ctx, &reported, &split->size, sizeof split->size, split))
            continue;
        key_reading_vector keys = keys_behind(&blueprint->evaluator, split->source.formula, split->source.variables);
        const char *what = split->noun      ? split->noun
                           : *split->module ? formatted(ctx, "features of %s", split->module)
                                            : "features";
        PUSH(ctx, findings,
             {NO, "tensor-parallel", .path = formatted(ctx, "/config/%s", keys.count ? keys.items[0].name : ""),
              .reason = formatted(ctx, "%" PRId64 " devices cannot share the %" PRId64 " %s evenly%s%s", devices,
                                  split->size, what, keys.count ? ": " : "", keys.count ? keys_text(ctx, keys) : ""),
              .fix = choices_text(ctx, parallel_sizes(ctx, blueprint))});
    }
}
