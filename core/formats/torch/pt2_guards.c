/* formats/torch/pt2_guards.c: an export's guards, which are lines of Python such as `L['x'].size()[2] % 4 == 0`.
 *
 * Each is rewritten over the names of the inputs' sizes. Nothing is executed. */
#include "formats/torch/pt2.h"

#include "formats/wire/bytes.h"

#include <ctype.h>
#include <stdlib.h>

#define SIZE_CALL ".size()["

/* The length of `L['inputs']['ids']`, with any attributes. */
static size_t source_length(const char *at)
{
    size_t size = 1;
    while ((at[size] == '[' && strchr(at + size, ']')) || (at[size] == '.' && !starts_with(at + size, SIZE_CALL)))
        size += at[size] == '[' ? strcspn(at + size, "]") + 1 : 1 + strcspn(at + size + 1, ".[( )");
    return size;
}

/* Its input's name is the keys joined, in lower case: inputs_ids. One among **kwargs lacks the first. */
static const struct variable *input_named(struct context *ctx, const struct table *inputs, const char *source,
                                          size_t size)
{
    struct text name = {.ctx = ctx};
    for (const char *byte = source + 2; byte < source + size; byte++)
        if (!strchr("']", *byte))
            text_char(&name, isalnum((unsigned char)*byte) ? (char)tolower((unsigned char)*byte) : '_');
    const struct variable *input = table_get_name(ctx, inputs, text_end(&name));
    return input || strncmp(name.data, "kwargs_", 7) != 0 ? input : table_get_name(ctx, inputs, name.data + 7);
}

/* Takes `L['x'].size()[1]` or `L['count']`. Returns NULL, and takes nothing, if it is neither. */
static const struct dim *take_size(struct context *ctx, const struct table *inputs, const char **at)
{
    size_t size = source_length(*at);
    const struct variable *input = input_named(ctx, inputs, *at, size);
    if (input && input->declared_number) {
        *at += size;
        return input->declared_number;
    }
    if (!input || !input->declared || !starts_with(*at + size, SIZE_CALL))
        return NULL;
    char *after;
    long axis = strtol(*at + size + strlen(SIZE_CALL), &after, 10);
    if (*after != ']' || axis < 0 || axis >= input->declared->tensor.rank)
        return NULL;
    *at = after + 1;
    return &input->declared->tensor.shape[axis];
}

static const char *over_names(struct context *ctx, const struct table *inputs, const char *code)
{
    struct text text = {.ctx = ctx};
    while (*code) {
        const struct dim *size = code[0] == 'L' && code[1] == '[' ? take_size(ctx, inputs, &code) : NULL;
        if (size)
            text_printf(&text, dim_is_symbol(*size) ? "%s" : "(%s)", dim_text(ctx, *size));
        else
            text_char(&text, *code++);
    }
    return text_end(&text);
}

/* PyTorch holds a size such as `2*n` to its own least, even where it would let `n` be less than stated. */
static void add_least_sizes(struct context *ctx, const struct tensor *input, struct program *program)
{
    for (int axis = 0; axis < input->rank; axis++) {
        struct dim size = input->shape[axis];
        if (dim_has_names(size) && !dim_is_symbol(size) && dim_range(size).min > format_pt2.unenforced_least)
            PUSH(ctx, &program->guards,
                 formatted(ctx, "%s >= %lld", dim_text(ctx, size), (long long)dim_range(size).min));
    }
}

void pt2_read_guards(struct context *ctx, const struct pt2 *pt2, struct program *program)
{
    struct table inputs = {0};
    for (size_t i = 0; i < program->graph.inputs.count; i++) {
        const struct variable *input = program->graph.inputs.items[i];
        table_put_name(ctx, &inputs, input->name, input);
        if (input->declared)
            add_least_sizes(ctx, &input->declared->tensor, program);
    }
    TREE_FOR_EACH (guard, tree_get(pt2->program, "guards_code")) {
        if (!tree_is(guard, TREE_STRING))
            fail(ctx, "the .pt2 file is damaged: a guard is not a string");
        PUSH(ctx, &program->guards, over_names(ctx, &inputs, tree_string(guard)));
    }
}
