/* server/slice.c: answering JSON Lines. */
#include "server/slice.h"

#include "server/command.h"

enum { SLICE_SIZE = 32 << 10, LARGE_ANSWERS = 256 << 10 };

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

/* Without the white space at its end. */
static struct file trimmed(struct file line)
{
    while (line.size && line.bytes[line.size - 1] && strchr(" \t\r\n", line.bytes[line.size - 1]))
        line.size--;
    return line;
}

int worse_exit_code(int one, int other)
{
    static const int ranks[] = {[EXIT_YES] = 0, [EXIT_CANNOT_TELL] = 1, [EXIT_NO] = 2, [EXIT_PROBLEM] = 3};
    return ranks[one] > ranks[other] ? one : other;
}

static void add_answer(struct slice *slice, struct reply reply)
{
    slice->exit_code = worse_exit_code(slice->exit_code, reply_exit_code(&reply));
    slice->broken = !buffer_add(&slice->answers, reply.body, reply.size);
}

static void answer_line(struct slice *slice, struct context *ctx, struct budget *budget, struct file line)
{
    size_t charge = budget ? parsing_charge(line.bytes, line.size) : 0;
    if (charge && !budget_take(budget, charge)) {
        add_answer(slice, budget_refusal(ctx, budget, charge + line.size));
        return;
    }
    add_answer(slice, query_run_line(ctx, line.bytes, line.size));
    if (charge) {
        context_restart(ctx);
        budget_give(budget, charge);
    }
}

void slice_answer(struct slice *slice, struct context *ctx, struct budget *budget)
{
    size_t before = slice->answers.size;
    while (slice->lines.size && !slice->broken && slice->answers.size - before < LARGE_ANSWERS) {
        struct file line = trimmed(take_lines(&slice->lines, 0));
        if (line.size > (has_bom(line.bytes, line.size) ? 3 : 0))
            answer_line(slice, ctx, budget, line);
    }
}
