/* api/json/interface_write.c: an answer of `model` and a saved file, which differ only in their layout and in how they
 * write the declared types. */
#include "api/json/interface_json.h"

#include "api/json/answer.h"
#include "api/json/type_json.h"
#include "model/entry_pairs.h"
#include "model/functions.h"
#include "model/judge.h"
#include "types/print.h"

#include <inttypes.h>

struct writer {
    struct text *out;
    bool saved;
    int depth;
};

/* ---- Layout ---- */

enum spacing { SAME_LINE, OWN_LINE };

static char last_written(const struct writer *to)
{
    return to->out->data[to->out->size - 1];
}

/* Starts a member, or with a NULL key an item. */
static void start(const struct writer *to, enum spacing spacing, const char *key)
{
    bool first = to->out->size == 0 || last_written(to) == '{' || last_written(to) == '[';
    text_put(to->out, first ? "" : ",");
    if (to->saved && spacing == OWN_LINE)
        text_printf(to->out, "\n%*s", 2 * to->depth, "");
    else if (to->saved && !first)
        text_char(to->out, ' ');
    if (key) {
        text_quoted(to->out, key, strlen(key));
        text_put(to->out, to->saved ? ": " : ":");
    }
}

static void write_raw(const struct writer *to, enum spacing spacing, const char *key, const char *json)
{
    start(to, spacing, key);
    text_put(to->out, json);
}

/* Nothing for NULL. */
static void write_string(const struct writer *to, enum spacing spacing, const char *key, const char *string)
{
    if (!string)
        return;
    start(to, spacing, key);
    text_quoted(to->out, string, strlen(string));
}

static void open_block(struct writer *to, const char *key, const char *bracket)
{
    write_raw(to, OWN_LINE, key, bracket);
    to->depth++;
}

static void close_block(struct writer *to, char bracket)
{
    to->depth--;
    if (to->saved && last_written(to) != '{' && last_written(to) != '[')
        text_printf(to->out, "\n%*s", 2 * to->depth, "");
    text_char(to->out, bracket);
}

/* Nothing for none. */
static void write_strings(struct writer *to, const char *key, const char *const *strings, size_t count)
{
    if (!count)
        return;
    open_block(to, key, "[");
    for (size_t i = 0; i < count; i++)
        write_string(to, OWN_LINE, NULL, strings[i]);
    close_block(to, ']');
}

/* ---- What is declared ---- */

static void write_entry(const struct writer *to, const struct entry *entry)
{
    struct text *out = to->out;
    write_raw(to, OWN_LINE, NULL, "{");
    write_string(to, SAME_LINE, "name", *entry->name ? entry->name : NULL);
    if (to->saved)
        write_string(to, SAME_LINE, "type", type_text(out->ctx, entry->type));
    else
        put_type_and_text(out, entry->type);
    write_string(to, SAME_LINE, "encoding", entry->encoding ? entry->encoding->name : NULL);
    if (entry->shape_count) {
        write_raw(to, SAME_LINE, "shapes", "[");
        for (size_t i = 0; i < entry->shape_count; i++)
            put_dims(out, NULL, entry->shapes[i].dims, entry->shapes[i].rank);
        text_char(out, ']');
    }
    if (entry->default_shape) {
        start(to, SAME_LINE, "default_shape");
        text_char(out, '[');
        for (int axis = 0; axis < entry->default_shape->rank; axis++)
            text_printf(out, "%s%" PRId64, axis ? "," : "", entry->default_shape->dims[axis].value);
        text_char(out, ']');
    }
    if (entry->leading_axes)
        write_raw(to, SAME_LINE, "leading_axes", "true");
    if (entry->lengths)
        write_raw(to, SAME_LINE, "lengths",
                  formatted(out->ctx, "[%" PRId64 ",%s]", entry->lengths->min,
                            entry->lengths->max == INT64_MAX ? "null"
                                                             : formatted(out->ctx, "%" PRId64, entry->lengths->max)));
    write_string(to, SAME_LINE, "image", entry->image);
    if (entry->index)
        write_raw(to, SAME_LINE, "index", formatted(out->ctx, "%" PRId64, *entry->index));
    write_string(to, SAME_LINE, "quantisation", entry->quantisation);
    write_string(to, SAME_LINE, "placement", entry->placement);
    if (entry->labels.count) {
        write_raw(to, SAME_LINE, "labels", "[");
        for (size_t i = 0; i < entry->labels.count; i++)
            put_string(out, NULL, entry->labels.items[i]);
        text_char(out, ']');
    }
    write_string(to, SAME_LINE, "key", entry->key);
    write_string(to, SAME_LINE, "within", entry->within);
    write_string(to, SAME_LINE, "constant", entry->constant);
    if (entry->value) {
        struct text value = {.ctx = out->ctx};
        dim_write(&value, *entry->value, DIM_RANGES);
        write_string(to, SAME_LINE, "value", text_end(&value));
    }
    if (entry->decides_sizes)
        write_raw(to, SAME_LINE, "decides_sizes", "true");
    text_char(out, '}');
}

