/* api/json/interface_json.c: the JSON of an interface. An answer and a saved file differ only in how they write types.
 */
#include "api/json/interface_json.h"

#include "api/json/answer.h"
#include "api/json/type_json.h"
#include "formats/model.h"
#include "types/print.h"

#include <inttypes.h>

/* ---- Reading ---- */

static void read_shapes(struct request *request, struct field field, struct entry *entry)
{
    entry->shape_count = read_optional_array(request, field);
    struct shape *shapes = NEW(request->ctx, struct shape, entry->shape_count);
    for (size_t i = 0; i < entry->shape_count; i++) {
        shapes[i] = read_shape(request, field_item(field, i));
        for (int axis = 0; axis < shapes[i].rank; axis++)
            if (!dim_is_static(shapes[i].dims[axis]))
                field_fail(request, field_item(field, i), "an enumerated shape has only sizes; put ranges in the type");
    }
    entry->shapes = shapes;
}

static struct entry read_entry(struct request *request, struct field field)
{
    read_object(request, field, FIELDS("name", "type", "text", "shapes", "image", "key"));
    struct field name = field_member(field, "name"), type = field_member(field, "type");
    struct field text = field_member(field, "text"), image = field_member(field, "image"),
                 key = field_member(field, "key");
    struct entry entry = {.name = field_given(name) ? read_string(request, name) : ""};
    if (!field_given(type))
        type = text;
    entry.type = field_given(type) ? read_type(request, type) : type_plain(KIND_ANY);
    read_shapes(request, field_member(field, "shapes"), &entry);
    entry.image = field_given(image) ? read_string(request, image) : NULL;
    entry.key = field_given(key) ? read_string(request, key) : NULL;
    return entry;
}

static entry_vector read_entries(struct request *request, struct field field)
{
    entry_vector entries = {0};
    const char *name;
    json_t *type;
    json_object_foreach (field.json, name, type)
        PUSH(request->ctx, &entries, (struct entry){name, read_type(request, field_member(field, name))});
    if (!json_is_object(field.json))
        for (size_t i = 0, count = read_optional_array(request, field); i < count; i++)
            PUSH(request->ctx, &entries, read_entry(request, field_item(field, i)));
    return entries;
}

static void check_version(struct request *request, struct field field)
{
    int64_t version = field_given(field) ? read_integer(request, field) : INTERFACE_VERSION;
    if (version < 1)
        field_fail(request, field, "there is no interface version %" PRId64 "; the first is 1", version);
    if (version > INTERFACE_VERSION)
        field_fail(request, field,
                   "the interface is of version %" PRId64 ", and this release reads up to version %d; upgrade shaped",
                   version, INTERFACE_VERSION);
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
static const char *read_format(struct request *request, struct field field)
{
    const char *names[MODEL_COUNT + 1] = {0};
    for (enum model_format format = 0; format < MODEL_COUNT; format++)
        names[format] = model_format_name(format);
    return field_given(field) ? names[read_choice(request, field, names, -1)] : NULL;
}

static struct interface read_written(struct request *request, struct field field)
{
    check_version(request, field_member(field, "version"));
    read_object(request, field,
                FIELDS("ok", "version", "format", "inputs", "outputs", "states", "weights", "parameters", "nbytes",
                       "constants"));
    struct interface interface = {.format = read_format(request, field_member(field, "format"))};
    interface.inputs = read_entries(request, field_member(field, "inputs"));
    interface.outputs = read_entries(request, field_member(field, "outputs"));
    interface.states = read_entries(request, field_member(field, "states"));
    interface.weights = read_entries(request, field_member(field, "weights"));
    interface.weights_unknown = !interface.weights.count && json_is_null(field_member(field, "parameters").json);
    interface.constants = read_constants(request, field_member(field, "constants"));
    interface_finish(request->ctx, &interface);
    return interface;
}

static struct interface read_encoded(struct request *request, struct field field)
{
    read_object(request, field, FIELDS("base64"));
    struct file file = read_base64(request, field_member(field, "base64"));
    return model_read(request->ctx, file.bytes, file.size);
}

struct interface read_interface(struct request *request, struct field field)
{
    read_object(request, field, NULL);
    struct field before = blame(request, field);
    struct interface interface =
        field_member(field, "base64").json ? read_encoded(request, field) : read_written(request, field);
    blame(request, before);
    return interface;
}

/* ---- Writing ---- */

struct list {
    const char *key;
    size_t offset;
};

static const struct list lists[] = {
    {"inputs", offsetof(struct interface, inputs)},
    {"outputs", offsetof(struct interface, outputs)},
    {"states", offsetof(struct interface, states)},
    {"weights", offsetof(struct interface, weights)},
};

static const entry_vector *entries_of(const struct interface *interface, const struct list *list)
{
    return (const entry_vector *)((const char *)interface + list->offset);
}

static void put_shapes(struct text *out, const char *key, const struct entry *entry)
{
    put_open(out, key, '[');
    for (size_t i = 0; i < entry->shape_count; i++)
        put_dims(out, NULL, entry->shapes[i].dims, entry->shapes[i].rank);
    put_close(out, ']');
}

void put_entries(struct text *out, const char *key, const entry_vector *entries)
{
    put_open(out, key, '[');
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        put_open(out, NULL, '{');
        if (*entry->name)
            put_string(out, "name", entry->name);
        put_type_and_text(out, entry->type);
        if (entry->shape_count)
            put_shapes(out, "shapes", entry);
        put_known(out, "image", entry->image);
        put_known(out, "key", entry->key);
        put_close(out, '}');
    }
    put_close(out, ']');
}

