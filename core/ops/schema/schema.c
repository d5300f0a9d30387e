/* ops/schema/schema.c: reading a row's words. Rows are ours, so a malformed one is an assertion, not a fault. */
#include "ops/schema/schema.h"

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

_Static_assert(DTYPE_COUNT + 2 <= 64, "a dtype_set has a bit for each dtype and two more");

#define OF(name) DTYPE_BIT(DTYPE_##name)
#define FLOATS (OF(FLOAT16) | OF(FLOAT32) | OF(FLOAT64))
#define SIGNED (OF(INT8) | OF(INT16) | OF(INT32) | OF(INT64))
#define UNSIGNED (OF(UINT8) | OF(UINT16) | OF(UINT32) | OF(UINT64))
#define COMPLEX (OF(COMPLEX64) | OF(COMPLEX128))

static const struct {
    const char *name;
    dtype_set dtypes;
} named_sets[] = {
    {"floats", FLOATS},
    {"signed", SIGNED},
    {"unsigned", UNSIGNED},
    {"integers", SIGNED | UNSIGNED},
    {"numbers", FLOATS | SIGNED | UNSIGNED},
    {"complex", COMPLEX},
    {"plain", FLOATS | SIGNED | UNSIGNED | COMPLEX | OF(BOOL) | OF(STRING)},
    {"index", OF(INT32) | OF(INT64)},
    {"wide", OF(INT32) | OF(INT64) | OF(UINT32) | OF(UINT64)},
    {"shorts", OF(INT16) | OF(UINT16)},
    {"bytes", OF(INT8) | OF(UINT8)},
    {"nibbles", OF(INT4) | OF(UINT4)},
    {"crumbs", OF(INT2) | OF(UINT2)},
    {"float8", OF(FLOAT8_E4M3FN) | OF(FLOAT8_E4M3FNUZ) | OF(FLOAT8_E5M2) | OF(FLOAT8_E5M2FNUZ)},
    {"sequences", ALLOWS_SEQUENCES},
    {"optionals", ALLOWS_OPTIONALS},
};

const char *const attribute_type_names[ATTRIBUTE_TYPE_COUNT] = {
    "int", "float", "string", "ints", "floats", "strings", "graphs", "tensor", "graph", "type",
};

static int number_at(const char *text, const char **end)
{
    char *rest = NULL;
    long number = strtol(text, &rest, 10);
    *end = rest;
    return (int)number;
}

/* Reads `3`, `3..`, `..5` or `3..5` over the bounds that are given. Returns whether there were dots. */
static bool read_bounds(const char *text, int *low, int *high)
{
    if (isdigit(*text))
        *low = number_at(text, &text);
    if (*text != '.')
        return false;
    if (isdigit(text[2]))
        *high = number_at(text + 2, &text);
    return true;
}

struct row_word row_word_at(const char *text)
{
    struct row_word word = {text, strcspn(text, " @"), 1, INT_MAX};
    if (text[word.size] == '@')
        read_bounds(text + word.size + 1, &word.first_opset, &word.last_opset);
    return word;
}

/* Takes the column's next word that counts at this opset. */
static bool next_word(const char **column, int opset, struct row_word *word)
{
    while (*(*column += strspn(*column, " "))) {
        *word = row_word_at(*column);
        *column += strcspn(*column, " ");
        if (word->first_opset <= opset && opset <= word->last_opset)
            return true;
    }
    return false;
}

static bool spells(const char *text, size_t size, const char *name)
{
    return !strncmp(text, name, size) && !name[size];
}

/* Takes "name:" off the front of the word. */
static const char *take_name(struct context *ctx, struct row_word *word)
{
    size_t size = strcspn(word->text, ":");
    assert(size < word->size);
    const char *name = intern_name(ctx, word->text, size);
    word->text += size + 1;
    word->size -= size + 1;
    return name;
}

/* Takes the mark off the end of the word, if it is there. */
static bool take_mark(struct row_word *word, char mark)
{
    bool found = word->text[word->size - 1] == mark;
    word->size -= found;
    return found;
}

static dtype_set named_set(const char *text, size_t size)
{
    for (size_t i = 0; i < COUNT(named_sets); i++)
        if (spells(text, size, named_sets[i].name))
            return named_sets[i].dtypes;
    enum dtype dtype = DTYPE_BOOL;
    while (!spells(text, size, dtype_name(dtype))) {
        dtype++;
        assert(dtype < DTYPE_COUNT);
    }
    return DTYPE_BIT(dtype);
}

/* What the rows' capital letters stand for. */
struct letters {
    dtype_set dtypes['Z' - 'A' + 1];
    int first_input['Z' - 'A' + 1]; /* counted from 1 */
};

