/* server/runtime/model_file.c: from a path to the one file that speaks for it, and from that file to an interface. */
#include "server/runtime/model_file.h"

#include "api/json/interface_json.h"
#include "formats/model.h"
#include "formats/safetensors/safetensors.h"
#include "server/runtime/folder.h"
#include "server/runtime/input.h"
#include "server/runtime/mapping.h"
#include "server/runtime/shards.h"

#include <fnmatch.h>

#define PACKAGE_SPECIFICATION "Data/com.apple.CoreML/model.mlmodel"

/* What stands for a folder: the first row that any of its files matches. The exact names come in the order in which
 * Hugging Face's loaders try them. */
static const char *const folder_patterns[] = {
    "model.safetensors", "model.safetensors.index.json",
    "pytorch_model.bin", "pytorch_model.bin.index.json",
    "*.index.json",      "*.@(safetensors|onnx|pt2|mlmodel|pt|pth|ckpt|bin|npy|gguf|plan)",
};

static const char *file_for_folder(struct context *ctx, const char *folder)
{
    if (is_file(path_join(ctx, folder, PACKAGE_SPECIFICATION)))
        return path_join(ctx, folder, PACKAGE_SPECIFICATION);
    name_vector names = folder_names(ctx, folder), found = {0};
    for (size_t row = 0; !found.count && row < COUNT(folder_patterns); row++)
        for (size_t i = 0; i < names.count; i++)
            if (!fnmatch(folder_patterns[row], names.items[i], FNM_EXTMATCH))
                PUSH(ctx, &found, names.items[i]);
    if (is_file(path_join(ctx, folder, "coremldata.bin")))
        fail(ctx, "%s: the folder is a compiled Core ML model; give the .mlpackage or .mlmodel", folder);
    if (!found.count)
        fail(ctx, "%s: the folder holds no model file, no index of shards and no " PACKAGE_SPECIFICATION, folder);
    if (!fnmatch("*-+([0-9])-of-+([0-9]).@(safetensors|bin)", found.items[0], FNM_EXTMATCH))
        fail(ctx, "%s: the folder holds shards, such as %s, but their index (*.index.json) is missing", folder,
             found.items[0]);
    if (found.count > 1)
        fail(ctx, "%s: the folder holds both %s and %s; name one", folder, found.items[0], found.items[1]);
    return path_join(ctx, folder, found.items[0]);
}

/* A safetensors file starts with a length, which may read as a brace, and UTF-16 is refused where JSON is parsed. */
static bool is_json(struct file file)
{
    static const char blanks[] = " \t\r\n\xef\xbb\xbf\xff\xfe";
    size_t at = 0;
    while (at < file.size && memchr(blanks, file.bytes[at], sizeof blanks - 1))
        at++;
    return at < file.size && file.bytes[at] == '{' && !is_safetensors(file.bytes, file.size);
}

struct loading {
    const char *path;
    struct file file;
    struct request saved; /* the file as a request of its own, so that a fault can point into it */
    struct model_file model;
};

static void read_saved(__attribute__((unused)) struct context *ctx, void *argument)
{
    struct loading *loading = argument;
    loading->model.interface = read_interface(&loading->saved, loading->saved.root);
}

static void load(struct context *ctx, void *argument)
{
    struct loading *loading = argument;
    struct file file = loading->file;
    if (!is_json(file)) {
        loading->model = (struct model_file){model_read(ctx, file.bytes, file.size), file};
        return;
    }
    json_t *json = json_parse(ctx, file.bytes, file.size, "the file");
    earn(ctx, file.size);
    if (is_shard_index(json)) {
        loading->model.interface = shards_read(ctx, json, path_folder(ctx, loading->path));
        return;
    }
    loading->saved.root = loading->saved.blame = (struct field){.json = json};
    if (attempt(ctx, read_saved, loading))
        return;
    const char *pointer = field_pointer(&loading->saved, loading->saved.blame);
    if (*pointer && ctx->fault.kind == FAULT_INVALID)
        fail(ctx, "at %s: %s", pointer, ctx->fault.detail);
    fail_again(ctx);
}

struct model_file model_file_from(struct request *request, const char *path, struct file file)
{
    struct loading loading = {path, file, .saved = {.ctx = request->ctx}};
    with_path(request->ctx, path, load, &loading);
    return loading.model;
}

struct model_file model_file_load(struct request *request, const char *path)
{
    if (is_directory(path))
        path = file_for_folder(request->ctx, path);
    return model_file_from(request, path, input_read(request->ctx, path));
}

struct interface model_file_interface(struct context *ctx, const char *path)
{
    struct file file = input_read(ctx, path);
    struct interface interface = model_read(ctx, file.bytes, file.size);
    mapping_finished(file.bytes);
    return interface;
}
