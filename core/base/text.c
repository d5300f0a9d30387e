/* base/text.c: appending numbers, formats and quoted strings. */
#include "base/text.h"

#include <stdio.h>

void text_reserve(struct text *text, size_t more)
{
    if (text->data && more < text->capacity - text->size)
        return;
    if (more > MAX_MEMORY)
        fail_limit(text->ctx, LIMIT_MEMORY);
    size_t capacity = text->size + more + 1;
    capacity = capacity < 2 * text->capacity ? 2 * text->capacity : capacity < 64 ? 64 : capacity;
    /* A short request can ask for a long answer. A problem, which is written when no work is left, is never long. */
    if (capacity > 65536)
        spend(text->ctx, (int64_t)(capacity / 64));
    if (!text->data || !arena_extend(&text->ctx->scratch, text->data, text->capacity, capacity)) {
        char *moved = scratch(text->ctx, capacity);
        text->data = text->data ? memcpy(moved, text->data, text->size) : moved;
    }
    text->capacity = capacity;
}

void text_int(struct text *text, int64_t number)
{
    char digits[20];
    size_t at = sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        digits[--at] = (char)('0' + rest % 10);
    } while (rest /= 10);
    if (number < 0)
        digits[--at] = '-';
    text_add(text, digits + at, sizeof digits - at);
}

void text_code_point(struct text *text, uint32_t point)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    text_char(text, (char)(leads[following] | point >> 6 * following));
    while (following--)
        text_char(text, (char)(0x80 | (point >> 6 * following & 0x3f)));
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char guess[256];
    int length = vsnprintf(guess, sizeof guess, format, again);
    va_end(again);
    if (length < 0)
        fail_limit(text->ctx, LIMIT_MEMORY);
    if ((size_t)length < sizeof guess) {
        text_add(text, guess, (size_t)length);
        return;
    }
    text_reserve(text, (size_t)length);
    text->size += (size_t)vsnprintf(text->data + text->size, (size_t)length + 1, format, arguments);
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

size_t utf8_length(const char *bytes, size_t size)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    unsigned char first = (unsigned char)bytes[0];
    if (first < 0x80)
        return 1;
    size_t length = first >= 0xf8 ? 0 : first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc0 ? 2 : 0;
    if (!length || length > size)
        return 0;
    uint32_t point = first & (0xffU >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if (((unsigned char)bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | ((unsigned char)bytes[i] & 0x3f);
    }
    bool surrogate = point >= 0xd800 && point < 0xe000;
    return point < least[length] || point > 0x10ffff || surrogate ? 0 : length;
}

static void escape(struct text *text, uint32_t point)
{
    static const char letters[] = {['"'] = '"', ['\\'] = '\\', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't'};
    if (point < sizeof letters && letters[point])
        text_add(text, (const char[]){'\\', letters[point]}, 2);
    else
        text_printf(text, "\\u%04x", point);
}

/* ---- Most strings need no care, which is found eight bytes at a time. A test sets the top bit of each odd byte. ----
 */

static const uint64_t ones = 0x0101010101010101;

/* A NUL borrows, and so counts too. */
static inline uint64_t not_ascii(uint64_t word)
{
    return word | (word - ones);
}

/* Anything but printable ASCII that needs no escape. '"' and '#' differ only in their lowest bit. */
static inline uint64_t not_plain(uint64_t word)
{
    uint64_t outside = word | (word + ones) | (word - ones * ' ');
    return outside | (((word | ones) ^ ones * '#') - ones) | ((word ^ ones * '\\') - ones);
}

static inline uint64_t word_at(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline bool has_none(const char *bytes, size_t size, uint64_t (*test)(uint64_t))
{
    uint64_t odd = 0, few = ones * 'a';
    for (size_t at = 0; at + 8 < size; at += 8)
        odd |= test(word_at(bytes + at));
    for (size_t at = 0; size < 8 && at < size; at++)
        few = few << 8 | (unsigned char)bytes[at];
    return !((odd | test(size < 8 ? few : word_at(bytes + size - 8))) & ones * 0x80);
}

bool is_ascii_text(const char *bytes, size_t size)
{
    return has_none(bytes, size, not_ascii);
}

size_t utf8_span(const char *bytes, size_t size)
{
    size_t at = is_ascii_text(bytes, size) ? size : 0;
    for (size_t length = 1; at < size && length; at += length)
        length = bytes[at] ? utf8_length(bytes + at, size - at) : 0;
    return at;
}

/* The code point of a well-formed character that reorders or breaks the text around it; or 0 for any other. */
static uint32_t disruptive_point(const char *bytes, size_t length)
{
    static const uint32_t ranges[][2] = {
        {0x80, 0x9f}, {0x61c, 0x61c}, {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069}};
    uint32_t point = (unsigned char)bytes[0] & (0xffU >> (length + 1));
    for (size_t i = 1; i < length; i++)
        point = point << 6 | ((unsigned char)bytes[i] & 0x3f);
    for (size_t i = 0; length > 1 && i < COUNT(ranges); i++)
        if (point >= ranges[i][0] && point <= ranges[i][1])
            return point;
    return 0;
}

/* A build's runner takes "##[" anywhere in a line of its log for the start of a command. */
static bool starts_command(const char *bytes, size_t size)
{
    return size >= 3 && !memcmp(bytes, "##[", 3);
}

void text_visible(struct text *text, const char *string)
{
    for (size_t left = strlen(string), length; left; string += length, left -= length) {
        length = utf8_length(string, left);
        unsigned char first = (unsigned char)*string;
        if (length > 1 && disruptive_point(string, length)) {
            text_printf(text, "\\u%04x", disruptive_point(string, length));
        } else if (length && first >= ' ' && first != 0x7f && !starts_command(string, left)) {
            text_add(text, string, length);
        } else {
            text_printf(text, "\\x%02x", first);
            length = 1;
        }
    }
}

void text_quoted(struct text *text, const char *bytes, size_t size)
{
    text_char(text, '"');
    size_t written = 0;
    for (size_t at = has_none(bytes, size, not_plain) ? size : 0; at < size;) {
        if (size - at >= 8 && has_none(bytes + at, 8, not_plain)) {
            at += 8;
            continue;
        }
        unsigned char byte = (unsigned char)bytes[at];
        size_t length = utf8_length(bytes + at, size - at);
        uint32_t point = length > 1 ? disruptive_point(bytes + at, length) : 0;
        if (length && !point && byte >= ' ' && byte != '"' && byte != '\\' && byte != 0x7f &&
            !starts_command(bytes + at, size - at)) {
            at += length;
            continue;
        }
        text_add(text, bytes + written, at - written);
        escape(text, point ? point : length ? byte : 0xfffd);
        written = at += point ? length : 1;
    }
    if (written < size)
        text_add(text, bytes + written, size - written);
    text_char(text, '"');
}

char *text_end(struct text *text)
{
    text_reserve(text, 0);
    text->data[text->size] = '\0';
    return text->data;
}

char *formatted(struct context *ctx, const char *format, ...)
{
    struct text text = {.ctx = ctx};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    return text_end(&text);
}
