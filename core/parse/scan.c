/* parse/scan.c: tokens, and faults that know their column. */
#include "parse/scan.h"

#include "base/identifier.h"

#include <stdlib.h>

const bool word_bytes[256] = {
    ['0' ... '9'] = true, ['A' ... 'Z'] = true, ['_'] = true, ['a' ... 'z'] = true, [0x80 ... 0xff] = true,
};

/* Columns count characters, as an editor does. */
static size_t column_of(const struct scanner *in, const char *at)
{
    size_t column = 1;
    for (const char *byte = in->start; byte < at; byte++)
        column += (*byte & 0xc0) != 0x80;
    return column;
}

/* What is printed must be UTF-8, so nothing else could be printed back. */
static void check_encoding(struct scanner *in)
{
    for (const char *at = in->start; at < in->end;) {
        uint64_t eight = UINT64_MAX;
        if (in->end - at >= (ptrdiff_t)sizeof eight)
            memcpy(&eight, at, sizeof eight);
        size_t size = !(eight & 0x8080808080808080) ? sizeof eight
                      : *at & 0x80                  ? utf8_length(at, (size_t)(in->end - at))
                                                    : 1;
        if (!size)
            scan_fail(in, at, "the text is not UTF-8");
        in->past_ascii |= *at & 0x80;
        at += size;
    }
}

struct reading {
    struct scanner in;
    void (*read)(struct scanner *, void *);
    void *result;
};

static void read_all(__attribute__((unused)) struct context *ctx, void *argument)
{
    struct reading *reading = argument;
    struct scanner *in = &reading->in;
    check_encoding(in);
    scan_to(in, in->start);
    reading->read(in, reading->result);
    if (in->at != in->end)
        scan_mismatch(in, "the end of the text");
}

void scan_text(struct scanner options, const char *text, size_t size, void (*read)(struct scanner *, void *),
               void *result)
{
    struct context *ctx = options.ctx;
    struct reading reading = {options, read, result};
    const char *copy = scratch_string(ctx, text, size);
    const char *past_bom = after_prefix(copy, "\xef\xbb\xbf");
    reading.in.start = reading.in.blamed = past_bom ? past_bom : copy;
    reading.in.end = copy + size;
    if (attempt(ctx, read_all, &reading))
        return;
    if (ctx->fault.kind == FAULT_INVALID && !ctx->fault.column)
        ctx->fault.column = column_of(&reading.in, reading.in.blamed);
    fail_again(ctx);
}

void scan_fail(struct scanner *in, const char *at, const char *format, ...)
{
    struct text detail = {.ctx = in->ctx};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&detail, format, arguments);
    va_end(arguments);
    fail_at_column(in->ctx, column_of(in, at), "%s", text_end(&detail));
}

static const char *word_end(const char *at)
{
    while (word_bytes[(unsigned char)*at])
        at++;
    return at;
}

static void refuse_foreign_symbols(struct scanner *in, const char *end)
{
    const char *symbol = find_foreign_symbol(in->at, (size_t)(end - in->at));
    if (!symbol)
        return;
    size_t size = utf8_length(symbol, (size_t)(end - symbol));
    unsigned code = (unsigned char)*symbol & 0x7fU >> size;
    for (size_t i = 1; i < size; i++)
        code = code << 6 | (symbol[i] & 0x3f);
    scan_fail(in, symbol, "\"%.*s\" (U+%04X) is not the ASCII character that it may look like; retype it", (int)size,
              symbol, code);
}

void scan_mismatch(struct scanner *in, const char *wanted)
{
    refuse_foreign_symbols(in, word_end(in->at));
    if (in->at == in->end)
        scan_fail(in, in->at, "expected %s, found the end of the text", wanted);
    size_t size = (size_t)(word_end(in->at) - in->at);
    struct text found = {.ctx = in->ctx};
    text_quoted(&found, in->at, size == 0 ? 1 : size < 80 ? size : 80);
    scan_fail(in, in->at, "expected %s, found %s", wanted, text_end(&found));
}

