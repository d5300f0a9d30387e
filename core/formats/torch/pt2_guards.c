/* formats/torch/pt2_guards.c: an export's guards, which are lines of Python such as `L['x'].size()[2] % 4 == 0`.
 *
 * Each becomes an assertion. One that is more than a comparison of sizes asserts an unknown fact, and so is reported
 * as assumed. Nothing is executed. */
#include "formats/torch/pt2_graph.h"
#include "parse/parse.h"
#include "tensor/sum.h"

#include <ctype.h>
#include <stdlib.h>

struct guard_line {
    const struct table *inputs; /* name to variable */
    const char *code;
    struct condition condition;
};

/* Reads `L['inputs']['ids'].size()[1]`. The input's name is the keys joined, in lower case: inputs_ids. */
static struct dim read_size(struct context *ctx, const struct table *inputs, const char **at)
{
    static const char size_call[] = ".size()[";
    const char *end = strstr(*at, size_call);
    if (!end)
        fail(ctx, "not a size");
    struct text name = {.ctx = ctx};
    for (const char *byte = *at + 2; byte < end; byte++)
        if (!strchr("']", *byte))
            text_char(&name, isalnum((unsigned char)*byte) ? (char)tolower((unsigned char)*byte) : '_');
    char *after;
    long axis = strtol(end + strlen(size_call), &after, 10);
    const struct variable *input = table_get_name(ctx, inputs, text_end(&name));
    if (!input || !input->declared || *after != ']' || axis < 0 || axis >= input->declared->tensor.rank)
        fail(ctx, "not an input's size");
    *at = after + 1;
    return input->declared->tensor.shape[axis];
}

static struct dim read_side(struct context *ctx, const struct table *inputs, const char *at, const char *end)
{
    struct text text = {.ctx = ctx};
    while (at < end) {
        if (at[0] == 'L' && at[1] == '[') {
            text_char(&text, '(');
            dim_write(&text, read_size(ctx, inputs, &at), DIM_PYTHON);
            text_char(&text, ')');
        } else {
            text_char(&text, *at++);
        }
    }
    return parse_dim(ctx, text_end(&text), text.size);
}

static void read_comparison(struct context *ctx, void *argument)
{
    static const struct {
        const char *sign;
        enum relation relation;
        int offset;
    } signs[] = {{"==", EQUAL},    {"!=", NOT_EQUAL},  {"<=", AT_MOST},
                 {">=", AT_LEAST}, {"<", AT_MOST, -1}, {">", AT_LEAST, 1}};
    struct guard_line *line = argument;
    const char *sign = line->code + strcspn(line->code, "=!<>");
    for (size_t i = 0; i < COUNT(signs); i++) {
        if (strncmp(sign, signs[i].sign, strlen(signs[i].sign)) != 0)
            continue;
        struct dim left = read_side(ctx, line->inputs, line->code, sign);
        struct dim right = read_side(ctx, line->inputs, sign + strlen(signs[i].sign), sign + strlen(sign));
        line->condition = condition_of(left, signs[i].relation, dim_add(ctx, right, dim_of(signs[i].offset)));
        return;
    }
    fail(ctx, "not a comparison");
}

/* PyTorch guards each convolution against 2^31 elements. Those would bury the conditions that matter. */
static bool bounds_an_index(const struct condition *condition)
{
    return condition->count && condition->any[0].relation == AT_MOST && dim_is(condition->any[0].right, INT32_MAX);
}

static struct node assertion_of(struct context *ctx, const struct guard_line *line)
{
    struct argument *arguments = NEW(ctx, struct argument, 2);
    const struct condition *condition = line->condition.count ? &line->condition : NULL;
    arguments[0].constant = value_copy(ctx, (struct value){.kind = VALUE_BOOL, .condition = condition});
    arguments[1].constant = value_string(ctx, line->code);
    return (struct node){.op = "aten._assert_scalar", .label = "(guards)", .argument_count = 2, .arguments = arguments};
}

void pt2_read_guards(struct context *ctx, const struct pt2 *pt2, struct program *program)
{
    const json_t *guards = json_object_get(pt2->program, "guards_code");
    struct table inputs = {0};
    for (size_t i = 0; i < program->graph.inputs.count; i++)
        table_put_name(ctx, &inputs, program->graph.inputs.items[i]->name, program->graph.inputs.items[i]);

    /* Guards on one name go first, since most of the others follow from them. */
    VECTOR(struct node) later = {0};
    for (size_t i = 0; i < json_array_size(guards); i++) {
        struct guard_line *line = NEW(ctx, struct guard_line, 1);
        *line = (struct guard_line){&inputs, json_string_value(json_array_get(guards, i))};
        if (!line->code)
            fail(ctx, "the .pt2 file is damaged: a guard is not a string");
        if (!attempt(ctx, read_comparison, line) && !fault_is_algebraic(&ctx->fault))
            fail_again(ctx);
        if (bounds_an_index(&line->condition))
            continue;
        dim_vector names = {0};
        condition_collect_symbols(ctx, &line->condition, &names);
        if (names.count == 1)
            PUSH(ctx, &program->guards, assertion_of(ctx, line));
        else
            PUSH(ctx, &later, assertion_of(ctx, line));
    }
    for (size_t i = 0; i < later.count; i++)
        PUSH(ctx, &program->guards, later.items[i]);
}