static void write_entries(struct writer *to, const char *key, const entry_vector *entries)
{
    open_block(to, key, "[");
    for (size_t i = 0; i < entries->count; i++)
        write_entry(to, &entries->items[i]);
    close_block(to, ']');
}

void put_entries(struct text *out, const char *key, const entry_vector *entries)
{
    write_entries(&(struct writer){out}, key, entries);
}

static void write_total(const struct writer *to, enum spacing spacing, const char *key, int64_t total)
{
    write_raw(to, spacing, key, total < 0 ? "null" : formatted(to->out->ctx, "%" PRId64, total));
}

/* ---- What the graph does ---- */

static void write_conditions(struct writer *to, const char *key, const requirement_vector *conditions)
{
    if (!conditions->count)
        return;
    open_block(to, key, "[");
    for (size_t i = 0; i < conditions->count; i++) {
        write_raw(to, OWN_LINE, NULL, "{");
        write_string(to, SAME_LINE, "condition", condition_text(to->out->ctx, &conditions->items[i].condition));
        write_string(to, SAME_LINE, "node", conditions->items[i].node);
        text_char(to->out, '}');
    }
    close_block(to, ']');
}

/* A case that does not run keeps only its errors, and of several cases only the first error of each. */
static void write_findings(struct writer *to, const char *key, const finding_vector *findings, enum truth verdict,
                           size_t most)
{
    if (!findings_first(findings, verdict) || !most)
        return;
    open_block(to, key, "[");
    for (const struct finding *found = findings->items; found && found < findings->items + findings->count && most;
         found++) {
        if (found->verdict != verdict)
            continue;
        most -= !finding_is_about_declarations(found);
        write_raw(to, OWN_LINE, NULL, "{");
        const char *const members[][2] = {{"rule", found->rule}, {"path", found->path}, {"reason", found->reason},
                                          {"node", found->node}, {"op", found->op},     {"fix", found->fix}};
        for (size_t i = 0; i < COUNT(members); i++)
            write_string(to, SAME_LINE, members[i][0], members[i][1]);
        if (found->repeats)
            write_total(to, SAME_LINE, "repeats", (int64_t)found->repeats);
        if (found->path_count && verdict != YES)
            write_raw(to, SAME_LINE, "paths", "[");
        for (size_t i = 0; i < found->path_count && verdict != YES; i++)
            write_string(to, SAME_LINE, NULL, found->paths[i]);
        text_put(to->out, found->path_count && verdict != YES ? "]}" : "}");
    }
    close_block(to, ']');
}

static const struct type **outputs_of(struct context *ctx, struct model *model, const struct graph_case *found)
{
    struct model_call call = call_of_names(ctx, model_opening(ctx, model), NULL);
    const struct type **types = NEW(ctx, const struct type *, model->interface.outputs.count);
    for (size_t i = 0; i < model->interface.outputs.count; i++) {
        const struct type *type = output_at(ctx, model, &call, found, i);
        types[i] = type ? type_outline(ctx, type) : type_plain(KIND_ANY);
    }
    return types;
}

const struct type **declared_outputs(struct context *ctx, struct model *model)
{
    return outputs_of(ctx, model, &(struct graph_case){0});
}

const char **output_keys(struct context *ctx, const entry_vector *outputs)
{
    const char **keys = NEW(ctx, const char *, outputs->count);
    struct table seen = {0};
    for (size_t i = 0; i < outputs->count; i++) {
        keys[i] = outputs->items[i].name;
        if (!*keys[i] || *keys[i] == '#' || table_put_name(ctx, &seen, keys[i], keys))
            keys[i] = formatted(ctx, "#%zu", i);
    }
    return keys;
}

/* Returns the case's outputs. */
static const struct type **write_case(struct writer *to, struct model *model, const struct graph_case *found,
                                      const struct type **usual, bool ever_runs)
{
    struct context *ctx = to->out->ctx;
    const entry_vector *outputs = &model->interface.outputs;
    bool runs = found->runs != NO;
    const struct type **types = runs ? outputs_of(ctx, model, found) : usual;
    open_block(to, NULL, "{");
    write_conditions(to, "when", &found->when);
    write_conditions(to, "requires", runs ? &found->requires : &(requirement_vector){0});
    write_conditions(to, "branches", runs ? &found->branches : &(requirement_vector){0});
    if (outputs->count && memcmp(types, usual, outputs->count * sizeof *types) != 0) {
        const char **keys = output_keys(ctx, outputs);
        open_block(to, "outputs", "{");
        for (size_t i = 0; i < outputs->count; i++)
            write_string(to, OWN_LINE, keys[i], types[i] != usual[i] ? type_text(ctx, types[i]) : NULL);
        close_block(to, '}');
    }
    if (runs && found->approximate)
        write_raw(to, OWN_LINE, "approximate", "true");
    if (found->unusual)
        write_raw(to, OWN_LINE, "unusual", "true");
    finding_vector findings = findings_folded(ctx, &found->findings);
    write_findings(to, "errors", &findings, NO, runs || !ever_runs ? SIZE_MAX : 1);
    write_findings(to, "unchecked", &findings, UNKNOWN, runs ? SIZE_MAX : 0);
    write_findings(to, "assumed", &findings, YES, runs ? SIZE_MAX : 0);
    close_block(to, '}');
    return types;
}

