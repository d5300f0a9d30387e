/* server/http/batch.c: a batch's slices on their way through the workers to the client. */
#include "server/http/batch.h"

#include "server/cli/command.h"
#include "server/http/response.h"
#include "server/runtime/slice.h"

#include <stdlib.h>

enum { PARTS_PER_THREAD = 2 };

struct part {
    struct batch_slice slice;
    struct stream *stream;
    bool is_ready;
    size_t sent;
};

/* It owns the body, because workers may still be reading that when the client has gone. */
struct stream {
    struct loop *loop;
    struct exchange *exchange; /* NULL once the response is done with */
    struct buffer body;
    struct file uncut;
    size_t charged;
    size_t on_workers;
    void (*waiting)(struct stream *); /* what to do when a part comes back, if anything */
    struct buffer gathered;
    bool any_fails;
    size_t started, finished, part_count;
    struct part parts[]; /* a ring */
};

static void free_if_unused(struct stream *stream)
{
    if (stream->exchange || stream->on_workers)
        return;
    for (size_t i = 0; i < stream->part_count; i++)
        slice_clear(&stream->parts[i].slice);
    buffer_free(&stream->body);
    buffer_free(&stream->gathered);
    budget_give(&stream->loop->service->budget, stream->charged);
    stream->loop->in_flight--;
    free(stream);
}

static void take_back(void *argument)
{
    struct part *part = argument;
    struct stream *stream = part->stream;
    part->is_ready = true;
    stream->on_workers--;
    if (stream->waiting)
        stream->waiting(stream);
    free_if_unused(stream);
}

static void answer_part(struct task *task, struct context *ctx)
{
    struct part *part = (struct part *)task;
    slice_answer(&part->slice, ctx);
    loop_post(part->stream->loop, take_back, part);
}

static void submit(struct stream *stream, struct part *part, struct file lines)
{
    struct service *service = stream->loop->service;
    *part = (struct part){
        {.task.run = answer_part, .lines = lines, .root = service->settings.root, .budget = &service->budget}, stream};
    stream->on_workers++;
    workers_submit(service->workers, &part->slice.task);
}

/* Keeps the workers supplied, and returns the part that is to be sent next, or NULL at the end. */
static struct part *next_part(struct stream *stream)
{
    for (;;) {
        while (stream->uncut.size && stream->started - stream->finished < stream->part_count)
            submit(stream, &stream->parts[stream->started++ % stream->part_count], slice_cut(&stream->uncut));
        if (stream->finished == stream->started)
            return NULL;
        struct part *part = &stream->parts[stream->finished % stream->part_count];
        if (!part->is_ready || part->slice.broken || part->sent < part->slice.answers.size)
            return part;
        slice_clear(&part->slice);
        if (part->slice.lines.size)
            submit(stream, part, part->slice.lines);
        else
            stream->finished++;
    }
}

/* ---- Streaming ---- */

static void wake(struct stream *stream)
{
    stream->waiting = NULL;
    exchange_resume(stream->exchange);
}

static ssize_t read_answers(void *state, uint64_t offset, char *bytes, size_t most)
{
    struct stream *stream = state;
    struct part *part = next_part(stream);
    if (!part)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (!part->is_ready) {
        stream->waiting = wake;
        exchange_suspend(stream->exchange);
        return 0;
    }
    if (part->slice.broken)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t left = part->slice.answers.size - part->sent, size = left < most ? left : most;
    memcpy(bytes, part->slice.answers.data + part->sent, size);
    part->sent += size;
    stream->exchange->trace.outcome.size = offset + size;
    exchange_progress(stream->exchange, size);
    return (ssize_t)size;
}

static void let_go(void *state)
{
    struct stream *stream = state;
    stream->exchange = NULL;
    free_if_unused(stream);
}

/* ---- Gathering ---- */

