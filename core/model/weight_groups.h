/* model/weight_groups.h: one finding for all the weights that are at fault in one way. */
#ifndef SHAPED_MODEL_WEIGHT_GROUPS_H
#define SHAPED_MODEL_WEIGHT_GROUPS_H

#include "base/finding.h"
#include "base/fold.h"

struct weight_group {
    struct finding first;   /* the caller's, for its first weight */
    const char *difference; /* the caller's, for them all: "float32 became float16" */
    VECTOR(const char *) paths;
    VECTOR(struct folded_name) names;
};

/* All zero is none. They live in scratch, in the order of their first weights. */
struct weight_groups {
    VECTOR(struct weight_group *) list;
    struct table by_key;
};

/* Counts a weight in the group that `key` stands for. A new group has no `difference` yet. */
struct weight_group *weight_groups_add(struct context *ctx, struct weight_groups *groups, const char *key,
                                       const char *name);

/* The same for the group with this rule and difference. The finding needs no reason, path or tensor. */
void weight_groups_note(struct context *ctx, struct weight_groups *groups, const char *name, struct finding first,
                        const char *difference);

/* Adds each group's finding, with all its paths. The reason is that of `first` and the difference; or for several,
 * "3 weights (h.{0..2}.bias): " and the difference. */
void weight_groups_report(struct context *ctx, const struct weight_groups *groups, finding_vector *findings);

/* The names from the `first` on, folded and cut short: "h.{0..2}.bias, lm_head.weight". It reorders them. */
const char *weight_group_names(struct context *ctx, struct weight_group *group, size_t first);

/* `first` with the group's paths. */
struct finding weight_group_finding(const struct weight_group *group);

#endif