static const char *total_text(struct context *ctx, int64_t total)
{
    return total < 0 ? "null" : formatted(ctx, "%" PRId64, total);
}

void put_interface(struct text *out, const struct interface *interface)
{
    put_string(out, "format", interface->format);
    for (size_t i = 0; i < COUNT(lists); i++)
        put_entries(out, lists[i].key, entries_of(interface, &lists[i]));
    struct totals totals = interface_weight_totals(out->ctx, interface);
    put_raw(out, "parameters", total_text(out->ctx, totals.elements));
    put_raw(out, "nbytes", total_text(out->ctx, totals.nbytes));
    put_open(out, "constants", '{');
    put_int(out, "count", interface->constants.count);
    put_int(out, "elements", interface->constants.elements);
    put_int(out, "nbytes", interface->constants.nbytes);
    put_close(out, '}');
}

static void write_member(struct text *out, const char *before, const char *string)
{
    text_put(out, before);
    text_quoted(out, string, strlen(string));
}

static void write_saved_entry(struct text *out, const struct entry *entry)
{
    if (*entry->name)
        write_member(out, "{\"name\": ", entry->name);
    write_member(out, *entry->name ? ", \"type\": " : "{\"type\": ", type_text(out->ctx, entry->type));
    if (entry->shape_count) {
        struct text shapes = {.ctx = out->ctx};
        put_shapes(&shapes, NULL, entry);
        text_printf(out, ", \"shapes\": %s", text_end(&shapes));
    }
    if (entry->image)
        write_member(out, ", \"image\": ", entry->image);
    if (entry->key)
        write_member(out, ", \"key\": ", entry->key);
    text_char(out, '}');
}

void write_saved_interface(struct text *out, const struct interface *interface)
{
    text_printf(out, "{\n  \"version\": %d", INTERFACE_VERSION);
    if (interface->format)
        write_member(out, ",\n  \"format\": ", interface->format);
    for (size_t i = 0; i < COUNT(lists); i++) {
        const entry_vector *entries = entries_of(interface, &lists[i]);
        text_printf(out, ",\n  \"%s\": [", lists[i].key);
        for (size_t k = 0; k < entries->count; k++) {
            text_put(out, k ? ",\n    " : "\n    ");
            write_saved_entry(out, &entries->items[k]);
        }
        text_put(out, entries->count ? "\n  ]" : "]");
    }
    struct totals totals = interface_weight_totals(out->ctx, interface), constants = interface->constants;
    text_printf(out, ",\n  \"parameters\": %s", total_text(out->ctx, totals.elements));
    text_printf(out, ",\n  \"nbytes\": %s", total_text(out->ctx, totals.nbytes));
    if (constants.count)
        text_printf(out,
                    ",\n  \"constants\": {\"count\": %" PRId64 ", \"elements\": %" PRId64 ", \"nbytes\": %" PRId64 "}",
                    constants.count, constants.elements, constants.nbytes);
    text_put(out, "\n}\n");
}
