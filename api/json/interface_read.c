/* api/json/interface_read.c: saved interfaces of every version, and those written by hand. */
#include "api/json/interface_json.h"

#include "api/json/type_json.h"
#include "model/behaviour.h"
#include "model/entry_pairs.h"
#include "parse/parse.h"
#include "tensor/scope.h"

#include <inttypes.h>

struct reading {
    struct request *request;
    struct field root;
    struct model *model;
};

static const char *optional_string(struct request *request, struct field object, const char *key)
{
    return field_given(field_member(object, key)) ? read_string(request, field_member(object, key)) : NULL;
}

static name_vector read_strings(struct request *request, struct field field)
{
    name_vector strings = {0};
    for (size_t i = 0, count = read_optional_array(request, field); i < count; i++)
        PUSH(request->ctx, &strings, read_string(request, field_item(field, i)));
    return strings;
}

/* ---- What is declared ---- */

static struct shape read_stated_shape(struct request *request, struct field field, const char *noun)
{
    struct shape shape = read_shape(request, field);
    for (int axis = 0; axis < shape.rank; axis++)
        if (!dim_is_static(shape.dims[axis]))
            field_fail(request, field, "%s shape has only sizes; put ranges in the type", noun);
    return shape;
}

static void read_shapes(struct request *request, struct field field, struct entry *entry)
{
    struct field listed = field_member(field, "shapes"), usual = field_member(field, "default_shape");
    entry->shape_count = read_optional_array(request, listed);
    struct shape *shapes = NEW(request->ctx, struct shape, entry->shape_count);
    for (size_t i = 0; i < entry->shape_count; i++)
        shapes[i] = read_stated_shape(request, field_item(listed, i), "an enumerated");
    entry->shapes = shapes;
    if (field_given(usual))
        entry->default_shape = scratch_copy(
            request->ctx, (struct shape[]){read_stated_shape(request, usual, "a default")}, sizeof *shapes);
    entry->leading_axes = read_flag(request, field_member(field, "leading_axes"), false);
}

static const struct range *read_lengths(struct request *request, struct field field)
{
    if (!field_given(field))
        return NULL;
    struct range lengths = {-1};
    if (read_array(request, field) == 2)
        lengths =
            (struct range){read_integer(request, field_item(field, 0)),
                           field_given(field_item(field, 1)) ? read_integer(request, field_item(field, 1)) : INT64_MAX};
    if (lengths.min < 0 || lengths.min > lengths.max)
        field_fail(request, field,
                   "expected the least length and then the greatest, or null for none, such as [1, 100]");
    return scratch_copy(request->ctx, &lengths, sizeof lengths);
}

static void read_encoding(struct request *request, struct field field, struct entry *entry)
{
    name_vector names = {0};
    while (encoding_at(names.count))
        PUSH(request->ctx, &names, encoding_at(names.count)->name);
    PUSH(request->ctx, &names, NULL);
    entry->encoding = encoding_at((size_t)read_choice(request, field, names.items, -1));
    struct field before = blame(request, field);
    require_whole_blocks(request->ctx, entry);
    blame(request, before);
}

static struct entry read_entry(struct request *request, struct field field)
{
    read_object(request, field,
                FIELDS("name", "type", "text", "encoding", "shapes", "image", "key", "within", "constant", "value",
                       "decides_sizes", "default_shape", "lengths", "leading_axes", "index", "quantisation",
                       "placement", "labels"));
    struct field type = field_member(field, "type"), value = field_member(field, "value");
    const char *name = optional_string(request, field, "name");
    struct entry entry = {.name = name ? name : ""};
    if (!field_given(type))
        type = field_member(field, "text");
    entry.type = field_given(type) ? read_type(request, type) : type_plain(KIND_ANY);
    if (field_given(field_member(field, "encoding")))
        read_encoding(request, field_member(field, "encoding"), &entry);
    read_shapes(request, field, &entry);
    entry.lengths = read_lengths(request, field_member(field, "lengths"));
    entry.image = optional_string(request, field, "image");
    if (field_given(field_member(field, "index")))
        entry.index = scratch_copy(request->ctx, (int64_t[]){read_integer(request, field_member(field, "index"))},
                                   sizeof *entry.index);
    entry.quantisation = optional_string(request, field, "quantisation");
    entry.placement = optional_string(request, field, "placement");
    entry.labels = read_strings(request, field_member(field, "labels"));
    entry.key = optional_string(request, field, "key");
    entry.within = optional_string(request, field, "within");
    entry.constant = optional_string(request, field, "constant");
    entry.decides_sizes = read_flag(request, field_member(field, "decides_sizes"), false);
    if (field_given(value) && entry.type->kind != KIND_SYMINT)
        field_fail(request, value, "only a SymInt has a value");
    if (field_given(value))
        entry.value = scratch_copy(request->ctx, (struct dim[]){read_dim(request, value)}, sizeof *entry.value);
    return entry;
}

