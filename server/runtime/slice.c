/* server/runtime/slice.c: answering JSON Lines. */
#include "server/runtime/slice.h"

#include "server/cli/command.h"
#include "server/runtime/engine.h"

/* Takes at least `least` bytes off the front, and the rest of the line that they end in. */
static struct file take_lines(struct file *lines, size_t least)
{
    const char *end = least < lines->size ? memchr(lines->bytes + least, '\n', lines->size - least) : NULL;
    struct file taken = {lines->bytes, end ? (size_t)(end + 1 - lines->bytes) : lines->size};
    lines->bytes += taken.size;
    lines->size -= taken.size;
    return taken;
}

struct file slice_cut(struct file *lines)
{
    return take_lines(lines, SLICE_SIZE);
}

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* Without the white space at its end. */
static struct file trimmed(struct file line)
{
    while (line.size && is_space(line.bytes[line.size - 1]))
        line.size--;
    return line;
}

int worse_exit_code(int one, int other)
{
    static const int ranks[] = {[EXIT_YES] = 0, [EXIT_CANNOT_TELL] = 1, [EXIT_NO] = 2, [EXIT_PROBLEM] = 3};
    return ranks[one] > ranks[other] ? one : other;
}

static void add_answer(struct batch_slice *slice, struct context *ctx, struct reply reply)
{
    if (slice->budget && reply.size > SMALL_REQUEST) {
        if (budget_take(slice->budget, reply.size))
            slice->charged += reply.size;
        else
            reply = budget_refusal(ctx, slice->budget, reply.size);
    }
    slice->exit_code = worse_exit_code(slice->exit_code, reply_exit_code(&reply));
    slice->broken = !buffer_add(&slice->answers, reply.body, reply.size);
}

/* Why a line holds a second object after its first, or NULL if it does not. */
static const char *why_joined(struct file line)
{
    bool in_string = false;
    size_t closed = 0; /* the offset after a brace that only white space has followed */
    for (size_t at = 0; at < line.size; at++) {
        char byte = line.bytes[at];
        if (in_string) {
            at += byte == '\\';
            in_string = byte != '"';
        } else if (byte == '{' && closed) {
            return memchr(line.bytes + closed, '\r', at - closed)
                       ? "the lines end in a carriage return alone; save the file with LF or CRLF line ends"
                       : "the line holds several requests; put each on a line of its own, and give curl "
                         "--data-binary, since -d drops line ends";
        } else if (!is_space(byte)) {
            in_string = byte == '"';
            closed = byte == '}' ? at + 1 : 0;
        }
    }
    return NULL;
}

static void answer_line(struct batch_slice *slice, struct context *ctx, struct file line)
{
    struct reply reply = engine_settle(query_run_line(ctx, slice->root, line), line.size);
    const char *joined = reply.query ? NULL : why_joined(line);
    add_answer(slice, ctx, joined ? reply_problem(ctx, 400, joined, NULL) : reply);
}

void slice_answer(struct batch_slice *slice, struct context *ctx)
{
    size_t before = slice->answers.size;
    while (slice->lines.size && !slice->broken && slice->answers.size - before < SLICE_ANSWERS - SMALL_REQUEST) {
        struct file line = trimmed(take_lines(&slice->lines, 0));
        if (line.size > (has_bom(line.bytes, line.size) ? 3 : 0))
            answer_line(slice, ctx, line);
    }
}

void slice_clear(struct batch_slice *slice)
{
    buffer_free(&slice->answers);
    if (slice->charged)
        budget_give(slice->budget, slice->charged);
    slice->charged = 0;
}
