/* server/cli/commands/batch.c: `shaped batch`. One thread reads slices and prints them in order while workers answer.
 *
 * It waits for input only when every line so far has been answered, so it can be driven line by line over pipes. */
#include "api/files/local_store.h"
#include "base/portable.h"
#include "server/runtime/cores.h"
#include "server/runtime/engine.h"
#include "server/runtime/slice.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    READ_SIZE = 32 << 10,
    SLOTS_PER_THREAD = 4,
    /* The parser refuses a line this long, whatever it holds, so no more of one is kept. */
    LONGEST_LINE = MAX_JSON / 4,
};

struct slot {
    struct batch_slice slice;
    struct buffer input;
    bool is_answered; /* under `answer_lock` */
};

static pthread_mutex_t answer_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t answer_came = PTHREAD_COND_INITIALIZER;

struct batch {
    struct context *ctx;
    struct workers *workers; /* NULL with one thread */
    int descriptor;
    bool ended;
    int error;             /* an errno */
    struct buffer pending; /* the start of a line */
    struct slot *slots;    /* a ring */
    size_t slot_count, started, printed;
    int exit_code;
};

static void answer_slot(struct task *task, struct context *ctx)
{
    struct slot *slot = (struct slot *)task;
    slice_answer(&slot->slice, ctx);
    pthread_mutex_lock(&answer_lock);
    slot->is_answered = true;
    pthread_mutex_unlock(&answer_lock);
    pthread_cond_signal(&answer_came);
}

static void wait_for_answer(struct slot *slot)
{
    pthread_mutex_lock(&answer_lock);
    while (!slot->is_answered)
        pthread_cond_wait(&answer_came, &answer_lock);
    slot->is_answered = false;
    pthread_mutex_unlock(&answer_lock);
}

static bool input_is_ready(const struct batch *batch)
{
    return poll(&(struct pollfd){.fd = batch->descriptor, .events = POLLIN}, 1, 0) > 0;
}

/* Reads once, and returns the size of the whole lines at the start of `pending`. */
static size_t read_lines(struct batch *batch)
{
    struct buffer *pending = &batch->pending;
    if (pending->size > LONGEST_LINE)
        pending->size = LONGEST_LINE;
    ssize_t got = buffer_read(pending, batch->descriptor, READ_SIZE);
    batch->ended = got <= 0;
    if (got < 0)
        batch->error = errno;
    if (got <= 0)
        return got ? 0 : pending->size;
    const char *end = last_byte(pending->data + pending->size - got, '\n', (size_t)got);
    return end ? (size_t)(end + 1 - pending->data) : 0;
}

static void start_slice(struct batch *batch)
{
    size_t size = read_lines(batch);
    if (!size)
        return;
    struct slot *slot = &batch->slots[batch->started++ % batch->slot_count];
    slot->input = batch->pending;
    batch->pending = (struct buffer){0};
    slot->slice = (struct batch_slice){
        .task.run = answer_slot,
        .lines = {slot->input.data, size},
        .broken = !buffer_add(&batch->pending, slot->input.data + size, slot->input.size - size),
    };
    bool alone = batch->started - batch->printed == 1 && slot->input.size < READ_SIZE / 8;
    if (batch->workers && !alone)
        workers_submit(batch->workers, &slot->slice.task);
    else
        answer_slot(&slot->slice.task, batch->ctx);
}

static void print_slice(struct batch *batch)
{
    struct slot *slot = &batch->slots[batch->printed++ % batch->slot_count];
    struct batch_slice *slice = &slot->slice;
    wait_for_answer(slot);
    while (!batch->error && !ferror(stdout)) {
        if (slice->answers.size)
            fwrite(slice->answers.data, 1, slice->answers.size, stdout);
        if (slice->broken)
            batch->error = ENOMEM;
        if (!slice->lines.size)
            break;
        slice->answers.size = 0;
        slice_answer(slice, batch->ctx);
    }
    batch->ended |= batch->error || ferror(stdout);
    batch->exit_code = worse_exit_code(batch->exit_code, slice->exit_code);
    slice_clear(slice);
    buffer_free(&slot->input);
}

static void pump(struct batch *batch)
{
    while (!batch->ended || batch->printed < batch->started) {
        size_t busy = batch->started - batch->printed;
        if (!batch->ended && (!busy || (busy < batch->slot_count && input_is_ready(batch))))
            start_slice(batch);
        else
            print_slice(batch);
    }
}

static int run(struct invocation *call)
{
    const char *path = call->operand_count ? call->operands[0] : "-";
    size_t threads = thread_count(call);
    struct batch batch = {.ctx = call->ctx, .descriptor = local_open(call->ctx, path), .slot_count = 1};
    if (threads > 1) {
        batch.workers = workers_new(threads, NULL);
        batch.slot_count = threads * SLOTS_PER_THREAD;
    }
    batch.slots = required(calloc(batch.slot_count, sizeof *batch.slots));
    setvbuf(stdout, NULL, _IONBF, 0);

    pump(&batch);

    if (batch.workers)
        workers_free(batch.workers);
    free(batch.slots);
    buffer_free(&batch.pending);
    close(batch.descriptor);
    if (batch.error)
        local_fail(call->ctx, path, batch.error);
    return batch.exit_code;
}

const struct command command_batch = {
    .name = "batch",
    .summary = "Answer many queries, one per line",
    .operands = "[FILE]",
    .most_operands = 1,
    .options = OPTIONS(THREADS_OPTION),
    .details =
        "Reads lines of {\"query\": NAME, \"request\": {...}} from FILE or standard input, and prints one answer\n"
        "for each, in order, as soon as it is known. Blank lines are skipped. The exit code is that of the\n"
        "worst line: 2, then 1, then 3, then 0.",
    .examples = FIELDS("shaped batch requests.jsonl",
                       "echo '{\"query\":\"type\",\"request\":{\"type\":\"int[]\"}}' | shaped batch"),
    .reads_environment = true,
    .run = run,
};