static struct letters read_letters(const char *column, int opset)
{
    struct letters letters = {0};
    int letter = 0;
    for (struct row_word word; next_word(&column, opset, &word);) {
        if (take_mark(&word, ':'))
            letter = word.text[0] - 'A';
        else
            letters.dtypes[letter] |= named_set(word.text, word.size);
    }
    return letters;
}

static void read_rank(const char *text, struct formal *formal)
{
    formal->single = starts_with(text, "one");
    if (formal->single)
        formal->most_rank = 1;
    else if (!read_bounds(text, &formal->least_rank, &formal->most_rank))
        formal->most_rank = formal->least_rank;
}

/* Takes `^` and its axes off the end of the word, if they are there. */
static void take_filled(struct row_word *word, struct formal *formal)
{
    if (!memchr(word->text, '^', word->size))
        return;
    formal->last_filled = take_mark(word, 'z');
    while (!take_mark(word, '^'))
        formal->filled |= (axis_set)1 << (word->text[--word->size] - '0');
    if (!formal->filled && !formal->last_filled)
        formal->filled = ~(axis_set)0;
}

/* `input` is its position, or NO_INPUT for an output. */
static struct formal read_formal(struct context *ctx, struct row_word word, struct letters *letters, int input)
{
    struct formal formal = {.name = take_name(ctx, &word), .like = NO_INPUT, .most_rank = MAX_RANK};
    bool any_number = take_mark(&word, '*');
    formal.repeats = any_number || take_mark(&word, '+');
    formal.has_gaps = any_number && take_mark(&word, '?');
    formal.optional = any_number || take_mark(&word, '?');
    take_filled(&word, &formal);
    if (take_mark(&word, ')')) {
        word.size = strcspn(word.text, "(");
        read_rank(word.text + word.size + 1, &formal);
    }
    formal.sequence = take_mark(&word, ']');
    formal.map = take_mark(&word, '}');
    bool wrapped = formal.sequence || formal.map;
    if (!wrapped && !isupper(word.text[0])) {
        formal.dtypes = named_set(word.text, word.size);
        return formal;
    }
    int letter = word.text[wrapped] - 'A';
    formal.dtypes = letters->dtypes[letter] | (formal.sequence ? ALLOWS_SEQUENCES : 0);
    assert(letters->dtypes[letter]);
    if (letter && !letters->first_input[letter])
        letters->first_input[letter] = input + 1;
    formal.like = letters->first_input[letter] - 1;
    return formal;
}

static void read_operands(struct context *ctx, struct schema *schema)
{
    struct letters letters = read_letters(schema->row->types, schema->opset);
    struct formals *side = &schema->inputs;
    const char *column = schema->row->operands;
    for (struct row_word word; next_word(&column, schema->opset, &word);) {
        if (spells(word.text, word.size, "->")) {
            side = &schema->outputs;
            continue;
        }
        assert(side->count < MAX_FORMALS);
        struct formal formal = read_formal(ctx, word, &letters, side == &schema->inputs ? side->count : NO_INPUT);
        side->items[side->count++] = formal;
        if (!formal.optional)
            side->least = (size_t)side->count;
    }
}

static struct formal_attribute read_attribute(struct context *ctx, struct row_word word)
{
    struct formal_attribute attribute = {.name = take_name(ctx, &word), .type = ATTRIBUTE_STRING};
    attribute.required = take_mark(&word, '!');
    if (memchr(word.text, '|', word.size)) {
        attribute.choices = intern_name(ctx, word.text, word.size);
        return attribute;
    }
    if (spells(word.text, word.size, "flag"))
        return (struct formal_attribute){attribute.name, ATTRIBUTE_INT, .required = attribute.required,
                                         .is_flag = true};
    for (attribute.type = 0; !spells(word.text, word.size, attribute_type_names[attribute.type]); attribute.type++)
        assert(attribute.type + 1 < ATTRIBUTE_TYPE_COUNT);
    return attribute;
}

struct schema *schema_read(struct context *ctx, const struct schema_row *row, int opset)
{
    struct schema *schema = lasting(ctx, sizeof *schema);
    const char *name = intern_name(ctx, row->name, row_word_at(row->name).size);
    *schema = (struct schema){{.name = name, .apply = apply_schema, .row = schema}, row, opset};
    read_operands(ctx, schema);
    const char *column = row->attributes;
    for (struct row_word word; next_word(&column, opset, &word);) {
        assert(schema->attribute_count < MAX_ATTRIBUTES);
        if (spells(word.text, word.size, "..."))
            schema->open = true;
        else
            schema->attributes[schema->attribute_count++] = read_attribute(ctx, word);
    }
    return schema;
}