void scan_skip_space(struct scanner *in)
{
    bool python = in->setting == SETTING_PYTHON;
    for (;;) {
        const char *at = in->at;
        if (*at == ' ' || (*at >= '\t' && *at <= '\r') || (python && *at == '\\' && (at[1] == '\n' || at[1] == '\r')))
            in->at++;
        else if (python && *at == '#')
            in->at += strcspn(at, "\r\n");
        else
            return;
    }
}

static inline struct word take_word(struct scanner *in, const char *end)
{
    struct word word = {in->at, (size_t)(end - in->at)};
    if (word.size > MAX_NAME)
        fail_limit(in->ctx, LIMIT_NAME);
    if (in->past_ascii)
        refuse_foreign_symbols(in, end);
    scan_to(in, end);
    return word;
}

struct word scan_word(struct scanner *in, const char *wanted)
{
    if (!starts_word(*in->at))
        scan_mismatch(in, wanted);
    return take_word(in, word_end(in->at));
}

struct word scan_path(struct scanner *in, const char *wanted)
{
    if (!starts_word(*in->at))
        scan_mismatch(in, wanted);
    for (const char *end = word_end(in->at);; end = word_end(end)) {
        size_t joint = *end == '.' ? 1 : end[0] == ':' && end[1] == ':' ? 2 : 0;
        if (!joint || !word_bytes[(unsigned char)end[joint]])
            return take_word(in, end);
        end += joint;
    }
}

int64_t scan_integer(struct scanner *in)
{
    bool negative = *in->at == '-';
    const char *at = in->at + negative;
    if (!is_digit(*at))
        scan_mismatch(in, "an integer");
    int64_t value = 0;
    for (; is_digit(*at); at++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, negative ? '0' - *at : *at - '0', &value))
            scan_fail(in, in->at, "this integer does not fit in 64 bits");
    scan_to(in, at);
    return value;
}

/* ---- Strings ---- */

/* Reads from `least` to `most` digits of an escape. */
static uint32_t read_digits(struct scanner *in, int base, size_t least, size_t most)
{
    char digits[9] = {0};
    for (size_t i = 0; i < most && *in->at && strchr(base == 8 ? "01234567" : "0123456789abcdefABCDEF", *in->at); i++)
        digits[i] = *in->at++;
    if (strlen(digits) < least)
        scan_mismatch(in, "a hexadecimal digit");
    return (uint32_t)strtoul(digits, NULL, base);
}

/* The character that a numeric escape stands for. JSON writes one past U+FFFF as two. */
static uint32_t read_code_point(struct scanner *in)
{
    if (is_digit(*in->at))
        return read_digits(in, 8, 1, 3);
    char form = *in->at++;
    size_t digits = form == 'x' ? 2 : form == 'u' ? 4 : 8;
    uint32_t code = read_digits(in, 16, digits, digits);
    if (code >> 10 != 0xd800 >> 10 || !after_prefix(in->at, "\\u"))
        return code;
    in->at += 2;
    uint32_t low = read_digits(in, 16, 4, 4);
    return low >> 10 == 0xdc00 >> 10 ? 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)) : code;
}

static void read_escape(struct scanner *in, struct text *out)
{
    static const char letters[] = "abfnrtv\\'\"/", meanings[] = "\a\b\f\n\r\t\v\\'\"/";
    const char *start = in->at++;
    const char *letter = *in->at ? strchr(letters, *in->at) : NULL;
    if (letter) {
        text_char(out, meanings[letter - letters]);
        in->at++;
    } else if (*in->at && strchr("01234567xuU", *in->at)) {
        uint32_t code = read_code_point(in);
        if (code == 0 || code > 0x10ffff || code >> 11 == 0xd800 >> 11)
            scan_fail(in, start, "this escape stands for no character that a string may hold");
        text_code_point(out, code);
    } else {
        text_char(out, '\\'); /* as Python keeps it */
    }
}

char *scan_string(struct scanner *in)
{
    const char *start = in->at;
    if (!is_quote(*start))
        scan_mismatch(in, "a string in quotes");
    struct text out = {.ctx = in->ctx};
    for (in->at++; *in->at != *start;) {
        if (!*in->at)
            scan_fail(in, start, "this string has no closing quote");
        if (*in->at == '\\')
            read_escape(in, &out);
        else
            text_char(&out, *in->at++);
    }
    scan_to(in, in->at + 1);
    return text_end(&out);
}
