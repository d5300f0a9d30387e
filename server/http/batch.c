/* server/http/batch.c: a batch's slices on their way through the workers to the client. */
#include "server/http/batch.h"

#include "server/command.h"
#include "server/http/response.h"
#include "server/slice.h"

#include <stdlib.h>

enum { PARTS_PER_THREAD = 2 };

struct part {
    struct slice slice;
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
    bool is_suspended;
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
    if (stream->is_suspended) {
        stream->is_suspended = false;
        exchange_resume(stream->exchange);
    }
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
    *part = (struct part){{.task.run = answer_part, .lines = lines, .budget = &service->budget}, stream};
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

static ssize_t read_answers(void *state, uint64_t offset, char *bytes, size_t most)
{
    struct stream *stream = state;
    struct part *part = next_part(stream);
    if (!part)
        return MHD_CONTENT_READER_END_OF_STREAM;
    if (!part->is_ready) {
        stream->is_suspended = true;
        exchange_suspend(stream->exchange);
        return 0;
    }
    if (part->slice.broken)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t left = part->slice.answers.size - part->sent, size = left < most ? left : most;
    memcpy(bytes, part->slice.answers.data + part->sent, size);
    part->sent += size;
    stream->exchange->passage.outcome.size = offset + size;
    exchange_progress(stream->exchange, size);
    return (ssize_t)size;
}

static void let_go(void *state)
{
    struct stream *stream = state;
    stream->exchange = NULL;
    free_if_unused(stream);
}

void batch_stream(struct exchange *exchange)
{
    struct loop *loop = exchange->loop;
    struct passage *passage = &exchange->passage;
    size_t slices = exchange->body.size / SLICE_SIZE + 1, most = PARTS_PER_THREAD * loop->service->settings.threads;
    size_t part_count = slices < most ? slices : most;
    if (!exchange_charge(exchange, loop->ctx, part_count * SLICE_ANSWERS))
        return;
    passage->has_outcome = true;
    struct stream *stream = calloc(1, sizeof *stream + part_count * sizeof(struct part));
    struct MHD_Response *response =
        stream ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK, read_answers, stream, let_go) : NULL;
    if (!response) {
        free(stream);
        return;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, JSON_LINES);
    passage->outcome = (struct outcome){response, MHD_HTTP_OK, YES};
    *stream = (struct stream){
        .loop = loop,
        .exchange = exchange,
        .body = exchange->body,
        .uncut = {exchange->body.data, exchange->body.size},
        .charged = passage->charged,
        .part_count = part_count,
    };
    exchange->body = (struct buffer){0};
    passage->charged = 0;
    loop->in_flight++;
}

void batch_answer_whole(struct exchange *exchange, struct context *ctx)
{
    struct slice slice = {.lines = {exchange->body.data, exchange->body.size},
                          .budget = &exchange->loop->service->budget};
    bool has_room = true;
    while (slice.lines.size && has_room && !slice.broken) {
        size_t before = slice.answers.size;
        slice_answer(&slice, ctx);
        has_room = exchange_charge(exchange, ctx, slice.answers.size - before);
    }
    if (has_room) {
        struct reply reply = {.status = MHD_HTTP_OK,
                              .verdict = truth_of(slice.exit_code == EXIT_YES),
                              .content_type = JSON_LINES,
                              .body = slice.answers.data,
                              .size = slice.answers.size};
        if (slice.broken)
            reply = reply_problem(ctx, MHD_HTTP_SERVICE_UNAVAILABLE, NO_MEMORY, NULL);
        exchange_reply(exchange, &reply);
    }
    slice_clear(&slice);
}
