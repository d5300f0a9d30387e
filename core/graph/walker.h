/* graph/walker.h: the state of a walk, which the walker's files share. Rules do not include it. */
#ifndef SHAPED_GRAPH_WALKER_H
#define SHAPED_GRAPH_WALKER_H

#include "graph/facts.h"
#include "graph/step.h"
#include "graph/walk.h"

#include <stdarg.h>

/* The memory behind a tensor and its views. Times are positions of nodes, and inputs are there from 0. */
struct storage {
    const struct tensor *tensor;
    size_t made, last_used;
    bool counted;
};

enum outcome { NODE_CHECKED, NODE_REFUSED, NODE_UNCHECKED, NODE_SKIPPED, NODE_UNREADABLE };

/* A declared type that does not look like the inferred one. It waits until all is known that will be required. */
struct claim {
    const struct variable *variable;
    const struct value *value;
    const struct node *node; /* NULL for an input or a weight */
    size_t position;
    struct claim *upstream;
    bool refuted;
};

/* A type that the report has given lately. */
struct shown {
    const struct tensor *tensor;
    const struct type *type;
};

/* The first nodes of two sorts that a branch not taken has shown. */
struct idle_findings {
    const struct node *malformed, *unsound; /* the second was not checked, or does not fit the sizes */
    const char *reason;                     /* why it is malformed */
};

struct walk {
    struct context *ctx;
    const struct program *program;
    struct walk_options *options;
    struct report report;
    struct facts facts;

    size_t position; /* of the newest node, from 1 */
    int trials;      /* how many of the subgraphs being walked are trials */
    int repeats;     /* and how many are walked AGAIN */
    size_t refusals; /* of nodes that run whenever the subgraph being walked does */
    bool presumed;   /* see presume() */

    struct autocast autocast;
    struct idle_findings idle;
    struct table said; /* see walk_is_news() */

    /* Why the current node is unwinding; NODE_CHECKED if a fault is the cause. */
    enum outcome outcome;
    const char *reason;
    const struct argument *culprit;

    struct table declared; /* name to struct operation */

    struct table input_names; /* the symbols in `report.dynamic` */
    finding_vector unnoticed; /* see refuse_unnoticed() */
    VECTOR(struct claim *) claims;
    VECTOR(struct storage *) storages;
    struct shown shown[32];
};

/* ---- walk.c ---- */

/* Adds to one of the report's lists, unless this is a trial. */
void walk_note(struct walk *walk, finding_vector *list, struct finding finding);

/* Visits each of a graph's nodes. Its inputs have their values. */
void walk_graph(struct walk *walk, const struct graph *graph);

/* False in a trial, and if an earlier walk of the node's graph has said the same of it. */
bool walk_is_news(struct walk *walk, const struct node *node, const char *reason);

/* ---- step.c and message.c ---- */

/* Unwinds to the walker. */
_Noreturn void step_stop(struct step *step, enum outcome outcome, const char *reason);

/* Expands a format of graph/step.h. */
const char *step_message(struct step *step, const char *format, va_list arguments);

/* The value, among the arguments or their items, that holds this very tensor; or NULL. Sets its place, with
 * `*item` SIZE_MAX outside a list. */
const struct value *step_find_tensor(const struct step *step, const struct tensor *tensor, size_t *index, size_t *item);

/* ---- inputs.c ---- */

/* Gives the outermost graph's inputs their values, and fixes the names that the options ask for. */
void inputs_start(struct walk *walk);

/* Reports each dynamic dimension that has been left one size. One that is free in `unfixed`, a walk that fixed no
 * names, has only followed those that the user fixed. `unfixed` may be NULL. */
void inputs_check_pinned(struct walk *walk, struct walk *unfixed);

/* ---- claims.c ---- */

/* Holds a variable's new value against its declared type. `upstream` is the doubt of its node's arguments. */
void claims_note(struct walk *walk, struct variable *variable, const struct node *node, struct claim *upstream);

/* Decides and drops the claims from this one on. */
void claims_settle(struct walk *walk, size_t first);

/* ---- declared.c ---- */

void declared_start(struct walk *walk);

/* The user's operator for the node, or NULL. */
const struct operation *declared_find(struct walk *walk, const struct node *node);

/* ---- memory.c ---- */

/* Fills in the report's two sizes. */
void memory_measure(struct walk *walk);

#endif
