/* server/http/response.c: copying a reply out of its job, and streaming a filler. */
#include "server/http/response.h"

#include "server/cli/output.h"

#include <stdio.h>
#include <stdlib.h>

#define RETRY_AFTER_SECONDS "1"

struct filled {
    struct filler filler;
    size_t head_size;
    char bytes[]; /* the head, then the pattern */
};

static ssize_t read_filled(void *state, uint64_t offset, char *bytes, size_t most)
{
    const struct filled *filled = state;
    bool in_head = offset < filled->head_size;
    uint64_t left = filled->head_size + (in_head ? 0 : filled->filler.size) - offset;
    size_t size = left < most ? (size_t)left : most;
    if (in_head)
        memcpy(bytes, filled->bytes + offset, size);
    else
        filler_copy(&filled->filler, offset - filled->head_size, bytes, size);
    return (ssize_t)size;
}

static struct MHD_Response *filled_response(const struct reply *reply)
{
    struct filled *filled = malloc(sizeof *filled + reply->size + reply->filler.pattern_size);
    if (!filled)
        return NULL;
    *filled = (struct filled){reply->filler, reply->size};
    memcpy(filled->bytes, reply->body, reply->size);
    filled->filler.pattern = memcpy(filled->bytes + reply->size, reply->filler.pattern, reply->filler.pattern_size);
    struct MHD_Response *response = mhd.MHD_create_response_from_callback(reply->size + reply->filler.size,
                                                                          STREAM_BLOCK, read_filled, filled, free);
    if (!response)
        free(filled);
    return response;
}

struct MHD_Response *response_of(const struct reply *reply)
{
    struct MHD_Response *response =
        reply->filler.size
            ? filled_response(reply)
            : mhd.MHD_create_response_from_buffer(reply->size, (void *)reply->body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return NULL;
    mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, reply->content_type);
    if (reply->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        mhd.MHD_add_response_header(response, MHD_HTTP_HEADER_RETRY_AFTER, RETRY_AFTER_SECONDS);
    return response;
}

void response_send_mid_upload(int socket, const struct reply *problem)
{
    bool may_retry = problem->status == MHD_HTTP_SERVICE_UNAVAILABLE;
    dprintf(socket, "HTTP/1.1 %d %s\r\nConnection: close\r\n%sContent-Type: %s\r\nContent-Length: %zu\r\n\r\n%s",
            problem->status, mhd.MHD_get_reason_phrase_for((unsigned)problem->status),
            may_retry ? "Retry-After: " RETRY_AFTER_SECONDS "\r\n" : "", problem->content_type, problem->size,
            problem->body);
}
