/* folders/blueprint.h: what one class of an architecture is for one config: its weights, its modules, and the rules by
 * which it is loaded. It lives in scratch. */
#ifndef SHAPED_FOLDERS_BLUEPRINT_H
#define SHAPED_FOLDERS_BLUEPRINT_H

#include "base/finding.h"
#include "folders/evaluate.h"
#include "formats/interface.h"

/* A formula where it stands. */
struct placed_formula {
    const struct formula *formula;
    const struct formula_variable *variables;
};

/* A side of an `if`, or a round of a loop, and the weights that there are only because of it. */
struct weight_condition {
    struct placed_formula test;
    size_t first, end;
    const struct weight_condition *outer;
};

struct wanted_weight {
    const char *name;
    struct shape shape; /* a size that is not static is open: see DATUM_OPEN and `solved_key` */
    const struct weight_condition *condition;

    /* The list that its shape is, from `first_axis` on; or with -1, one that it is somehow made from. */
    struct placed_formula sizes;
    int first_axis;

    bool dropped; /* a quantized form has taken its place */
};

struct wanted_module {
    const char *name;
    enum layer_kind layer;
    size_t first, end; /* its weights, and its members'. A layer's first is its `weight` */
};

struct scoped_conversion {
    const struct weight_conversion *conversion;
    const char *scope; /* the module whose names it concerns, without the prefix; NULL for the whole model */
};

/* Tensor parallelism must divide it. */
struct split_size {
    int64_t size;
    const char *noun;   /* "attention heads", or NULL */
    const char *module; /* where it is split */
    struct placed_formula source;
};

/* By their places among the weights. */
struct weight_tie {
    size_t target, source;
};

typedef VECTOR(struct pattern *) pattern_vector;

struct blueprint {
    struct evaluator evaluator;

    /* Unless its verdict is YES, the config is refused or not known, and the rest is incomplete. */
    struct finding obstacle;
    finding_vector *obstacles; /* if it is not NULL, it gets each obstacle instead, and the statements go on */

    VECTOR(struct wanted_weight) weights;
    VECTOR(struct wanted_module *) modules; /* outermost first */
    const char *prefix;                     /* of the base model's names; "" if there is none */
    const char *head;                       /* the layer that gives the logits, or NULL */
    bool generates;                         /* its class has generate() */
    VECTOR(struct scoped_conversion) conversions;
    VECTOR(struct weight_tie) ties;
    pattern_vector optional, spare, ignored;
    name_vector unquantized;
    VECTOR(struct split_size) splits;

    /* Modules that may have no weights, each after the last step of its parent's name, with * for a number. */
    name_vector weightless;
    bool lists_weightless; /* otherwise any name may be one */

    /* Private. */
    struct table weight_places, module_table;
};

/* `evaluator` is one that has just been started, and `model_class` may be NULL. */
struct blueprint *blueprint_draw(struct evaluator evaluator, const struct block *model_class);

/* Runs a part of the architecture, whose names follow `start` directly. Its weights come from `origin`, if there is
 * one. */
void blueprint_add_part(struct blueprint *blueprint, const char *part, const char *start,
                        const struct formula_variable *variables, const struct wanted_weight *origin);

/* NULL if there is none of that name. */
struct wanted_weight *blueprint_weight(const struct blueprint *blueprint, const char *name);
const struct wanted_module *blueprint_module(const struct blueprint *blueprint, const char *name);

/* Sets the obstacle, unless there is one. */
void blueprint_stop(struct blueprint *blueprint, struct finding obstacle);

/* The keys that decide one size of the weight. */
key_reading_vector keys_behind_size(const struct blueprint *blueprint, const struct wanted_weight *weight, int axis);

bool patterns_find(struct context *ctx, const pattern_vector *patterns, const char *name);

#endif
