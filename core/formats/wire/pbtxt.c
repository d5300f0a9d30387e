/* formats/wire/pbtxt.c: accepts and refuses what protobuf's C++ parser does, extensions and Any aside. */
#include "formats/wire/pbtxt.h"

#include "base/json.h"
#include "base/suggest.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>

#define WORD_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct parser {
    struct context *ctx;
    const char *at; /* in a copy that ends in a NUL */
    size_t *line;
};

/* ---- Tokens ---- */

static void skip_blanks(struct parser *parser)
{
    while (*parser->at && strchr(" \t\r\n\v\f#", *parser->at)) {
        *parser->line += *parser->at == '\n' && parser->at[1];
        parser->at += *parser->at == '#' ? strcspn(parser->at, "\n") : 1;
    }
}

static bool accept(struct parser *parser, char byte)
{
    skip_blanks(parser);
    if (*parser->at != byte)
        return false;
    parser->at++;
    return true;
}

static _Noreturn void expected(struct parser *parser, const char *what)
{
    const char *at = parser->at;
    if (!*at)
        fail(parser->ctx, "expected %s, but the file ends", what);
    size_t size = strcspn(at, " \t\r\n,]");
    if (!strncmp(at, "${", 2) || !strncmp(at, "{{", 2)) {
        size = strcspn(at, "}\r\n");
        size += strspn(at + size, "}");
        fail(parser->ctx, "the template's placeholder %.*s is not filled in", size < 80 ? (int)size : 80, at);
    }
    fail(parser->ctx, "expected %s, found `%.*s`", what, !size ? 1 : size < 40 ? (int)size : 40, at);
}

/* A name or a number: empty if neither comes next. It is not taken yet. */
static const char *peek_word(struct parser *parser, const char *more_bytes)
{
    skip_blanks(parser);
    size_t size = 0;
    while (parser->at[size] && (strchr(WORD_BYTES, parser->at[size]) || strchr(more_bytes, parser->at[size])))
        size++;
    return scratch_string(parser->ctx, parser->at, size);
}

/* ---- Scalars ---- */

/* Reads up to `most` digits, and at least one. */
static long escaped_number(struct parser *parser, size_t most, int base)
{
    char digits[9] = "";
    size_t size = strspn(strncpy(digits, parser->at, most), base == 8 ? "01234567" : "0123456789abcdefABCDEF");
    digits[size] = '\0';
    if (!size)
        expected(parser, "an escape after the backslash");
    parser->at += size;
    return strtol(digits, NULL, base);
}

static void add_escape(struct parser *parser, struct text *out)
{
    static const char letters[] = "abfnrtv\\?'\"", meanings[] = "\a\b\f\n\r\t\v\\?'\"";
    char letter = *parser->at;
    const char *simple = letter ? strchr(letters, letter) : NULL;
    parser->at += simple || letter == 'x' || letter == 'u' || letter == 'U';
    if (simple)
        text_char(out, meanings[simple - letters]);
    else if (letter == 'u' || letter == 'U')
        text_code_point(out, (uint32_t)escaped_number(parser, letter == 'u' ? 4 : 8, 16));
    else
        text_char(out, (char)(letter == 'x' ? escaped_number(parser, 2, 16) : escaped_number(parser, 3, 8)));
}

/* Strings side by side are one. */
static const char *parse_string(struct parser *parser)
{
    struct text out = {.ctx = parser->ctx};
    if (!accept(parser, '"') && !accept(parser, '\''))
        expected(parser, "a string in quotes");
    do {
        for (char quote = parser->at[-1], byte; (byte = *parser->at) != quote;) {
            if (!byte || byte == '\n')
                fail(parser->ctx, "a string is not closed on its line");
            parser->at++;
            if (byte == '\\')
                add_escape(parser, &out);
            else
                text_char(&out, byte);
        }
        parser->at++;
    } while (accept(parser, '"') || accept(parser, '\''));
    return text_end(&out);
}

