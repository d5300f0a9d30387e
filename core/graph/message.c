/* graph/message.c: the words of a refusal, with arguments called by their names. */
#include "graph/walker.h"

#include <assert.h>

const struct value *step_find_tensor(const struct step *step, const struct tensor *tensor, size_t *index, size_t *item)
{
    for (*index = 0; *index < step->count; ++*index) {
        const struct value *value = step->arguments[*index];
        *item = SIZE_MAX;
        if (value->kind == VALUE_TENSOR && &value->tensor == tensor)
            return value;
        for (*item = 0; value->kind == VALUE_LIST && *item < value->count; ++*item) {
            spend(step->ctx, 1);
            if (value->items[*item]->kind == VALUE_TENSOR && &value->items[*item]->tensor == tensor)
                return value->items[*item];
        }
    }
    return NULL;
}

/* `weight`, `tensors[1]` or `input 0`, and after it the graph's name for the value. */
static void write_argument(struct text *out, const struct step *step, size_t index, size_t item)
{
    const struct signature *signature = step->operation ? step->operation->signature : NULL;
    const char *parameter = signature && index < signature->parameter_count ? signature->parameters[index].name : NULL;
    if (parameter)
        text_put(out, parameter);
    else
        text_printf(out, "input %zu", index);
    const struct argument *source = node_argument(step->node, index, parameter);
    if (!step->walk->culprit)
        step->walk->culprit = source;
    if (item != SIZE_MAX) {
        text_printf(out, "[%zu]", item);
        source = source && item < source->count ? &source->items[item] : source;
    }
    if (source && source->variable)
        text_printf(out, " (%s)", source->variable->name);
}

static void write_tensor_name(struct text *out, const struct step *step, const struct tensor *tensor)
{
    size_t index, item;
    if (step_find_tensor(step, tensor, &index, &item))
        write_argument(out, step, index, item);
    else
        text_put(out, tensor_text(out->ctx, tensor));
}

const char *step_message(struct step *step, const char *format, va_list arguments)
{
    struct context *ctx = step->ctx;
    struct text out = {.ctx = ctx};
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            text_char(&out, *format);
        } else if (*format == 's') {
            text_put(&out, va_arg(arguments, const char *));
        } else if (*format == 'd') {
            text_printf(&out, "%d", va_arg(arguments, int));
        } else if (*format == 'z') {
            text_printf(&out, "%zu", va_arg(arguments, size_t));
            format++;
        } else if (*format == 'l') {
            text_int(&out, va_arg(arguments, int64_t));
        } else if (*format == 'D') {
            text_put(&out, dim_text(ctx, facts_restore(ctx, va_arg(arguments, struct dim), &step->walk->facts)));
        } else if (*format == 'Y') {
            text_put(&out, dtype_name(va_arg(arguments, enum dtype)));
        } else if (*format == 'T') {
            text_put(&out, tensor_text(ctx, va_arg(arguments, const struct tensor *)));
        } else if (*format == 'N') {
            write_tensor_name(&out, step, va_arg(arguments, const struct tensor *));
        } else if (*format == 'V') {
            text_put(&out, value_text(ctx, va_arg(arguments, const struct value *)));
        } else {
            assert(*format == 'A' && "a conversion that graph/step.h does not list");
            write_argument(&out, step, (size_t)va_arg(arguments, int), SIZE_MAX);
        }
    }
    return text_end(&out);
}
