/* api/report/lines.c: escaping, colouring and breaking lines. */
#include "api/report/lines.h"

#include <inttypes.h>
#include <stdarg.h>

enum { HANGING_INDENT = 4, DEEPEST_INDENT = 24 };

const char *visible(struct context *ctx, const char *text)
{
    struct text out = {.ctx = ctx};
    text_visible(&out, text);
    return text_end(&out);
}

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

int width_of(const char *text)
{
    int width = 0;
    for (; *text; text++)
        width += starts_character(*text);
    return width;
}

static void break_line(struct lines *out)
{
    while (out->text.data[out->text.size - 1] == ' ')
        out->text.size--;
    out->column = (out->indent < DEEPEST_INDENT ? out->indent : DEEPEST_INDENT) + HANGING_INDENT;
    text_printf(&out->text, "\n%*s", out->column, "");
    out->begun = false;
}

/* A word that fits no line is cut where the line ends. */
static void add_word(struct lines *out, const char *word, size_t size)
{
    int width = 0;
    for (size_t i = 0; i < size; i++)
        width += starts_character(word[i]);
    if (out->begun && out->column + width > WIDEST_LINE && width <= WIDEST_LINE - DEEPEST_INDENT - HANGING_INDENT)
        break_line(out);
    for (size_t i = 0; i < size; i++) {
        if (starts_character(word[i]) && out->column >= WIDEST_LINE)
            break_line(out);
        bool is_command = !out->begun && word[i] == ':';
        text_add(&out->text, is_command ? "\\x3a" : word + i, is_command ? 4 : 1);
        out->column += is_command ? 4 : starts_character(word[i]);
        out->begun = true;
    }
}

static void add_styled(struct lines *out, enum style style, const char *format, va_list arguments)
{
    static const int codes[] = {
        [STYLE_BOLD] = 1, [STYLE_DIM] = 2, [STYLE_YES] = 32, [STYLE_NO] = 31, [STYLE_UNKNOWN] = 33};
    struct text text = {.ctx = out->text.ctx};
    text_vprintf(&text, format, arguments);
    bool styled = out->styled && style != STYLE_PLAIN;
    if (styled)
        text_printf(&out->text, "\033[%dm", codes[style]);
    for (const char *at = visible(text.ctx, text_end(&text)); *at;) {
        for (; *at == ' '; at++) {
            if (out->column < WIDEST_LINE)
                text_char(&out->text, ' ');
            out->indent += !out->begun && out->indent == out->column;
            out->column += out->column < WIDEST_LINE;
        }
        add_word(out, at, strcspn(at, " "));
        at += strcspn(at, " ");
    }
    if (styled)
        text_put(&out->text, "\033[0m");
}

void say(struct lines *out, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_styled(out, style, format, arguments);
    va_end(arguments);
}

void say_line(struct lines *out, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_styled(out, style, format, arguments);
    va_end(arguments);
    text_char(&out->text, '\n');
    *out = (struct lines){out->text, out->styled};
}

void say_rest(struct lines *out, size_t count, size_t shown)
{
    if (count > shown)
        say_line(out, STYLE_DIM, "  and %zu more, which --json lists", count - shown);
}

const char *verdict_word(enum truth verdict)
{
    return verdict == YES ? "yes" : verdict == NO ? "no" : "cannot tell";
}

enum style style_of(enum truth verdict)
{
    return verdict == YES ? STYLE_YES : verdict == NO ? STYLE_NO : STYLE_UNKNOWN;
}

static const char *grouped(struct context *ctx, int64_t number)
{
    return number < 1000 ? formatted(ctx, "%" PRId64, number)
                         : formatted(ctx, "%s,%03" PRId64, grouped(ctx, number / 1000), number % 1000);
}

const char *counted(struct context *ctx, int64_t number, const char *noun)
{
    return formatted(ctx, "%s %s%s", grouped(ctx, number), noun, number == 1 ? "" : "s");
}

const char *bytes_text(struct context *ctx, int64_t count)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB"};
    if (count < 1024)
        return counted(ctx, count, "byte");
    double size = (double)count / 1024;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT(units); unit++)
        size /= 1024;
    return formatted(ctx, "%s (%.1f %s)", counted(ctx, count, "byte"), size, units[unit]);
}
