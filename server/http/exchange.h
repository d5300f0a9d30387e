/* server/http/exchange.h: a connection, and the request that is passing over it. */
#ifndef SHAPED_SERVER_HTTP_EXCHANGE_H
#define SHAPED_SERVER_HTTP_EXCHANGE_H

#include "server/http/loop.h"
#include "server/http/routes.h"
#include "server/runtime/buffer.h"
#include "server/runtime/spool.h"
#include "server/runtime/workers.h"

/* A reply, ready to be queued. */
struct request_outcome {
    struct MHD_Response *response; /* NULL if memory was short */
    int status;                    /* as the reply had it: 200 for any verdict */
    enum truth verdict;
    uint64_t size;
};

enum memo_use { MEMO_UNUSED, MEMO_MISS, MEMO_HIT };
enum fail_parameter { FAIL_ABSENT, FAIL_GIVEN, FAIL_WRONG };

/* What starts afresh with each request. */
struct request_trace {
    const struct route *route; /* NULL if the path is unknown */
    int64_t started;
    uint64_t received;
    const char *form_type; /* the Content-Type, if the body is a multipart form */
    bool is_spooled;       /* the body goes to disk, and the exchange holds only its latest bytes */
    struct spool *spool;   /* those before; NULL while there are none */
    size_t charged;        /* to the budget, until the request ends */
    size_t job_bytes;      /* what the engine used for it */
    size_t parameters;     /* how many the URL has, beside `fail` */
    bool fails;            /* an answer other than yes is a 422 */
    bool has_outcome;      /* it is known, though perhaps not yet queued */
    enum memo_use memo;    /* the memo owns the response after a hit */
    enum fail_parameter fail_parameter;
    struct request_outcome outcome;
    char *logged_target; /* with the access log on: the method, a NUL and the path */
};

/* While the connection is suspended, a worker may use all but `link` and `deadline`. */
struct exchange {
    struct task task;
    struct loop *loop;
    struct MHD_Connection *connection;
    int socket;
    struct exchange *next, **link; /* in its loop's list; `link` is the pointer to this one */
    int64_t deadline;              /* when the client is dropped */
    bool lingers;                  /* see linger.h */
    struct buffer body;
    struct request_trace trace;
};

/* libmicrohttpd's callbacks. */
void exchange_connection_changed(void *loop, struct MHD_Connection *connection, void **state,
                                 enum MHD_ConnectionNotificationCode change);
enum MHD_Result exchange_handle(void *unused, struct MHD_Connection *connection, const char *path, const char *method,
                                const char *version, const char *upload, size_t *upload_size, void **state);
void exchange_completed(void *unused, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode code);

/* Stops and restarts the connection and the client's clock, while the daemon is what it waits for. */
void exchange_suspend(struct exchange *exchange);
void exchange_resume(struct exchange *exchange);

/* Gives the client more time, for having sent or taken these bytes. */
void exchange_progress(struct exchange *exchange, size_t bytes);

/* Charges the budget until the request ends. If there is no room it returns false, with the refusal as the outcome. */
bool exchange_charge(struct exchange *exchange, struct context *ctx, size_t bytes);

/* Makes the reply the outcome. */
void exchange_reply(struct exchange *exchange, const struct reply *reply);

#endif
