/* formats/coreml/specification.c: finding a function's description and its code. */
#include "formats/coreml/specification.h"

#include "base/text.h"
#include "formats/coreml/feature.h"
#include "formats/wire/outline.h"
#include "tensor/layout.h"

enum { MODEL_VERSION = 1, MODEL_DESCRIPTION = 2, MODEL_PROGRAM = 502 };
enum { MODEL_NETWORK_REGRESSOR = 303, MODEL_NETWORK_CLASSIFIER = 403, MODEL_NETWORK = 500, NETWORK_ARRAY_MAPPING = 5 };
enum { DESCRIPTION_FUNCTION = 20, DESCRIPTION_DEFAULT_FUNCTION = 21, PROGRAM_FUNCTIONS = 2, FUNCTION_BLOCKS = 3 };

/* Where the two kinds of description keep their features. */
struct feature_fields {
    uint32_t input, output, state;
};

static const struct feature_fields of_model = {1, 10, 13}, of_function = {2, 3, 6};

/* Among the messages numbered `number`, the last whose first field is `name`: a map's entry, or a function. */
static struct proto named(struct context *ctx, struct proto message, uint32_t number, const char *name)
{
    struct proto found = {0};
    for (struct proto_field field; proto_next(ctx, &message, &field); spend(ctx, 1))
        if (field.tag == PROTO_BYTES(number) && proto_is(coreml_string(ctx, field.data, MAP_KEY), name))
            found = field.data;
    return found;
}

struct proto coreml_map_value(struct context *ctx, struct proto message, uint32_t number, const char *key)
{
    return proto_message(ctx, named(ctx, message, number, key), MAP_VALUE);
}

/* ---- Descriptions ---- */

static void read_features(struct context *ctx, struct proto description, const struct feature_fields *fields,
                          struct specification *found)
{
    struct interface *interface = &found->described;
    for (struct proto_field field; proto_next(ctx, &description, &field);) {
        entry_vector *list = field.tag == PROTO_BYTES(fields->input)    ? &interface->inputs
                             : field.tag == PROTO_BYTES(fields->output) ? &interface->outputs
                             : field.tag == PROTO_BYTES(fields->state)  ? &interface->states
                                                                        : NULL;
        if (!list)
            continue;
        struct entry entry = coreml_read_feature(ctx, field.data, found->version, &found->flaws);
        /* The first stateful models had their states among their inputs. */
        list = list == &interface->inputs && entry.type->kind == KIND_STATE ? &interface->states : list;
        PUSH(ctx, list, entry);
    }
}

static void check_lists_agree(struct context *ctx, struct specification *found)
{
    const entry_vector *inputs = &found->described.inputs;
    const struct entry *first = NULL;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct entry *input = &inputs->items[i];
        if (!input->shape_count)
            continue;
        first = first ? first : input;
        if (input->shape_count != first->shape_count)
            PUSH(ctx, &found->flaws,
                 formatted(ctx, "\"%s\" has %zu enumerated shapes and \"%s\" has %zu, but they pair by index",
                           first->name, first->shape_count, input->name, input->shape_count));
    }
}

static bool has_range(const struct entry *input)
{
    const struct type *type = type_passed(input->type);
    return !input->shape_count && input->default_shape && type->kind == KIND_TENSOR && !tensor_is_static(&type->tensor);
}

/* Core ML builds a program for enumerated shapes or for ranges, though the converter lets it have both. */
static void check_one_flexibility(struct context *ctx, struct specification *found)
{
    const struct entry *listed = NULL, *ranged = NULL;
    FOR_EACH (const struct entry, input, &found->described.inputs) {
        listed = listed || input->shape_count < 2 ? listed : input;
        ranged = ranged || !has_range(input) ? ranged : input;
    }
    if (listed && ranged)
        PUSH(ctx, &found->flaws,
             formatted(ctx,
                       "\"%s\" has enumerated shapes and \"%s\" has a range, but Core ML loads no program with both; "
                       "give them the same kind",
                       listed->name, ranged->name));
}

/* Names the function that was asked for, or else the default one and all the others. Returns its description, whose
 * `bytes` is NULL if the model has no named functions. */
static struct proto choose_function(struct context *ctx, struct proto description, const char *asked,
                                    struct interface *interface)
{
    if (!coreml_string(ctx, description, DESCRIPTION_FUNCTION).bytes)
        return (struct proto){0};
    const char *name = asked ? asked : coreml_name(ctx, description, DESCRIPTION_DEFAULT_FUNCTION);
    interface->function = *name ? name : "main";
    struct proto chosen = named(ctx, description, DESCRIPTION_FUNCTION, interface->function);
    if (!chosen.bytes)
        fail(ctx, "the Core ML file is damaged: it does not describe its default function, \"%.80s\"",
             interface->function);
    struct table seen = {0};
    for (struct proto_field field; !asked && proto_next(ctx, &description, &field);) {
        if (field.tag != PROTO_BYTES(DESCRIPTION_FUNCTION))
            continue;
        const char *other = coreml_name(ctx, field.data, NAMED_NAME);
        if (!*other || table_put_name(ctx, &seen, other, other))
            fail(ctx, "the Core ML file is damaged: the name \"%.80s\" is not one function's own", other);
        if (strcmp(other, interface->function) != 0)
            PUSH(ctx, &interface->other_functions, other);
    }
    return chosen;
}

