/* model/load.c: from a path to the one file that speaks for it, and from that file to a model. */
#include "model/model.h"

#include "formats/diffusers/pipeline.h"
#include "model/locate.h"
#include "tensor/scope.h"

/* ---- Reading the parts of a file ---- */

struct reading {
    struct model *model;
    void (*read)(struct context *ctx, void *model);
};

static void read_in_scope(struct context *ctx, void *argument)
{
    const struct reading *reading = argument;
    with_dim_scopes(ctx, reading->read, reading->model);
}

static void read_part(struct context *ctx, struct model *model, void (*read)(struct context *, void *))
{
    with_path(ctx, model->path, read_in_scope, &(struct reading){model, read});
}

/* A safetensors file starts with a length, which may read as a brace, and UTF-16 is refused where JSON is parsed. */
static bool is_json(struct context *ctx, struct model_file *file)
{
    static const char blanks[] = " \t\r\n\xef\xbb\xbf\xff\xfe";
    struct file head = file->head = source_read(ctx, file->source, 0, FILE_HEAD);
    size_t at = 0;
    while (at < head.size && memchr(blanks, head.bytes[at], sizeof blanks - 1))
        at++;
    return at < head.size && head.bytes[at] == '{' && !format_safetensors.recognises(ctx, file);
}

void model_state_conditions(struct context *ctx, struct model *model)
{
    const struct interface *interface = &model->interface;
    struct behaviour *stated = NEW(ctx, struct behaviour, 1);
    PUSH(ctx, &stated->cases,
         {.requires = interface->requires,
          .findings = interface->unchecked,
          .runs = findings_verdict(&interface->unchecked)});
    model->saved = stated;
}

static void read_declared(struct context *ctx, void *argument)
{
    struct model *model = argument;
    if (model->interface.format->read_signature)
        model->interface.format->read_signature(ctx, &model->file, &model->interface);
    interface_finish(ctx, &model->interface);
    if (model->interface.requires.count || model->interface.unchecked.count)
        model_state_conditions(ctx, model);
}

static void read_signature(struct context *ctx, void *argument)
{
    struct model *model = argument;
    struct model_file *file = &model->file;
    earn(ctx, file->source->size < MAX_MEMORY ? file->source->size : MAX_MEMORY);
    if (is_json(ctx, file)) {
        model_read_json(ctx, model);
        return;
    }
    model->interface = (struct interface){format_recognise(ctx, file)};
    read_declared(ctx, model);
}

static void read_weights(struct context *ctx, void *argument)
{
    struct model *model = argument;
    struct interface whole = model->interface;
    whole.format->read_weights(ctx, &model->file, &whole);
    interface_finish(ctx, &whole);
    model->interface = whole;
    model->has_weights = true;
}

static void read_program(struct context *ctx, void *argument)
{
    struct model *model = argument;
    const struct interface *interface = &model->interface;
    struct program *program = NEW(ctx, struct program, 1);
    interface->format->read_program(ctx, &model->file, program);
    if (program->graph.inputs.count != interface->inputs.count ||
        program->graph.outputs.count != interface->outputs.count ||
        program->defaults.count != interface->overridable.count)
        fail(ctx, "the file is damaged: its graph does not have the inputs and outputs that it lists");
    model->program = program;
}

struct checking {
    struct model *model;
    finding_vector findings;
};

static void check_weights(struct context *ctx, void *argument)
{
    struct checking *job = argument;
    job->model->interface.format->check_weights(ctx, &job->model->file, &job->model->interface, &job->findings);
}

finding_vector model_check_metadata(struct context *ctx, struct model *model)
{
    struct checking job = {model, model->refusals};
    if (model->file.source && model_weights(ctx, model)->format->check_weights)
        with_path(ctx, model->path, check_weights, &job);
    return job.findings;
}

const struct interface *model_weights(struct context *ctx, struct model *model)
{
    if (model->file.source && !model->has_weights && model->interface.format->read_weights)
        read_part(ctx, model, read_weights);
    return &model->interface;
}

const struct program *model_program(struct context *ctx, struct model *model)
{
    if (model->file.source && !model->program && model->interface.format->read_program)
        read_part(ctx, model, read_program);
    return model->program;
}

bool model_has_graph(const struct model *model)
{
    return model->digest || model->program || (model->file.source && model->interface.format->read_program);
}

const struct opening *model_opening(struct context *ctx, struct model *model)
{
    bool from_file = model->file.source && model_has_graph(model);
    if (!model->opening)
        model->opening = opening_of(ctx, &model->interface,
                                    from_file ? cache_sizes(ctx, &model->interface) : (name_vector){0}, from_file);
    return model->opening;
}

/* ---- Making ---- */

/* Without a graph, only its weights show that a file is whole. */
static struct model *loaded(struct context *ctx, struct model *model)
{
    read_part(ctx, model, read_signature);
    if (!model_has_graph(model))
        model_weights(ctx, model);
    return model;
}

static void find_file(struct context *ctx, void *argument)
{
    struct model *model = argument;
    struct model_file *file = &model->file;
    const char *variant = model->variant, *found = NULL;
    bool is_folder = model->is_folder = store_has_folder(ctx, file->store, file->path);
    if (is_folder && variant)
        found = locate_variant(ctx, file->store, file->path, variant);
    if (is_folder)
        file->path = found ? found : locate_model(ctx, file->store, file->path);
    if (variant && !found && strcmp(path_name(file->path), PIPELINE_INDEX) != 0)
        fail(ctx,
             is_folder ? "the folder holds no weights of the variant \"%.40s\""
                       : "only a folder has a variant such as \"%.40s\"",
             variant);
}

struct model *model_open_variant(struct context *ctx, struct store *store, const char *path, const char *variant)
{
    struct model *model = NEW(ctx, struct model, 1);
    *model = (struct model){.file = {.store = store, .path = path}, .variant = variant};
    with_path(ctx, path, find_file, model);
    model->path = model->file.path;
    model->file.source = store->open(ctx, store, model->path);
    return loaded(ctx, model);
}

struct model *model_open(struct context *ctx, struct store *store, const char *path)
{
    return model_open_variant(ctx, store, path, NULL);
}

struct model *model_of_source(struct context *ctx, const struct source *source)
{
    return loaded(ctx, scratch_copy(ctx, &(struct model){.file.source = source}, sizeof(struct model)));
}

struct model *model_of_function(struct context *ctx, const struct model *model, const char *name)
{
    struct model *function =
        scratch_copy(ctx, &(struct model){model->path, .interface = {model->interface.format}, .file = model->file},
                     sizeof *function);
    function->file.function = name;
    read_part(ctx, function, read_declared);
    return function;
}

struct model *model_of_program(struct context *ctx, const struct program *program)
{
    struct model *model = scratch_copy(ctx, &(struct model){.program = program}, sizeof *model);
    for (size_t i = 0; i < program->graph.inputs.count; i++)
        PUSH(ctx, &model->interface.inputs,
             {program->graph.inputs.items[i]->name, program->graph.inputs.items[i]->declared});
    for (size_t i = 0; i < program->graph.outputs.count; i++)
        PUSH(ctx, &model->interface.outputs, {program->graph.outputs.items[i]->name, type_plain(KIND_ANY)});
    return model;
}
