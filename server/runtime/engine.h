/* server/runtime/engine.h: each thread's context, and the arena that jansson allocates from on that thread.
 *
 * Every JSON value made on a thread lives until the job of that thread's context ends. */
#ifndef SHAPED_SERVER_RUNTIME_ENGINE_H
#define SHAPED_SERVER_RUNTIME_ENGINE_H

#include "server/runtime/budget.h"

/* Sets jansson's allocator for the whole process. Call it once, before anything else. */
void engine_set_up(void);

/* Makes this thread's context; a thread has one at a time. */
struct context *engine_open(void);
void engine_close(void);

/* From now on this thread's jobs charge the budget for their parse trees and working memory as those grow, and fail
 * when it has no room. Pass each job's reply through engine_settle(). */
void engine_ration(struct budget *budget);

/* Returns the reply, or in a new job the budget's refusal if that cut the job short. `held` is what the request has
 * taken from the budget besides. */
struct reply engine_settle(struct reply reply, size_t held);

/* What the current job holds, its JSON included. */
size_t engine_job_bytes(void);

/* For what the process cannot start without: each returns its argument, or ends the process with errno's reason if
 * that is NULL or negative. */
void *required(void *resource) __attribute__((returns_nonnull));
int required_descriptor(int descriptor);

#endif
