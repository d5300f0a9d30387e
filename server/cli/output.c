/* server/cli/output.c: printing replies, problems and styled text. main() checks that standard output took it all. */
#include "server/cli/output.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct lines output_lines(struct context *ctx)
{
    const char *refusal = getenv("NO_COLOR");
    return (struct lines){{.ctx = ctx}, !(refusal && *refusal) && isatty(STDOUT_FILENO)};
}

void print_lines(const struct lines *lines)
{
    if (lines->text.size)
        fwrite(lines->text.data, 1, lines->text.size, stdout);
}

void print_line(struct context *ctx, enum style style, const char *text)
{
    struct lines out = output_lines(ctx);
    say_line(&out, style, "%s", text);
    print_lines(&out);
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

void print_error(struct context *ctx, const char *message)
{
    fflush(stdout);
    fprintf(stderr, "shaped: %s\n", visible(ctx, message));
}
