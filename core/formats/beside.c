/* formats/beside.c: finding a model's files of data, and holding them to their sizes. */
#include "formats/beside.h"

#include "base/text.h"
#include "base/why.h"

#include <inttypes.h>
#include <stdlib.h>

bool folder_is_seen(struct context *ctx, const struct model_file *file)
{
    return file->store && file->source && store_has_file(ctx, file->store, file->path);
}

const struct source *open_beside(struct context *ctx, const struct model_file *file, const char *name)
{
    if (!folder_is_seen(ctx, file) || !path_stays_within(name))
        return NULL;
    const char *path = path_join(ctx, path_folder(ctx, file->path), name);
    return store_has_file(ctx, file->store, path) ? file->store->open(ctx, file->store, path) : NULL;
}

static bool lies_in(struct context *ctx, const char *path, const char *folder)
{
    return starts_with(path, ends_with(folder, "/") ? folder : formatted(ctx, "%s/", folder));
}

bool links_away(struct context *ctx, const struct model_file *file, const char *name)
{
    const char *folder = path_folder(ctx, file->path);
    const char *data = store_real_path(ctx, file->store, path_join(ctx, folder, name));
    const char *home = store_real_path(ctx, file->store, folder);
    if (!data || !home || lies_in(ctx, data, home))
        return false;
    const char *model = store_real_path(ctx, file->store, file->path);
    return model && !lies_in(ctx, data, path_folder(ctx, model));
}

void check_beside(struct context *ctx, const char *line, const struct model_file *file, bool seen, const char *noun,
                  const char *runtime, finding_vector *findings)
{
    char *rest = NULL;
    uint64_t least = strtoull(line + strlen("data"), &rest, 10);
    const char *name = rest + (*rest == ' ');
    const struct source *source = seen ? open_beside(ctx, file, name) : NULL;
    struct finding finding = {NO, "external-data", .path = formatted(ctx, "/files%s", pointer_step(ctx, name)),
                              .fix = "copy the model again, with every file beside it"};
    if (!path_stays_within(name)) {
        finding.reason =
            formatted(ctx, "the %s \"%s\" lies outside the model's folder, which %s refuses", noun, name, runtime);
    } else if (!seen) {
        finding = (struct finding){YES, "external-data", .path = finding.path,
                                   .reason = formatted(ctx, "the %s lies beside the model, and is whole", noun)};
        if (findings->count && !strcmp(findings->items[findings->count - 1].reason, finding.reason))
            return;
    } else if (!source) {
        finding.reason = formatted(ctx, "the %s \"%s\" is missing", noun, name);
    } else if (source->size < least) {
        finding.reason = formatted(ctx, "the %s \"%s\" is cut off: it has %" PRIu64 " bytes, and needs %" PRIu64, noun,
                                   name, source->size, least);
    } else {
        return;
    }
    PUSH(ctx, findings, finding);
}
