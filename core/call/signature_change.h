/* call/signature_change.h: one comparison of two signatures, as its parts share it.
 *
 * A dialect's rules pair the parameters and note what changed in their order and passing. The types of the pairs and
 * the results are then checked in the same way for both dialects. */
#ifndef SHAPED_CALL_SIGNATURE_CHANGE_H
#define SHAPED_CALL_SIGNATURE_CHANGE_H

#include "call/bind.h"
#include "call/signature_compat.h"

/* The parameter that calls were written for, and the one that now receives their argument. */
struct handover {
    const struct parameter *written, *received;
};

struct change {
    struct context *ctx;
    enum direction direction;
    const struct signature *written;  /* the one that calls were written for: the old one, going backward */
    const struct signature *received; /* the one that they reach */
    VECTOR(struct handover) handovers;
    finding_vector *breaks;
};

/* What can break a call. Its id and its words depend on the direction. */
enum change_rule {
    RULE_NAME,
    RULE_VARIADIC,
    RULE_UNRECEIVED, /* a call may pass what nothing receives */
    RULE_UNFILLED,   /* a required parameter that calls do not know */
    RULE_INSERTED,
    RULE_RENAMED,
    RULE_MOVED,
    RULE_KEYWORD_ONLY,
    RULE_POSITIONAL_ONLY,
    RULE_OUT,
    RULE_PARAMETER_TYPE,
    RULE_LENGTH,
    RULE_ALIAS,
    RULE_DEFAULT_LOST,
    RULE_DEFAULT_CHANGED,
    RULE_CONTAINER_DEFAULT,
    RULE_RETURN_COUNT,
    RULE_RETURN_TYPE,
    RULE_RETURN_NAME,
    RULE_COUNT
};

/* Appends a break and returns it. The two are both parameters or both results; one of them may be NULL. */
struct finding *note_break(struct change *change, enum change_rule rule, const struct parameter *written,
                           const struct parameter *received);

/* Records a handover, and checks its defaults. */
void hand_over(struct change *change, const struct parameter *written, const struct parameter *received);

void pair_schema_parameters(struct change *change);
void pair_def_parameters(struct change *change);
void check_changed_types(struct change *change);

#endif
