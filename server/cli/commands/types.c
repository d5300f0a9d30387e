/* server/cli/commands/types.c: the queries about types as commands, with operands for a request and words for an
 * answer. */
#include "api/report/words.h"
#include "parse/parse.h"
#include "server/cli/asking.h"
#include "server/cli/rewording.h"

/* ---- Operands ---- */

static void parse_as_type(struct context *ctx, void *text)
{
    parse_type(ctx, text, strlen(text), RULES_NUMPY);
}

static bool is_type(struct context *ctx, const char *text)
{
    return attempt(ctx, parse_as_type, (char *)text);
}

/* A dtype alone stands for an array of it. One with a dimension, since PyTorch treats those with none apart. */
static json_t *array_value(struct context *ctx, const char *text)
{
    json_t *value = typed_value(ctx, text);
    bool is_dtype = json_is_string(value) && !strpbrk(text, "[(") && !is_type(ctx, text);
    return is_dtype ? json_string(formatted(ctx, "%s[?]", text)) : value;
}

/* A shape needs no brackets: 8,1,3. */
static json_t *shape_value(struct context *ctx, const char *text)
{
    return typed_value(ctx, strpbrk(text, "[(") ? text : formatted(ctx, "[%s]", text));
}

/* Python's constants are taken too. */
static json_t *argument_value(struct context *ctx, const char *text)
{
    static const char *const constants[][2] = {{"True", "true"}, {"False", "false"}, {"None", "null"}};
    for (size_t i = 0; i < COUNT(constants); i++)
        if (!strcmp(text, constants[i][0]))
            text = constants[i][1];
    return typed_value(ctx, text);
}

/* The length of the text up to a comma or a closing bracket that is outside all brackets. */
static size_t item_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && (depth || !strchr(",)]", text[length])); length++)
        depth += (strchr("([{", text[length]) != NULL) - (strchr(")]}", text[length]) != NULL);
    return length;
}

/* An operator's argument may be a list or a tuple as Python writes it, with no quotes: [n, -1], (f32[2], f32[3]). */
static json_t *operator_argument(struct context *ctx, const char *text)
{
    json_t *value = argument_value(ctx, text);
    if (!json_is_string(value) || (*text != '[' && *text != '('))
        return value;
    json_t *items = json_own(ctx, json_array());
    const char *at = text;
    descend(ctx);
    do {
        at += 1 + strspn(at + 1, " ");
        size_t length = item_length(at);
        if (length || *at == ',')
            json_array_append_new(items, operator_argument(ctx, scratch_string(ctx, at, length)));
        at += length;
    } while (*at == ',');
    ascend(ctx);
    /* A formula may start with a bracket too: (h+1)//2. */
    bool is_list = *text == '[' ? !strcmp(at, "]") : !strcmp(at, ")") && text[1 + item_length(text + 1)] == ',';
    if (!is_list)
        return value;
    json_decref(value);
    return json_incref(items);
}

/* ---- Requests ---- */

/* A field of the request that operands fill. */
struct slot {
    const char *field;
    enum { ONE, ONE_IN_A_LIST, EVERY_OTHER, THE_REST } takes;
    json_t *(*value)(struct context *ctx, const char *text); /* NULL for typed_value() */
};

static const struct form {
    const char *command;
    struct slot slots[2];
    const char *keywords; /* the field for operands that are NAME=VALUE, if it takes any */
} forms[] = {
    {"type", {{"type"}}},
    {"equal", {{"types", THE_REST}}},
    {"subtype", {{"sub"}, {"super"}}},
    {"unify", {{"types", THE_REST}}},
    {"subtract", {{"type"}, {"remove", THE_REST}}},
    {"match", {{"formals", EVERY_OTHER}, {"actuals", EVERY_OTHER}}},
    {"tensor", {{"type"}}},
    {"dtype", {{"dtype"}}},
    {"promote", {{"operands", THE_REST, array_value}}},
    {"asarray", {{"type"}}},
    {"broadcast", {{"shapes", THE_REST, shape_value}}},
    {"signature", {{"signature"}}},
    {"call", {{"signatures", ONE_IN_A_LIST}, {"args", THE_REST, argument_value}}, "kwargs"},
    {"infer", {{"op"}, {"args", THE_REST, operator_argument}}, "kwargs"},
};

