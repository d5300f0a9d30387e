/* base/finding.h: one thing that a check found, whichever check it was. Every report is a list of these. */
#ifndef SHAPED_BASE_FINDING_H
#define SHAPED_BASE_FINDING_H

#include "base/context.h"

/* Every string lives at least as long as the job. All but `reason` may be NULL. */
struct finding {
    enum truth verdict; /* NO for a failure, UNKNOWN for what could not be told, YES for what fails nothing */
    const char *rule;   /* a stable id, by which users waive it: "input-range" */
    size_t line;        /* in `file`, from 1; 0 if there is none */
    const char *file;   /* as the user would open it */
    const char *path;   /* a JSON pointer to the place: "/inputs/ids", "/nodes/conv_3" */
    const char *reason; /* one sentence that names the place and both sides */
    const char *fix;

    const char *old, *new; /* the two sides as text: what was expected, and what was found */
    const char *example;   /* inputs that show it */
    const char *tensor;    /* the input, output, state or weight that it is about */
    const char *node, *op; /* the node of a graph that it is about */

    /* Where one cause shows in several places, the paths of all, with `path` first. */
    size_t path_count;
    const char *const *paths;

    size_t repeats; /* how many more like it were folded into it */
    bool waived;
};

typedef VECTOR(struct finding) finding_vector;

/* The worst verdict among those that are not waived; YES for none. */
enum truth findings_verdict(const finding_vector *findings);

/* The first with this verdict that is not waived, or NULL; and how many there are. */
const struct finding *findings_first(const finding_vector *findings, enum truth verdict);
size_t findings_count(const finding_vector *findings, enum truth verdict);

void findings_append(struct context *ctx, finding_vector *to, const finding_vector *from);

/* A copy in which findings that differ only in their node are one, with `repeats` and `paths`. */
finding_vector findings_folded(struct context *ctx, const finding_vector *findings);

/* The reason, after the node and its operator if it has them: "conv_3 (Conv): ...". */
const char *finding_text(struct context *ctx, const struct finding *finding);

#endif
