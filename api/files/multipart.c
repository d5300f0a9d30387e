/* api/files/multipart.c: searching a body for its boundaries through one window, and reading the headers after each. */
#include "api/files/multipart.h"

#include "base/text.h"

#include <strings.h>

#define MEDIA_TYPE "multipart/form-data"
#define BLANKS " \t"

enum { WINDOW = 256 << 10, LONGEST_HEADERS = 16 << 10, LONGEST_BOUNDARY = 200 };

/* ---- Header values: a word, then "; key=value" any number of times ---- */

static bool starts_with_word(const char *value, const char *word)
{
    value += strspn(value, BLANKS);
    return !strncasecmp(value, word, strlen(word)) && strchr(";" BLANKS, value[strlen(word)]);
}

bool is_multipart(const char *content_type)
{
    return content_type && starts_with_word(content_type, MEDIA_TYPE);
}

/* Browsers and curl write the first three, and mail libraries the others. */
static const struct {
    const char *written;
    char meant;
} escapes[] = {{"%22", '"'}, {"%0D", '\r'}, {"%0A", '\n'}, {"\\\"", '"'}, {"\\\\", '\\'}};

static char take_quoted_byte(const char **at)
{
    for (size_t i = 0; i < COUNT(escapes); i++) {
        if (starts_with(*at, escapes[i].written)) {
            *at += strlen(escapes[i].written);
            return escapes[i].meant;
        }
    }
    return *(*at)++;
}

static const char *take_value(struct context *ctx, const char **at)
{
    *at += strspn(*at, BLANKS);
    if (**at != '"') {
        size_t size = strcspn(*at, ";" BLANKS);
        *at += size;
        return scratch_string(ctx, *at - size, size);
    }
    struct text value = {.ctx = ctx};
    for (++*at; **at != '"'; text_char(&value, take_quoted_byte(at)))
        if (!**at)
            fail(ctx, "the form has a header with a quote that is never closed");
    return text_end(&value);
}

/* NULL if the header's value has no such parameter. */
static const char *parameter(struct context *ctx, const char *header, const char *key)
{
    for (const char *at = header; (at = strchr(at, ';'));) {
        at += 1 + strspn(at + 1, BLANKS);
        size_t size = strcspn(at, "=;" BLANKS);
        bool is_wanted = size == strlen(key) && !strncasecmp(at, key, size);
        at += size + strspn(at + size, BLANKS);
        if (*at != '=')
            continue;
        at++;
        const char *value = take_value(ctx, &at);
        if (!is_wanted)
            continue;
        if (utf8_span(value, strlen(value)) != strlen(value))
            fail(ctx, "the form has a %s that is not UTF-8 text: \"%.80s\"", key, value);
        return value;
    }
    return NULL;
}

/* The value in a line of headers, or NULL if the line is another header's. */
static const char *header_value(const char *line, const char *name)
{
    return !strncasecmp(line, name, strlen(name)) && line[strlen(name)] == ':' ? line + strlen(name) + 1 : NULL;
}

static struct form_part read_headers(struct context *ctx, char *lines, size_t number)
{
    struct form_part part = {0};
    char *rest;
    for (const char *line = strtok_r(lines, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
        const char *disposition = header_value(line, "Content-Disposition");
        const char *encoding = header_value(line, "Content-Transfer-Encoding");
        if (disposition)
            part = (struct form_part){parameter(ctx, disposition, "name"), parameter(ctx, disposition, "filename")};
        if (encoding && !starts_with_word(encoding, "binary") && !starts_with_word(encoding, "8bit") &&
            !starts_with_word(encoding, "7bit"))
            fail(ctx, "part %zu of the form has a Content-Transfer-Encoding; send its bytes as they are", number);
    }
    if (!part.name)
        fail(ctx, "part %zu of the form has no name; give it Content-Disposition: form-data; name=\"...\"", number);
    return part;
}

/* ---- The body ---- */

struct scanner {
    struct context *ctx;
    const struct source *body;
    const char *delimiter; /* a line end, two hyphens and the boundary */
    char *window;
    uint64_t start, end; /* of what the window holds */
};

/* At least `least` bytes from the offset, or all that are left. The offset never goes back. */
static struct file look_at(struct scanner *in, uint64_t offset, size_t least)
{
    uint64_t left = in->body->size - offset;
    if (in->body->bytes)
        return (struct file){in->body->bytes + offset, left};
    if (!in->window || offset + (least < left ? least : left) > in->end) {
        in->window = in->window ? in->window : scratch(in->ctx, WINDOW);
        in->start = offset;
        in->end = offset + (left < WINDOW ? left : WINDOW);
        source_fill(in->ctx, in->body, offset, in->window, in->end - offset);
    }
    return (struct file){in->window + (offset - in->start), in->end - offset};
}

static bool has_at(struct scanner *in, uint64_t offset, const char *text)
{
    struct file ahead = look_at(in, offset, strlen(text));
    return ahead.size >= strlen(text) && !memcmp(ahead.bytes, text, strlen(text));
}

/* The offset of the next delimiter. */
static uint64_t find_delimiter(struct scanner *in, uint64_t offset)
{
    for (size_t size = strlen(in->delimiter);;) {
        struct file ahead = look_at(in, offset, size);
        if (ahead.size < size)
            fail(in->ctx, "the form is cut off, or its boundary is not the one that Content-Type gives");
        const char *found = memmem(ahead.bytes, ahead.size, in->delimiter, size);
        if (found)
            return offset + (uint64_t)(found - ahead.bytes);
        offset += ahead.size - size + 1;
    }
}

/* `offset` is just after a boundary. */
static struct form_part read_part(struct scanner *in, uint64_t offset, size_t number)
{
    struct context *ctx = in->ctx;
    struct file ahead = look_at(in, offset, LONGEST_HEADERS);
    const char *end = memmem(ahead.bytes, ahead.size < LONGEST_HEADERS ? ahead.size : LONGEST_HEADERS, "\r\n\r\n", 4);
    if (!end)
        fail(ctx, "part %zu of the form is cut off, or its headers do not end within %d bytes", number,
             LONGEST_HEADERS);
    size_t size = (size_t)(end - ahead.bytes);
    char *lines = scratch_string(ctx, ahead.bytes, size + 2);
    if (strlen(lines) < size || lines[strspn(lines, BLANKS)] != '\r')
        fail(ctx, "part %zu of the form is damaged, or a file holds the boundary; send it with another", number);
    struct form_part part = read_headers(ctx, lines, number);
    /* The line end before a delimiter is the blank line itself, if a part has no contents at all. */
    uint64_t next = find_delimiter(in, offset + size + 2);
    part.offset = next < offset + size + 4 ? next : offset + size + 4;
    part.size = next - part.offset;
    return part;
}

form_part_vector multipart_read(struct context *ctx, const char *content_type, const struct source *body)
{
    const char *boundary = parameter(ctx, content_type, "boundary");
    if (!boundary || !*boundary || strlen(boundary) > LONGEST_BOUNDARY)
        fail(ctx, "Content-Type gives no usable boundary; leave that header to the client that writes the form");
    struct scanner in = {ctx, body, formatted(ctx, "\r\n--%s", boundary)};
    size_t size = strlen(in.delimiter);
    form_part_vector parts = {0};
    uint64_t offset = has_at(&in, 0, in.delimiter + 2) ? size - 2 : find_delimiter(&in, 0) + size;
    while (!has_at(&in, offset, "--")) {
        struct form_part part = read_part(&in, offset, parts.count + 1);
        PUSH(ctx, &parts, part);
        offset = part.offset + part.size + size;
    }
    return parts;
}