/* ---- Older networks ---- */

static bool maps_to_rank_5(struct context *ctx, const struct source *source, uint32_t body)
{
    enum { NETWORK = OUTLINE_ROOT + 1 };
    const struct outline_rule rules[] = {
        {OUTLINE_ROOT, body, NETWORK}, {OUTLINE_ROOT, 0, OUTLINE_BULK}, {NETWORK, 0, OUTLINE_BULK}};
    struct proto network = proto_message(ctx, proto_outline(ctx, source, rules, COUNT(rules)), body);
    return !proto_find(ctx, network, PROTO_VARINT(NETWORK_ARRAY_MAPPING)).value;
}

static bool is_vector_or_planes(const struct entry *input)
{
    const struct type *type = type_passed(input->type);
    return type->kind == KIND_TENSOR && !input->image && (type->tensor.rank == 1 || type->tensor.rank == 3);
}

/* Unless it says otherwise, a network maps such an array to [sequence, batch, channel, height, width]. */
static void note_leading_axes(struct context *ctx, const struct source *source, struct specification *found)
{
    entry_vector *inputs = &found->described.inputs;
    bool any = false;
    for (size_t i = 0; i < inputs->count; i++)
        any |= is_vector_or_planes(&inputs->items[i]);
    if (!any || !maps_to_rank_5(ctx, source, found->body))
        return;
    for (size_t i = 0; i < inputs->count; i++)
        inputs->items[i].leading_axes = is_vector_or_planes(&inputs->items[i]);
}

/* ---- All of it ---- */

static struct proto outline_of(struct context *ctx, const struct source *source)
{
    static const struct outline_rule rules[] = {{OUTLINE_ROOT, MODEL_DESCRIPTION, OUTLINE_KEPT},
                                                {OUTLINE_ROOT, MODEL_PROGRAM, OUTLINE_KEPT},
                                                {OUTLINE_ROOT, 0, OUTLINE_BULK}};
    return proto_outline(ctx, source, rules, COUNT(rules));
}

static uint32_t body_of(struct context *ctx, struct proto model)
{
    uint32_t body = 0;
    for (struct proto_field field; proto_next(ctx, &model, &field);) {
        uint32_t number = proto_number(&field);
        if (number >= OUTLINE_OMITTED + FIRST_BODY || (field.tag == PROTO_BYTES(number) && number >= FIRST_BODY))
            body = number % OUTLINE_OMITTED;
    }
    return body;
}

static void find_code(struct context *ctx, struct proto program, struct specification *found)
{
    const char *name = found->described.function ? found->described.function : "main";
    found->function = coreml_map_value(ctx, program, PROGRAM_FUNCTIONS, name);
    found->block =
        coreml_map_value(ctx, found->function, FUNCTION_BLOCKS, coreml_name(ctx, found->function, FUNCTION_OPSET));
    if (!found->block.bytes)
        fail(ctx, "the Core ML file is damaged: its program has no code for the function \"%.80s\"", name);
}

struct parsed {
    struct proto model; /* which all functions share */
    const char *asked;
    struct specification specification;
};

const struct specification *coreml_specification(struct context *ctx, struct model_file *file)
{
    const struct parsed *earlier = file->parsed;
    if (earlier && earlier->asked == file->function)
        return &earlier->specification;
    struct parsed *parsed = NEW(ctx, struct parsed, 1);
    struct specification *found = &parsed->specification;
    struct proto model = parsed->model = earlier ? earlier->model : outline_of(ctx, file->source);
    parsed->asked = file->function;
    found->version = proto_find(ctx, model, PROTO_VARINT(MODEL_VERSION)).value;
    found->body = body_of(ctx, model);

    struct proto description = proto_message(ctx, model, MODEL_DESCRIPTION);
    struct proto function = choose_function(ctx, description, file->function, &found->described);
    read_features(ctx, function.bytes ? function : description, function.bytes ? &of_function : &of_model, found);
    if (found->body == MODEL_PROGRAM) {
        check_lists_agree(ctx, found);
        check_one_flexibility(ctx, found);
        find_code(ctx, proto_message(ctx, model, MODEL_PROGRAM), found);
    } else if (found->body == MODEL_NETWORK || found->body == MODEL_NETWORK_CLASSIFIER ||
               found->body == MODEL_NETWORK_REGRESSOR) {
        note_leading_axes(ctx, file->source, found);
    }
    file->parsed = parsed;
    return found;
}
