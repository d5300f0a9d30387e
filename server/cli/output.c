/* server/cli/output.c: printing replies, problems and styled text. main() checks that standard output took it all. */
#include "server/cli/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* C0, DEL and C1. `length` is that of a well-formed character. */
static bool is_control(const unsigned char *bytes, size_t length)
{
    return length == 1 ? bytes[0] < 0x20 || bytes[0] == 0x7f : bytes[0] == 0xc2 && bytes[1] < 0xa0;
}

const char *visible(struct context *ctx, const char *text)
{
    struct text out = {.ctx = ctx};
    for (size_t left = strlen(text), length; left; text += length, left -= length) {
        length = utf8_length(text, left);
        if (length && !is_control((const unsigned char *)text, length)) {
            text_add(&out, text, length);
        } else {
            text_printf(&out, "\\x%02x", (unsigned char)*text);
            length = 1;
        }
    }
    return text_end(&out);
}

static bool shows_styles(void)
{
    static enum truth shows = UNKNOWN;
    if (shows == UNKNOWN) {
        const char *refusal = getenv("NO_COLOR");
        shows = truth_of(!(refusal && *refusal) && isatty(STDOUT_FILENO));
    }
    return shows == YES;
}

static void print_styled(struct context *ctx, enum style style, const char *format, va_list arguments)
{
    static const int codes[] = {
        [STYLE_BOLD] = 1, [STYLE_DIM] = 2, [STYLE_YES] = 32, [STYLE_NO] = 31, [STYLE_UNKNOWN] = 33};
    struct text text = {.ctx = ctx};
    text_vprintf(&text, format, arguments);
    const char *shown = visible(ctx, text_end(&text));
    if (style != STYLE_PLAIN && shows_styles())
        printf("\033[%dm%s\033[0m", codes[style], shown);
    else
        fputs(shown, stdout);
}

void print_text(struct context *ctx, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_styled(ctx, style, format, arguments);
    va_end(arguments);
}

void print_line(struct context *ctx, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_styled(ctx, style, format, arguments);
    va_end(arguments);
    putchar('\n');
}

void filler_copy(const struct filler *filler, uint64_t offset, char *bytes, size_t size)
{
    size_t done = 0;
    for (; done < size && done < filler->pattern_size; done++)
        bytes[done] = filler->pattern[(offset + done) % filler->pattern_size];
    for (; done < size; done *= 2)
        memcpy(bytes + done, bytes, done < size - done ? done : size - done);
}

int print_reply(const struct reply *reply)
{
    char block[64 << 10];
    fwrite(reply->body, 1, reply->size, stdout);
    for (uint64_t offset = 0; offset < reply->filler.size && !ferror(stdout); offset += sizeof block) {
        uint64_t left = reply->filler.size - offset;
        size_t size = left < sizeof block ? (size_t)left : sizeof block;
        filler_copy(&reply->filler, offset, block, size);
        fwrite(block, 1, size, stdout);
    }
    return reply_exit_code(reply);
}

int print_problem(struct context *ctx, const struct reply *problem, const char *subject)
{
    json_t *json = json_parse(ctx, problem->body, problem->size, "the problem");
    const char *pointer = json_string_value(json_object_get(json, "pointer"));
    struct text line = {.ctx = ctx};
    if (subject)
        text_printf(&line, "%s: ", subject);
    if (pointer && *pointer)
        text_printf(&line, "at %s: ", pointer);
    text_put(&line, json_string_value(json_object_get(json, "detail")));
    fflush(stdout);
    fprintf(stderr, "shaped: %s\n", visible(ctx, text_end(&line)));
    return EXIT_PROBLEM;
}

int print_answer(struct invocation *call, const struct reply *reply, const char *subject,
                 void (*show)(struct invocation *call, json_t *answer))
{
    if (option_given(call, "json"))
        return print_reply(reply);
    if (reply->status != 200)
        return print_problem(call->ctx, reply, subject);
    show(call, json_parse(call->ctx, reply->body, reply->size, "the answer"));
    return reply_exit_code(reply);
}
