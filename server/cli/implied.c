/* server/cli/implied.c: the command that `shaped FILE` stands for. */
#include "folders/files.h"
#include "server/cli/command.h"
#include "server/cli/files.h"
#include "triton/triton.h"

/* `check` takes any folder for a repository. Here one must have a config, so that a folder of weights is a model. */
static bool is_repository(struct context *ctx, struct store *store, const char *path)
{
    if (!triton_takes_path(ctx, store, path))
        return false;
    if (!store_has_folder(ctx, store, path) || store_has_file(ctx, store, path_join(ctx, path, "config.pbtxt")))
        return true;
    name_vector names = store_names(ctx, store, path);
    for (size_t i = 0; i < names.count; i++)
        if (store_has_file(ctx, store, path_join(ctx, path_join(ctx, path, names.items[i]), "config.pbtxt")))
            return true;
    return false;
}

/* Whether there is something to hold its weights against. */
static bool is_described(struct context *ctx, const struct model *model)
{
    return file_beside(ctx, model, "config.json") || file_beside(ctx, model, "adapter_config.json") ||
           (model->interface.format && model->interface.format->check_weights);
}

struct choice {
    const char *path;
    struct store *store;
    const char *command;
};

static void choose(struct context *ctx, void *argument)
{
    struct choice *choice = argument;
    if (choice->store->look(ctx, choice->store, choice->path) == PATH_MISSING)
        return;
    if (is_repository(ctx, choice->store, choice->path)) {
        choice->command = "check";
        return;
    }
    const struct model *model = model_open(ctx, choice->store, choice->path);
    if (json_object_get(model->written, "checks"))
        choice->command = "check";
    else if (!model_has_graph(model) && !json_object_get(model->written, "graph") && !is_described(ctx, model))
        choice->command = "model";
}

/* Whatever cannot be read here goes to `verify`: a pipe, which can be read only once, and a file that it will refuse.
 */
const struct command *command_for_path(struct context *ctx, const char *path)
{
    struct choice choice = {path, command_store(ctx), "verify"};
    if (*path == '-' || (!strpbrk(path, "./") && choice.store->look(ctx, choice.store, path) == PATH_MISSING))
        return NULL;
    attempt(ctx, choose, &choice);
    lent_store_settle(ctx, choice.store);
    context_forget(ctx);
    return command_find(choice.command);
}
