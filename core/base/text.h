/* base/text.h: strings that grow in scratch memory. */
#ifndef SHAPED_BASE_TEXT_H
#define SHAPED_BASE_TEXT_H

#include "base/context.h"

#include <stdarg.h>

/* `struct text out = {.ctx = ctx};` is an empty one. `data` has no NUL until text_end(). */
struct text {
    struct context *ctx;
    char *data;
    size_t size, capacity;
};

/* Makes room for `more` bytes and a NUL. */
void text_reserve(struct text *text, size_t more);

static inline void text_add(struct text *text, const char *bytes, size_t size)
{
    if (!text->data || size >= text->capacity - text->size)
        text_reserve(text, size);
    if (size)
        memcpy(text->data + text->size, bytes, size);
    text->size += size;
}

static inline void text_put(struct text *text, const char *string)
{
    text_add(text, string, strlen(string));
}

static inline void text_char(struct text *text, char byte)
{
    text_add(text, &byte, 1);
}

void text_int(struct text *text, int64_t number);
void text_code_point(struct text *text, uint32_t point); /* as UTF-8 */
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_vprintf(struct text *text, const char *format, va_list arguments);

/* Writes a string literal that both JSON and Python read, in double quotes. Whatever could act on a terminal or
 * a log is escaped, and bytes that are not UTF-8 become U+FFFD. */
void text_quoted(struct text *text, const char *bytes, size_t size);

/* Writes the string for people, with escapes such as \x1b and \u202e for those same characters and bytes. */
void text_visible(struct text *text, const char *string);

/* Returns the text so far with a NUL after it. More may still be added. */
char *text_end(struct text *text) __attribute__((returns_nonnull));

/* printf into scratch. */
char *formatted(struct context *ctx, const char *format, ...) PRINTF_LIKE(2) __attribute__((returns_nonnull));

/* `names` ends with NULL. */
static inline bool is_one_of(const char *name, const char *const *names)
{
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names;
}

static inline bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static inline bool ends_with(const char *text, const char *end)
{
    size_t size = strlen(text), tail = strlen(end);
    return size >= tail && !memcmp(text + size - tail, end, tail);
}

/* The length of the well-formed UTF-8 character that starts the `size` (at least 1) bytes, or 0. */
size_t utf8_length(const char *bytes, size_t size);

/* Whether the bytes are all ASCII, and none is a NUL. */
bool is_ascii_text(const char *bytes, size_t size);

/* How many of the bytes, from the start, are well-formed UTF-8 without a NUL. */
size_t utf8_span(const char *bytes, size_t size);

/* Whether the bytes start with UTF-8's byte order mark, which is 3 long. */
static inline bool has_bom(const char *bytes, size_t size)
{
    return size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3);
}

#endif