/* One past INT64_MAX, which only a uint64 may be, reads as that. */
static int64_t parse_integer(struct parser *parser, enum pbtxt_kind kind)
{
    static const struct {
        uint64_t below_zero, above_zero;
    } bounds[] = {
        [PBTXT_INT32] = {-(int64_t)INT32_MIN, INT32_MAX},
        [PBTXT_UINT32] = {0, UINT32_MAX},
        [PBTXT_INT64] = {INT64_MAX, INT64_MAX},
        [PBTXT_UINT64] = {0, UINT64_MAX},
    };
    bool negative = accept(parser, '-');
    const char *word = peek_word(parser, ".");
    char *end;
    errno = 0;
    uint64_t number = strtoull(word, &end, 0);
    if (!*word || *end)
        expected(parser, "a whole number");
    if (errno || number > (negative ? bounds[kind].below_zero : bounds[kind].above_zero))
        fail(parser->ctx, "the number %s%.40s is out of range for its field", negative ? "-" : "", word);
    parser->at += strlen(word);
    return negative ? -(int64_t)number : number > INT64_MAX ? INT64_MAX : (int64_t)number;
}

static const char *parse_real(struct parser *parser)
{
    const char *word = peek_word(parser, ".+-");
    char *end;
    (void)strtod(word, &end);
    if (end == word || (*end && strcasecmp(end, "f") != 0))
        expected(parser, "a number");
    parser->at += strlen(word);
    return word;
}

static bool parse_bool(struct parser *parser)
{
    static const char *const words[] = {"false", "true", "False", "True", "f", "t", "0", "1"};
    const char *word = peek_word(parser, "");
    for (size_t i = 0; i < COUNT(words); i++) {
        if (!strcmp(word, words[i])) {
            parser->at += strlen(word);
            return i % 2;
        }
    }
    expected(parser, "true or false");
}

static int64_t parse_enum(struct parser *parser, const struct pbtxt_field *field)
{
    const char *word = peek_word(parser, "");
    if (!*word)
        expected(parser,
                 formatted(parser->ctx, "a name without quotes, such as %s", field->choices[!!field->choices[1]]));
    struct suggestion nearest = suggest_start(word, strlen(word));
    char *end;
    int64_t number = strtoll(word, &end, 0);
    parser->at += strlen(word);
    for (int64_t i = 0; field->choices[i]; i++) {
        if (*end ? !strcmp(word, field->choices[i]) : number == i)
            return i;
        suggest_offer(&nearest, field->choices[i]);
    }
    struct text all = {.ctx = parser->ctx};
    for (size_t i = 0; field->choices[i]; i++)
        text_printf(&all, "%s%s", i ? ", " : "; expected one of ", field->choices[i]);
    fail(parser->ctx, "%s cannot be %.80s%s", field->name, word,
         nearest.best ? suggest_phrase(parser->ctx, &nearest) : text_end(&all));
}

/* ---- Messages ---- */

static void parse_members(struct parser *parser, struct pbtxt_value *message, char closing);

static const struct pbtxt_value *parse_value(struct parser *parser, const struct pbtxt_field *field)
{
    struct pbtxt_value *value = NEW(parser->ctx, struct pbtxt_value, 1);
    skip_blanks(parser);
    *value = (struct pbtxt_value){.field = field, .line = *parser->line};
    switch (field->kind) {
    case PBTXT_MESSAGE:
        if (!strncmp(parser->at, "{{", 2) || (!accept(parser, '{') && !accept(parser, '<')))
            expected(parser, formatted(parser->ctx, "`{` to open %s", field->name));
        parse_members(parser, value, parser->at[-1] == '{' ? '}' : '>');
        break;
    case PBTXT_STRING:
        value->string = parse_string(parser);
        break;
    case PBTXT_BOOL:
        value->number = parse_bool(parser);
        break;
    case PBTXT_ENUM:
        value->number = parse_enum(parser, field);
        value->string = field->choices[value->number];
        break;
    case PBTXT_REAL:
        value->string = parse_real(parser);
        break;
    default:
        value->number = parse_integer(parser, field->kind);
    }
    return value;
}

static const struct pbtxt_field *parse_name(struct parser *parser, const struct pbtxt_value *message, char closing)
{
    const char *word = peek_word(parser, "");
    if (!*word && !closing)
        expected(parser, "a field's name");
    if (!*word)
        expected(parser, formatted(parser->ctx, "a field's name, or `%c` to close the %s of line %zu", closing,
                                   message->field->name, message->line));
    parser->at += strlen(word);
    for (const struct pbtxt_field *field = message->field->fields; field->name; field++)
        if (!strcmp(word, field->name))
            return field;
    struct suggestion nearest = suggest_start(word, strlen(word));
    for (const struct pbtxt_field *field = message->field->fields; field->name; field++)
        suggest_offer(&nearest, field->name);
    fail(parser->ctx, "%s has no field \"%.80s\"%s", message->field->name, word, suggest_phrase(parser->ctx, &nearest));
}