/* Returns false with the refusal as the outcome. */
static bool keep_answers(struct stream *stream, struct part *part)
{
    struct context *ctx = stream->loop->ctx;
    struct budget *budget = &stream->loop->service->budget;
    const struct buffer *answers = &part->slice.answers;
    bool has_room = budget_take(budget, answers->size);
    if (has_room) {
        stream->exchange->trace.charged += answers->size;
        stream->any_fails |= part->slice.exit_code != EXIT_YES;
        part->sent = answers->size;
        if (!part->slice.broken && buffer_add(&stream->gathered, answers->data, answers->size))
            return true;
    }
    size_t wanted = stream->charged + stream->gathered.size + part->slice.charged + answers->size;
    context_restart(ctx);
    struct reply refusal = has_room ? reply_problem(ctx, MHD_HTTP_SERVICE_UNAVAILABLE, NO_MEMORY, NULL)
                                    : budget_refusal(ctx, budget, wanted);
    exchange_reply(stream->exchange, &refusal);
    return false;
}

static void set_outcome(struct exchange *exchange, struct MHD_Response *response, bool is_yes, size_t size)
{
    if (response)
        mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, JSON_LINES);
    exchange->trace.has_outcome = true;
    exchange->trace.outcome = (struct request_outcome){response, MHD_HTTP_OK, truth_of(is_yes), size};
}

static void gather(struct stream *stream)
{
    struct part *part;
    while ((part = next_part(stream))) {
        if (!part->is_ready)
            return;
        if (!keep_answers(stream, part))
            break;
    }
    if (!part) {
        struct buffer *all = &stream->gathered;
        struct MHD_Response *response =
            mhd.MHD_create_response_from_buffer(all->size, all->data, MHD_RESPMEM_MUST_FREE);
        set_outcome(stream->exchange, response, !stream->any_fails, all->size);
        if (response)
            *all = (struct buffer){0};
    }
    wake(stream);
    stream->exchange = NULL;
}

/* ---- Starting ---- */

/* Takes over the body and what is charged for it. Returns NULL with the refusal as the outcome. */
static struct stream *stream_new(struct exchange *exchange)
{
    struct loop *loop = exchange->loop;
    size_t slices = exchange->body.size / SLICE_SIZE + 1, most = PARTS_PER_THREAD * loop->service->settings.threads;
    size_t part_count = slices < most ? slices : most;
    if (!exchange_charge(exchange, loop->ctx, part_count * SLICE_ANSWERS))
        return NULL;
    struct stream *stream = calloc(1, sizeof *stream + part_count * sizeof(struct part));
    if (!stream) {
        struct reply refusal = reply_problem(loop->ctx, MHD_HTTP_SERVICE_UNAVAILABLE, NO_MEMORY, NULL);
        exchange_reply(exchange, &refusal);
        return NULL;
    }
    *stream = (struct stream){
        .loop = loop,
        .exchange = exchange,
        .body = exchange->body,
        .uncut = {exchange->body.data, exchange->body.size},
        .charged = exchange->trace.charged,
        .part_count = part_count,
    };
    exchange->body = (struct buffer){0};
    exchange->trace.charged = 0;
    loop->in_flight++;
    return stream;
}

bool batch_answer(struct exchange *exchange)
{
    struct context *ctx = exchange->loop->ctx;
    context_restart(ctx);
    if (exchange->trace.parameters) {
        struct reply refusal =
            reply_problem(ctx, MHD_HTTP_BAD_REQUEST, "a batch takes no URL parameter but \"fail\"", NULL);
        exchange_reply(exchange, &refusal);
        return true;
    }
    struct stream *stream = stream_new(exchange);
    if (!stream)
        return true;
    if (exchange->trace.fails && next_part(stream)) {
        stream->waiting = gather;
        exchange_suspend(exchange);
        return false;
    }
    struct MHD_Response *response =
        mhd.MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK, read_answers, stream, let_go);
    set_outcome(exchange, response, true, 0);
    if (!response)
        let_go(stream);
    return true;
}
