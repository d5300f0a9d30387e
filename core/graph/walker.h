/* graph/walker.h: the state of one case's walk, which the walker's files share. Rules do not include it. */
#ifndef SHAPED_GRAPH_WALKER_H
#define SHAPED_GRAPH_WALKER_H

#include "graph/facts.h"
#include "graph/step.h"
#include "graph/walk.h"

#include <stdarg.h>

/* The memory behind a tensor and its views. Times are positions of nodes, and inputs are there from 0. */
struct storage {
    const struct tensor *tensor;
    const struct node *node; /* that made it; NULL for an input */
    size_t made, last_used;
    bool counted;
    size_t writes;      /* in place. After each, what was known of its elements no longer holds. */
    size_t data_writes; /* how many had been made after the last that data went into */
};

enum outcome { NODE_CHECKED, NODE_REFUSED, NODE_UNCHECKED, NODE_SKIPPED, NODE_UNREADABLE };

/* A declared type that does not look like the inferred one. It waits until all is known that will be required. */
struct claim {
    const struct variable *variable;
    const struct type *declared; /* in the walk's names */
    const struct value *value;
    const struct node *node; /* NULL for an input or a weight */
    size_t position;
    struct claim *upstream;
    bool refuted;
};

/* A finding, and where the walk made it. */
struct note {
    struct finding finding;
    size_t position;
    const struct node *node;
    const struct argument *argument; /* the first that the reason names */
    bool malformed;                  /* see WELL_FORMED */
};

/* A case that is still to be walked. */
struct pending_case {
    requirement_vector when;
    bool unusual;
};

typedef VECTOR(struct pending_case) pending_vector;

/* A type that has been shown lately. */
struct shown {
    const struct tensor *tensor;
    const struct type *type;
};

struct walk {
    struct context *ctx;
    const struct program *program;
    struct walk_options *options;
    struct facts facts;
    struct walk_details details;
    VECTOR(struct note) notes;

    struct pending_case current; /* its `when` grows with each choice */
    pending_vector *pending;     /* the other side of each */
    bool presumed;               /* see presume() */
    size_t local_choices;        /* how many were made in trials, and so parted nothing */

    size_t position;       /* of the newest node, from 1 */
    enum certainty within; /* TRIAL or AGAIN inside such a subgraph, and otherwise RUNS */
    size_t failures;       /* nodes refused or not checked */
    bool formula_lost;     /* see no_formula() */
    const void *setting;
    struct table tests, joined_tests; /* see note_test() */

    /* Why the current node is unwinding; NODE_CHECKED if a fault is the cause. */
    enum outcome outcome;
    const char *reason;
    const struct argument *culprit;

    struct table declared;    /* name to struct operation */
    struct table input_names; /* the symbols in the inputs' shapes */
    struct table claimed;     /* a declared type to the same in the walk's names */
    bool checks_declarations;
    int64_t *allowance; /* see tensor/premises.h */
    bool usually_runs;  /* an earlier case that is not unusual does */
    bool is_traced;     /* the example lies in this case */
    VECTOR(struct claim *) claims;
    VECTOR(struct storage *) storages;
    bool holds_sequence; /* of tensors that are not listed, and so have no storage */
    struct step last;    /* the newest node's */
    struct shown shown[32];
};

/* ---- walk.c ---- */

/* Gives a variable its value. */
void walk_assign(struct walk *walk, struct variable *variable, const struct value *value);

/* Visits each of a graph's nodes. Its inputs have their values. */
void walk_graph(struct walk *walk, const struct graph *graph);

/* What an output is once its graph has ended, which differs from its `value` if it was reshaped in place. */
const struct value *walk_result(struct walk *walk, struct variable *variable);

/* The value in the light of what is required. */
const struct value *walk_settled(struct walk *walk, const struct value *value);

/* ---- cases.c ---- */

/* Whether every name in the condition is a size of the inputs, and none a value. */
bool sizes_decide(struct step *step, const struct condition *condition);

/* ---- notes.c ---- */

/* Adds a note. Without a position it gets the newest. */
void walk_note(struct walk *walk, struct note note);

/* The same about a step's node, which it gives the finding. */
void step_note(struct step *step, enum truth verdict, const char *rule, const char *reason);

/* Of two branches' products, which start and end at these marks, drops those of one that is surely no costlier. */
void keep_costlier_branch(struct walk *walk, const size_t marks[3]);

/* The findings in the order of their nodes. It sets the details that speak of the first error. */
finding_vector walk_findings(struct walk *walk);

/* The type of a value, in the light of all that is required. */
const struct type *walk_type(struct walk *walk, const struct value *value);

/* ---- step.c and message.c ---- */

/* Unwinds to the walker. */
_Noreturn void step_stop(struct step *step, enum outcome outcome, const char *reason);

/* Whether data has been written into a tensor since the value was made. */
bool value_took_data(const struct value *value);

/* Expands a format of graph/step.h. */
const char *step_message(struct step *step, const char *format, va_list arguments);

/* The value, among the arguments or their items, that holds this very tensor; or NULL. Sets its place, with
 * `*item` SIZE_MAX outside a list. */
const struct value *step_find_tensor(const struct step *step, const struct tensor *tensor, size_t *index, size_t *item);

/* ---- claims.c ---- */

/* Holds a variable's new value against its declared type. `upstream` is the doubt of its node's arguments. */
void claims_note(struct walk *walk, struct variable *variable, const struct node *node, struct claim *upstream);

/* Sets `misdeclared`, given that of the node's arguments. */
void claims_follow(struct variable *variable, const struct variable *upstream);

/* Once the outermost graph is walked: doubts a run where values that may share a buffer differ in size. */
void claims_check_buffers(struct walk *walk);

/* Decides and drops the claims from this one on. */
void claims_settle(struct walk *walk, size_t first);

/* ---- declared.c ---- */

void declared_start(struct walk *walk);

/* The user's operator for the node, or NULL. */
const struct operation *declared_find(struct walk *walk, const struct node *node);

/* ---- memory.c ---- */

/* Fills in the details' two sizes. */
void memory_measure(struct walk *walk);

#endif