/* Goes on after the `entries` that have been read. */
static entry_vector read_more_entries(struct request *request, struct field field, entry_vector entries)
{
    const char *name;
    json_t *type;
    json_object_foreach (field.json, name, type)
        PUSH(request->ctx, &entries, (struct entry){name, read_type(request, field_member(field, name))});
    if (!json_is_object(field.json))
        for (size_t i = entries.count, count = read_optional_array(request, field); i < count; i++)
            PUSH(request->ctx, &entries, read_entry(request, field_item(field, i)));
    return entries;
}

static entry_vector read_entries(struct request *request, struct field field)
{
    return read_more_entries(request, field, (entry_vector){0});
}

static int64_t read_version(struct request *request, struct field field)
{
    int64_t version = field_given(field) ? read_integer(request, field) : INTERFACE_VERSION;
    if (version < 1)
        field_fail(request, field, "there is no interface version %" PRId64 "; the first is 1", version);
    if (version > INTERFACE_VERSION)
        field_fail(request, field,
                   "the interface is of version %" PRId64 ", and this release reads up to version %d; upgrade shaped",
                   version, INTERFACE_VERSION);
    return version;
}

static struct totals read_constants(struct request *request, struct field field)
{
    struct totals totals = {0};
    if (field_given(field)) {
        read_object(request, field, FIELDS("count", "elements", "nbytes"));
        totals.count = read_integer(request, field_member(field, "count"));
        totals.elements = read_integer(request, field_member(field, "elements"));
        totals.nbytes = read_integer(request, field_member(field, "nbytes"));
    }
    return totals;
}

/* Compatibility asks whether two formats are the same, so a misspelt one must not pass for another. */
static const struct format *read_format(struct request *request, struct field field)
{
    name_vector names = {0};
    while (format_at(names.count))
        PUSH(request->ctx, &names, format_at(names.count)->name);
    PUSH(request->ctx, &names, NULL);
    return field_given(field) ? format_at((size_t)read_choice(request, field, names.items, -1)) : NULL;
}

static void read_declared(struct context *ctx, void *argument)
{
    const struct reading *job = argument;
    struct request *request = job->request;
    struct field root = job->root, version = field_member(root, "version");
    /* In version 1, an answer of `model` states no version. */
    bool is_first = read_version(request, version) == 1 || (!field_given(version) && field_member(root, "ok").json);
    read_object(request, root,
                FIELDS("ok", "version", "format", "inputs", "outputs", "states", "overridable", "call", "forward",
                       "requires", "unchecked", "platforms", "devices", "vjp_order", "graph", "errors", "weights",
                       "parameters", "nbytes", "constants", "function", "functions", "folded"));
    struct interface interface = {.format = read_format(request, field_member(root, "format"))};
    interface.inputs = read_entries(request, field_member(root, "inputs"));
    interface.outputs = read_entries(request, field_member(root, "outputs"));
    interface.states = read_entries(request, field_member(root, "states"));
    interface.overridable = read_entries(request, field_member(root, "overridable"));
    interface.function = optional_string(request, root, "function");
    interface.call = optional_string(request, root, "call");
    interface.forward = optional_string(request, root, "forward");
    interface.platforms = read_strings(request, field_member(root, "platforms"));
    if (field_given(field_member(root, "devices")))
        interface.devices = read_integer(request, field_member(root, "devices"));
    if (field_given(field_member(root, "vjp_order")))
        interface.vjp_order = read_integer(request, field_member(root, "vjp_order"));
    interface.weights = read_more_entries(request, field_member(root, "weights"), job->model->interface.weights);
    interface.weights_unknown = !interface.weights.count && json_is_null(field_member(root, "parameters").json);
    interface.constants = read_constants(request, field_member(root, "constants"));
    interface_finish(ctx, &interface);
    job->model->interface = interface;
    job->model->outdated =
        is_first && interface.format && (interface.format->read_program || interface.format == &format_torch);
}

