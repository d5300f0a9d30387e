/* graph/facts_solve.h: what facts.c and facts_solve.c share. */
#ifndef SHAPED_GRAPH_FACTS_SOLVE_H
#define SHAPED_GRAPH_FACTS_SOLVE_H

#include "graph/facts.h"

/* What is known of a condition. It is remembered, and stands while `stamp` is that of the facts. */
struct decision {
    struct condition_key key;
    struct condition simplified;
    size_t stamp;
    enum truth truth;
    bool conflicts; /* it is NO only because of open conditions */
};

struct decision *facts_decision(struct facts *facts, struct condition condition);

/* facts_apply() on each side. */
struct condition facts_applied(struct facts *facts, struct condition condition);

/* facts_solve(), but UNKNOWN at no cost if no open condition bears on this one. */
enum truth facts_solve_with_open(struct facts *facts, const struct condition *condition, struct solution *solution);

/* Whether a simplified condition cannot hold together with `facts->assumed`. */
bool facts_contradict_assumed(struct facts *facts, struct condition condition);

/* Adds a simplified condition to `facts->assumed`. Returns false instead if it cannot hold. */
bool facts_assume(struct facts *facts, struct condition condition);

#endif
