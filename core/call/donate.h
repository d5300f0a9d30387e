/* call/donate.h: which arguments of a jitted JAX call are static or donated, and which donations are of no use. */
#ifndef SHAPED_CALL_DONATE_H
#define SHAPED_CALL_DONATE_H

#include "call/bind.h"

/* Arguments chosen as jax.jit's `*_argnums` and `*_argnames` choose them. */
struct selection {
    const char *option;          /* "donate" or "static", for messages */
    bool has_numbers, has_names; /* an empty list differs from none */
    VECTOR(int64_t) numbers;
    VECTOR(const char *) names;
};

enum argument_role { ROLE_KEPT, ROLE_STATIC, ROLE_DONATED };

/* In scratch. */
struct donation {
    enum argument_role *roles; /* one for each argument */
    VECTOR(int64_t) rebased;   /* the donated positions once the static ones are taken out, ascending */
};

/* Returns false, and fills `why`, where jax.jit would refuse the options or the call. Without a `signature`, the
 * function takes anything. Paths are those of the request: "/donate_argnums/1". */
bool plan_donation(struct context *ctx, const struct signature *signature, struct call_form form,
                   struct selection donated, struct selection fixed, struct donation *donation, struct why *why);

enum { NO_OUTPUT = -1 };

/* What becomes of a donated buffer. */
struct reuse {
    int64_t output; /* the one that is written into it, or NO_OUTPUT */
    bool warned;    /* JAX says that it is of no use. It may be of none without that. */
};

/* Hands donated buffers to outputs as JAX and XLA do, and fills in a reuse for each. Returns false if the mesh, or
 * sizes or dtypes that are not fixed, could change that. */
bool find_reuse(struct context *ctx, const struct tensor *buffers, size_t buffer_count, const struct tensor *outputs,
                size_t output_count, struct reuse *reuses);

#endif