static void write_graph(struct writer *to, struct model *model)
{
    struct context *ctx = to->out->ctx;
    struct behaviour behaviour = model_behaviour_to_save(ctx, model);
    name_vector empty = {0};
    for (size_t i = 0; i < model->opening->names.count; i++) {
        const struct open_name *name = model->opening->names.items[i];
        if (name->kind == OPEN_SIZE && name->takes_less && dim_range(name->symbol).min == 0)
            PUSH(ctx, &empty, dim_name(name->symbol));
    }
    open_block(to, "graph", "{");
    write_string(to, OWN_LINE, "digest", model->digest);
    write_strings(to, "needs", behaviour.needs.items, behaviour.needs.count);
    write_strings(to, "empty", empty.items, empty.count);
    write_strings(to, "guards", behaviour.guards.items, behaviour.guards.count);
    open_block(to, "cases", "[");
    const struct type **usual = declared_outputs(ctx, model);
    for (size_t i = 0; i < behaviour.cases.count; i++) {
        const struct type **own =
            write_case(to, model, &behaviour.cases.items[i], usual, behaviour_runs(&behaviour) != NO);
        usual = i ? usual : own;
    }
    close_block(to, ']');
    close_block(to, '}');
}

/* ---- All of it ---- */

/* All that a function has of its own, but for its weights. */
static void write_function(struct writer *to, struct model *model)
{
    const struct interface *interface = &model->interface;
    model_digest(to->out->ctx, model);
    if (interface->format)
        write_string(to, OWN_LINE, "format", interface->format->name);
    else if (!to->saved)
        write_raw(to, OWN_LINE, "format", "null");
    write_string(to, OWN_LINE, "function", interface->function);
    write_entries(to, "inputs", &interface->inputs);
    write_entries(to, "outputs", &interface->outputs);
    write_entries(to, "states", &interface->states);
    if (interface->overridable.count)
        write_entries(to, "overridable", &interface->overridable);
    write_string(to, OWN_LINE, "call", interface->call);
    write_string(to, OWN_LINE, "forward", interface->forward);
    if (model->digest)
        write_graph(to, model);
    write_conditions(to, "requires", &interface->requires);
    write_findings(to, "unchecked", &interface->unchecked, UNKNOWN, SIZE_MAX);
    write_strings(to, "platforms", interface->platforms.items, interface->platforms.count);
    if (interface->devices)
        write_total(to, OWN_LINE, "devices", interface->devices);
    if (interface->vjp_order)
        write_total(to, OWN_LINE, "vjp_order", interface->vjp_order);
    finding_vector refusals = model_check_metadata(to->out->ctx, model);
    write_findings(to, "errors", &refusals, NO, SIZE_MAX);
}

/* One that was saved without its graph stays of the version that says so. */
static void write_members(struct writer *to, struct model *model)
{
    struct context *ctx = to->out->ctx;
    model_digest(ctx, model);
    const struct interface *interface = model_weights(ctx, model);
    write_total(to, OWN_LINE, "version", model->outdated ? 1 : INTERFACE_VERSION);
    write_function(to, model);
    if (interface->other_functions.count) {
        open_block(to, "functions", "[");
        for (size_t i = 0; i < interface->other_functions.count; i++) {
            open_block(to, NULL, "{");
            write_function(to, model_function(ctx, model, interface->other_functions.items[i]));
            close_block(to, '}');
        }
        close_block(to, ']');
    }
    write_entries(to, "weights", &interface->weights);
    struct totals totals = interface_weight_totals(ctx, interface);
    write_total(to, OWN_LINE, "parameters", totals.elements);
    write_total(to, OWN_LINE, "nbytes", totals.nbytes);
    if (to->saved && !interface->constants.count)
        return;
    write_raw(to, OWN_LINE, "constants", "{");
    write_total(to, SAME_LINE, "count", interface->constants.count);
    write_total(to, SAME_LINE, "elements", interface->constants.elements);
    write_total(to, SAME_LINE, "nbytes", interface->constants.nbytes);
    text_char(to->out, '}');
}

void put_interface(struct text *out, struct model *model)
{
    write_members(&(struct writer){out}, model);
}

void write_saved_interface(struct text *out, struct model *model)
{
    text_char(out, '{');
    write_members(&(struct writer){out, true, 1}, model);
    text_put(out, "\n}\n");
}