/* A scalar that was given its default counts as not given, and is dropped for the new value. */
static void make_room(struct parser *parser, pbtxt_values *given, const struct pbtxt_field *field)
{
    for (size_t i = 0; i < given->count; i++) {
        const struct pbtxt_value *earlier = given->items[i];
        spend(parser->ctx, 1);
        if (earlier->field != field && earlier->field->count == PBTXT_ONEOF && field->count == PBTXT_ONEOF)
            fail(parser->ctx, "%s cannot be given beside %s, on line %zu", field->name, earlier->field->name,
                 earlier->line);
        if (earlier->field != field)
            continue;
        if (field->kind == PBTXT_MESSAGE || earlier->number || (field->kind == PBTXT_STRING && *earlier->string))
            fail(parser->ctx, "%s is given twice, first on line %zu", field->name, earlier->line);
        memmove(&given->items[i], &given->items[i + 1], (--given->count - i) * sizeof *given->items);
    }
}

/* member: NAME ":"? (value | "[" (value ("," value)*)? "]") ("," | ";")? */
static void parse_member(struct parser *parser, struct pbtxt_value *message, const struct pbtxt_field *field)
{
    if (field->count != PBTXT_REPEATED)
        make_room(parser, &message->members, field);
    if (!accept(parser, ':') && field->kind != PBTXT_MESSAGE)
        expected(parser, formatted(parser->ctx, "`:` after %s", field->name));
    if (field->count != PBTXT_REPEATED || !accept(parser, '[')) {
        PUSH(parser->ctx, &message->members, parse_value(parser, field));
    } else if (!accept(parser, ']')) {
        do
            PUSH(parser->ctx, &message->members, parse_value(parser, field));
        while (accept(parser, ','));
        if (!accept(parser, ']'))
            expected(parser, formatted(parser->ctx, "`,` or `]` in the list of %s", field->name));
    }
    if (!accept(parser, ','))
        accept(parser, ';');
}

/* The schema has no cycles, so it bounds the depth. */
static void parse_members(struct parser *parser, struct pbtxt_value *message, char closing)
{
    while (!accept(parser, closing))
        parse_member(parser, message, parse_name(parser, message, closing));
}

const struct pbtxt_value *pbtxt_parse(struct context *ctx, const char *bytes, size_t size,
                                      const struct pbtxt_field *schema, size_t *line)
{
    *line = 1;
    if (has_bom(bytes, size))
        fail(ctx, "the file starts with a byte order mark, which protobuf refuses; save it as UTF-8 without one");
    struct parser parser = {ctx, scratch_string(ctx, bytes, size), line};
    if (strlen(parser.at) != size)
        fail(ctx, "the file is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    earn(ctx, size);
    struct pbtxt_field *root = NEW(ctx, struct pbtxt_field, 1);
    *root = (struct pbtxt_field){"the file", PBTXT_MESSAGE, .fields = schema};
    struct pbtxt_value *message = NEW(ctx, struct pbtxt_value, 1);
    *message = (struct pbtxt_value){.field = root, .line = 1};
    parse_members(&parser, message, '\0');
    return message;
}

/* ---- Reading ---- */

const struct pbtxt_value *pbtxt_member(const struct pbtxt_value *message, const char *name)
{
    for (size_t i = 0; message && i < message->members.count; i++)
        if (!strcmp(message->members.items[i]->field->name, name))
            return message->members.items[i];
    return NULL;
}

pbtxt_values pbtxt_members(struct context *ctx, const struct pbtxt_value *message, const char *name)
{
    pbtxt_values found = {0};
    for (size_t i = 0; message && i < message->members.count; i++)
        if (!strcmp(message->members.items[i]->field->name, name))
            PUSH(ctx, &found, message->members.items[i]);
    return found;
}

int64_t pbtxt_number(const struct pbtxt_value *message, const char *name)
{
    const struct pbtxt_value *value = pbtxt_member(message, name);
    return value ? value->number : 0;
}

const char *pbtxt_string(const struct pbtxt_value *message, const char *name)
{
    const struct pbtxt_value *value = pbtxt_member(message, name);
    return value ? value->string : "";
}

size_t pbtxt_line(const struct pbtxt_value *message, const char *name)
{
    const struct pbtxt_value *value = pbtxt_member(message, name);
    return value ? value->line : message ? message->line : 0;
}