/* ---- What the graph does ---- */

static struct dim open_name(struct context *ctx, struct dim symbol, void *opening)
{
    const struct open_name *name = opening_named(ctx, opening, dim_name(symbol));
    if (!name)
        fail(ctx, "no input has a dimension \"%.80s\"", dim_name(symbol));
    return name->symbol;
}

/* Each is a string, or an object with `condition` and `node`. */
static requirement_vector read_conditions(const struct reading *job, struct field field, int most_comparisons)
{
    struct request *request = job->request;
    requirement_vector conditions = {0};
    for (size_t i = 0, count = read_optional_array(request, field); i < count; i++) {
        struct field item = field_item(field, i),
                     text = json_is_string(item.json) ? item : field_member(item, "condition");
        if (!json_is_string(item.json))
            read_object(request, item, FIELDS("condition", "node"));
        const char *spelt = read_string(request, text);
        struct field before = blame(request, text);
        struct condition condition = parse_condition(request->ctx, spelt, open_name, (void *)job->model->opening);
        if (condition_is_vague(&condition) || condition.count > most_comparisons)
            fail(request->ctx, "expected a comparison of whole sizes, such as \"h %% 32 == 0\"");
        blame(request, before);
        PUSH(request->ctx, &conditions, {condition, optional_string(request, item, "node")});
    }
    return conditions;
}

static void read_findings(struct request *request, struct field field, enum truth verdict, struct graph_case *found)
{
    for (size_t i = 0, count = read_optional_array(request, field); i < count; i++) {
        struct field item = field_item(field, i), repeats = field_member(item, "repeats");
        read_object(request, item, FIELDS("rule", "path", "reason", "node", "op", "fix", "repeats", "paths"));
        name_vector paths = read_strings(request, field_member(item, "paths"));
        struct finding finding = {verdict,
                                  read_string(request, field_member(item, "rule")),
                                  .path = read_string(request, field_member(item, "path")),
                                  .reason = read_string(request, field_member(item, "reason")),
                                  .fix = optional_string(request, item, "fix"),
                                  .node = optional_string(request, item, "node"),
                                  .op = optional_string(request, item, "op"),
                                  .path_count = paths.count,
                                  .paths = paths.items,
                                  .repeats = field_given(repeats) ? (uint32_t)read_integer(request, repeats) : 0};
        PUSH(request->ctx, &found->findings, finding);
        if (!finding_is_about_declarations(&finding))
            found->runs = truth_and(found->runs, verdict);
    }
}

static struct graph_case read_case(const struct reading *job, struct field field, const struct type **outputs,
                                   const struct table *positions)
{
    struct request *request = job->request;
    read_object(
        request, field,
        FIELDS("when", "requires", "branches", "outputs", "approximate", "unusual", "errors", "unchecked", "assumed"));
    struct graph_case found = {read_conditions(job, field_member(field, "when"), 1),
                               read_conditions(job, field_member(field, "requires"), INT32_MAX),
                               read_conditions(job, field_member(field, "branches"), INT32_MAX), .runs = YES};
    read_findings(request, field_member(field, "errors"), NO, &found);
    read_findings(request, field_member(field, "unchecked"), UNKNOWN, &found);
    read_findings(request, field_member(field, "assumed"), YES, &found);
    found.approximate = read_flag(request, field_member(field, "approximate"), false);
    found.unusual = read_flag(request, field_member(field, "unusual"), false);
    found.outputs = scratch_copy(request->ctx, outputs, job->model->interface.outputs.count * sizeof *outputs);
    struct field changed = field_member(field, "outputs");
    if (field_given(changed))
        read_object(request, changed, NULL);
    const char *name;
    json_t *type;
    json_object_foreach (changed.json, name, type) {
        const struct entry *output = table_get_name(request->ctx, positions, name);
        if (!output)
            field_fail(request, field_member(changed, name), "the interface has no output \"%.80s\"", name);
        found.outputs[output - job->model->interface.outputs.items] = read_type(request, field_member(changed, name));
    }
    return found;
}