/* The length of NAME if the operand is NAME=VALUE, and otherwise 0. */
static size_t keyword_length(const char *operand)
{
    size_t length = strspn(operand, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return operand[length] == '=' && operand[length + 1] != '=' ? length : 0;
}

static void add_operand(struct context *ctx, json_t *request, const struct form *form, size_t index, const char *text)
{
    size_t keyword = form->keywords && index ? keyword_length(text) : 0;
    const struct slot *slot = &form->slots[!form->slots[1].field                 ? 0
                                           : form->slots[0].takes == EVERY_OTHER ? index % 2
                                                                                 : index > 0];
    json_t *value = (slot->value ? slot->value : typed_value)(ctx, keyword ? text + keyword + 1 : text);
    const char *name = scratch_string(ctx, text, keyword);
    if (keyword && json_object_get(json_object_get(request, form->keywords), name))
        fail(ctx, "the argument \"%.80s\" is given twice", name);
    if (keyword)
        json_object_set_new(container_at(request, form->keywords, json_object), name, value);
    else if (slot->takes == ONE)
        json_object_set_new(request, slot->field, value);
    else
        json_array_append_new(container_at(request, slot->field, json_array), value);
}

/* An option is the field of its name, with "_" for "-". */
static void add_options(const struct invocation *call, const struct query *query, json_t *request)
{
    for (const char *const *field = query->fields; *field; field++) {
        char *name = formatted(call->ctx, "%s", *field);
        for (char *mark; (mark = strchr(name, '_'));)
            *mark = '-';
        const struct command_option *option = option_find(call->command, name, strlen(name));
        const char *value = option_value(call, name);
        if (value && !json_object_get(request, *field))
            json_object_set_new(request, *field, option->value ? typed_value(call->ctx, value) : json_true());
    }
}

static int run(struct invocation *call)
{
    struct context *ctx = call->ctx;
    const struct form *form = forms;
    while (strcmp(form->command, call->command->name) != 0)
        form++;
    if (form->slots[0].takes == EVERY_OTHER && call->operand_count % 2)
        fail(ctx, "%s needs its operands in pairs: %s", form->command, call->command->operands);
    const struct query *query = command_own_query(call);
    json_t *request = json_own(ctx, json_object());
    for (size_t i = 0; i < call->operand_count; i++)
        add_operand(ctx, request, form, i, call->operands[i]);
    add_option_fields(call, request);
    add_options(call, query, request);

    struct reply reply = query_run_with_files(ctx, query, request, NULL, true);
    if (reply.status == 200) {
        json_t *answer = json_parse(ctx, reply.body, reply.size, "the answer");
        if (string_in(answer, "fix"))
            json_object_set_new(answer, "fix", json_string(with_option_names(ctx, string_in(answer, "fix"))));
        reply.report = answer_report(ctx, query->name, answer);
    }
    return print_report(call, &reply, request, query->name);
}

/* ---- The commands ---- */

// clang-format off
#define RULES_OPTION {"rules", "torch|jax|numpy", "the framework whose rules and names of dtypes to follow"}
#define X64_OPTION {"x64", NULL, "as with JAX's jax_enable_x64"}
#define DEFAULT_DTYPE_OPTION {"default-dtype", "DTYPE", "as with torch.set_default_dtype"}

#define ABOUT_TYPES(query, least, most, usage, sentence, example, ...) \
    const struct command command_##query = { \
        .name = #query, .summary = (sentence), .operands = (usage), .least_operands = (least), .most_operands = (most), \
        .options = OPTIONS(__VA_ARGS__ FORMAT_OPTIONS), .examples = FIELDS(example), .is_about_types = true, .run = run}

