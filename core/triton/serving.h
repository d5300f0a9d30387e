/* triton/serving.h: the state of one triton_serve(), which the serving*.c files share. */
#ifndef SHAPED_TRITON_SERVING_H
#define SHAPED_TRITON_SERVING_H

#include "model/summary.h"
#include "triton/rules.h"

struct server {
    struct context *ctx;
    const struct triton_model *model;
    const struct triton_version *version;
    const struct triton_request *request;
    const struct opening *opening;
    bool batched;

    struct table places;  /* each of the opening's inputs, by name */
    struct table outputs; /* each of the file's, by name */
    struct table states;  /* sizes with the batch, by input name, once a request has set them */
    struct table sent;    /* the shape of each listed input, before a ragged one is flattened */

    struct walk_input *inputs;
    bool refused;
    int64_t allowance;
};

/* Reports to the model that asked. A no sets `refused`. */
void server_report(struct server *server, struct finding finding, const char *reason);

/* For messages: which request of a sequence this is, or "". */
const char *server_when(const struct server *server);

static inline triton_sizes server_with_batch(const struct server *server, triton_sizes sizes)
{
    return server->batched ? triton_with_first(server->ctx, TRITON_BATCH, sizes) : sizes;
}

/* Sets `inputs` and `sent`. What the config does not feed stays as it is in the `open` call. */
void server_feed(struct server *server, const struct model_call *open);

/* Returns what triton_serve() does. */
struct table server_check_outputs(struct server *server, const struct summary *summary);

/* A sequence's next request gets each state as this one gave it. Returns whether one has changed its shape. */
bool server_carry_states(struct server *server, const struct summary *summary);

#endif