static void read_cases(struct context *ctx, void *argument)
{
    const struct reading *job = argument;
    struct model *model = job->model;
    struct field graph = field_member(job->root, "graph"), cases = field_member(graph, "cases");
    for (size_t i = 0; i < model->opening->names.count; i++) {
        struct dim symbol = model->opening->names.items[i]->symbol;
        dim_declare(ctx, dim_name(symbol), strlen(dim_name(symbol)), dim_range(symbol));
    }
    const entry_vector *outputs = &model->interface.outputs;
    const struct type **usual = declared_outputs(ctx, model);
    const char **keys = output_keys(ctx, outputs);
    struct table positions = {0};
    for (size_t i = 0; i < outputs->count; i++)
        table_put_name(ctx, &positions, keys[i], &outputs->items[i]);
    struct behaviour *saved = NEW(ctx, struct behaviour, 1);
    saved->needs = read_strings(job->request, field_member(graph, "needs"));
    saved->guards = read_strings(job->request, field_member(graph, "guards"));
    for (size_t i = 0, count = read_array(job->request, cases); i < count; i++) {
        PUSH(ctx, &saved->cases, read_case(job, field_item(cases, i), usual, &positions));
        usual = saved->cases.items[0].outputs;
    }
    if (!saved->cases.count)
        field_fail(job->request, cases, "a graph has at least one case");
    model->saved = saved;
}

static void read_one(struct context *ctx, void *argument)
{
    struct reading *job = argument;
    struct request *request = job->request;
    struct model *model = job->model;
    struct field graph = field_member(job->root, "graph"), requires = field_member(job->root, "requires"),
                 unchecked = field_member(job->root, "unchecked");
    read_object(request, job->root, NULL);
    with_dim_scopes(ctx, read_declared, job);
    struct graph_case loading = {0};
    read_findings(request, field_member(job->root, "errors"), NO, &loading);
    model->refusals = loading.findings;
    if (field_given(graph)) {
        read_object(request, graph, FIELDS("digest", "needs", "empty", "guards", "cases"));
        if (field_given(requires) || field_given(unchecked) || !model->interface.format)
            field_fail(request, graph, "an interface with a graph has a \"format\", and its conditions in its cases");
        model->outdated = false;
        model->digest = read_string(request, field_member(graph, "digest"));
        model->opening = opening_of(ctx, &model->interface, read_strings(request, field_member(graph, "empty")), true);
        with_dim_scopes(ctx, read_cases, job);
    } else if ((field_given(requires) || field_given(unchecked)) && !model->outdated) {
        struct graph_case doubts = {0};
        read_findings(request, unchecked, UNKNOWN, &doubts);
        model_opening(ctx, model);
        model->interface.requires = read_conditions(job, requires, INT32_MAX);
        model->interface.unchecked = doubts.findings;
        model_state_conditions(ctx, model);
    }
}

static void read_whole(struct context *ctx, void *argument)
{
    struct reading *job = argument;
    struct model *model = job->model;
    struct field functions = field_member(job->root, "functions");
    read_one(ctx, job);
    for (size_t i = 0, count = read_optional_array(job->request, functions); i < count; i++) {
        struct field field = field_item(functions, i);
        struct model *other = scratch_copy(ctx, &(struct model){model->path}, sizeof *other);
        read_one(ctx, &(struct reading){job->request, field, other});
        const char *name = other->interface.function;
        if (!name || !model->interface.function || !strcmp(name, model->interface.function) ||
            table_put_name(ctx, &model->functions, name, other) || field_given(field_member(field, "functions")))
            field_fail(job->request, field,
                       "each function, the default one too, needs a name of its own as \"function\", and only the "
                       "default one has \"functions\"");
        PUSH(ctx, &model->interface.other_functions, name);
    }
}

bool try_interface(struct request *request, struct field field, struct model *model)
{
    return attempt(request->ctx, read_whole, &(struct reading){request, field, model});
}