ABOUT_TYPES(type, 1, 1, "TYPE", "Read a type in any notation, and describe it",
            "shaped type 'Dict[str, f32[batch,3]]'",
            {"unshaped", NULL, "forget the dtypes and shapes of its tensors"}, RULES_OPTION,);
ABOUT_TYPES(equal, 2, ANY_NUMBER, "TYPE TYPE...", "Say whether types are the same",
            "shaped equal 'int | None' 'Optional[int]'", RULES_OPTION,);
ABOUT_TYPES(subtype, 2, 2, "FOUND EXPECTED", "Say whether one type may stand where another is expected",
            "shaped subtype 'f32[2,3]' 'f32[?,3]'", RULES_OPTION,);
ABOUT_TYPES(unify, 1, ANY_NUMBER, "TYPE...", "Find the type that covers all of these",
            "shaped unify 'f32[2,3]' 'f32[4,3]'",
            {"default-to-union", NULL, "give their union if they have nothing else in common"},
            {"hint", "TYPE", "an interface to fall back on"}, RULES_OPTION,);
ABOUT_TYPES(subtract, 2, ANY_NUMBER, "TYPE MEMBER...", "Take members out of a union",
            "shaped subtract 'int | str | None' None", RULES_OPTION,);
ABOUT_TYPES(match, 2, ANY_NUMBER, "PATTERN TYPE [PATTERN TYPE]...", "Fit types to patterns, and solve for the names in those",
            "shaped match 'f32[n,k]' 'f32[2,3]' 'f32[k,m]' 'f32[3,4]' --result 'f32[n,m]'",
            {"result", "TYPE", "a type to fill the names into"}, RULES_OPTION,);
ABOUT_TYPES(tensor, 1, 1, "TYPE", "Give a tensor's size in bytes, its strides and whether it is contiguous",
            "shaped tensor 'f32[8,3,224,224]' --memory-format channels_last",
            {"memory-format", "NAME", "lay it out so first, as with channels_last"}, RULES_OPTION,);
ABOUT_TYPES(dtype, 1, 1, "DTYPE", "Give every framework's name for a dtype",
            "shaped dtype torch.half", RULES_OPTION, X64_OPTION,);
ABOUT_TYPES(promote, 1, ANY_NUMBER, "DTYPE|TYPE|NUMBER...", "Give the dtype of an operation on arrays and numbers, in each framework",
            "shaped promote i32 f32",
            RULES_OPTION, X64_OPTION, {"strict", NULL, "as with JAX's strict promotion"}, DEFAULT_DTYPE_OPTION,);
ABOUT_TYPES(asarray, 1, 1, "TYPE", "Give the array that a framework makes of a value of this type",
            "shaped asarray float --rules jax", RULES_OPTION, X64_OPTION, DEFAULT_DTYPE_OPTION,);
ABOUT_TYPES(broadcast, 1, ANY_NUMBER, "SHAPE...", "Broadcast shapes",
            "shaped broadcast batch,1,8 n,1",);
ABOUT_TYPES(signature, 1, 1, "SIGNATURE", "Read an ATen schema or a Python def line",
            "shaped signature 'def f(x: f32[n], scale: float = 1.0) -> f32[n]'", RULES_OPTION,);
ABOUT_TYPES(call, 1, ANY_NUMBER, "SIGNATURE [ARGUMENT|NAME=ARGUMENT]...", "Say whether a call fits a signature, and what it returns",
            "shaped call 'def mm(a: f32[n,k], b: f32[k,m]) -> f32[n,m]' 'f32[2,3]' 'f32[3,5]'", RULES_OPTION,);
ABOUT_TYPES(infer, 1, ANY_NUMBER, "OPERATOR [ARGUMENT|NAME=ARGUMENT]...", "Work out what a PyTorch operator returns",
            "shaped infer matmul 'f32[batch,3,4]' 'f32[4,5]'",
            {"autocast", "bfloat16|float16", "as inside torch.autocast"}, OPERATORS_OPTION,);
// clang-format on
