/* formats/coreml/package.c: a package's manifest, and what it takes to load a model. */
#include "formats/coreml/package.h"

#include "base/json.h"
#include "formats/beside.h"
#include "formats/coreml/specification.h"
#include "formats/wire/bytes.h"

#include <stdlib.h>

#define MANIFEST "Manifest.json"
#define USUAL_ROOT "Data/com.apple.CoreML/model.mlmodel"

/* ---- The manifest ---- */

static const char *root_in_manifest(struct context *ctx, struct store *store, const char *folder)
{
    struct file text = source_whole(ctx, store->open(ctx, store, path_join(ctx, folder, MANIFEST)));
    const json_t *manifest = json_parse(ctx, text.bytes, text.size, MANIFEST);
    const char *identifier = string_in(manifest, "rootModelIdentifier");
    const char *name =
        identifier ? string_in(json_object_get(json_object_get(manifest, "itemInfoEntries"), identifier), "path")
                   : NULL;
    if (!name)
        fail(ctx, MANIFEST " names no root model; save the package again");
    if (!path_stays_within(name))
        fail(ctx, MANIFEST " names the root model \"%.200s\", which lies outside the package", name);
    const char *path = path_join(ctx, path_join(ctx, folder, "Data"), name);
    if (!store_has_file(ctx, store, path))
        fail(ctx, MANIFEST " names the root model \"Data/%.200s\", which is missing; copy the package again", name);
    return path;
}

const char *coreml_package_root(struct context *ctx, struct store *store, const char *folder)
{
    if (store_has_file(ctx, store, path_join(ctx, folder, MANIFEST)) &&
        store_has_folder(ctx, store, path_join(ctx, folder, "Data")))
        return root_in_manifest(ctx, store, folder);
    const char *usual = path_join(ctx, folder, USUAL_ROOT);
    return store_has_file(ctx, store, usual) ? usual : NULL;
}

/* ---- Loading ---- */

/* The first systems that load each specification. */
static const char *const systems[] = {
    [1] = "iOS 11 or macOS 10.13", [2] = "iOS 11.2 or macOS 10.13.2", [3] = "iOS 12 or macOS 10.14",
    [4] = "iOS 13 or macOS 10.15", [5] = "iOS 14 or macOS 11",        [6] = "iOS 15 or macOS 12",
    [7] = "iOS 16 or macOS 13",    [8] = "iOS 17 or macOS 14",        [9] = "iOS 18 or macOS 15",
    [10] = "iOS 26 or macOS 26",
};

/* A specification that was taken out of its package says nothing of where the weights are. */
static bool lies_in_package(struct context *ctx, const struct model_file *file)
{
    if (!folder_is_seen(ctx, file))
        return false;
    const char *folder = path_folder(ctx, file->path);
    return !strcmp(path_name(path_folder(ctx, folder)), "Data") ||
           store_has_file(ctx, file->store, path_join(ctx, folder, "../../" MANIFEST)) ||
           store_has_folder(ctx, file->store, path_join(ctx, folder, "weights"));
}

static name_vector list_needs(__attribute__((unused)) struct context *ctx, const struct program *program,
                              __attribute__((unused)) const use_vector *uses)
{
    return program->needs;
}

static const char *judge(struct context *ctx, const name_vector *needs, const char *runtime,
                         const struct model_file *file, finding_vector *findings)
{
    static const char specification[] = "specification ";
    if (runtime)
        fail(ctx, NO_RUNTIME_TO_ASK);
    uint64_t version = 0;
    for (size_t i = 0; i < needs->count; i++) {
        if (starts_with(needs->items[i], specification)) {
            uint64_t needed = strtoull(needs->items[i] + strlen(specification), NULL, 10);
            version = needed > version ? needed : version;
            if (!needed || needed >= COUNT(systems))
                PUSH(ctx, findings,
                     {UNKNOWN, "runtime-version", .path = "/specification",
                      .reason = formatted(ctx, "no known system loads Core ML's %s", needs->items[i]),
                      .fix = "convert the model for an older system, or upgrade shaped"});
        } else if (starts_with(needs->items[i], "data ")) {
            check_beside(ctx, needs->items[i], file, lies_in_package(ctx, file), "weight file", "Core ML", findings);
        }
    }
    return version && version < COUNT(systems) ? formatted(ctx, "%s, or later", systems[version]) : NULL;
}

const struct loader coreml_loader = {list_needs, judge};
