/* call/bind.h: which argument of a call goes to which parameter. It never looks at the values.
 *
 * Arguments are numbered from 0: the positional ones, then those passed by keyword. */
#ifndef SHAPED_CALL_BIND_H
#define SHAPED_CALL_BIND_H

#include "base/why.h"
#include "types/signature.h"

/* How a call is written. No keyword is repeated. */
struct call_form {
    size_t positional_count, keyword_count;
    const char *const *keywords;
};

enum { UNBOUND = -1 };

/* Both arrays are in scratch. */
struct bound_call {
    /* For each parameter, its argument; UNBOUND if it takes its default, and for `*args` and `**kwargs`. */
    int *argument_of;
    /* For each argument, its parameter, which may be `*args` or `**kwargs`; UNBOUND if a schema's `...` takes it. */
    int *parameter_of;
};

/* Binds as Python does, for both dialects. Returns false for too many arguments, an unknown keyword, a parameter
 * given twice or one left without a value. `why` may be NULL; its path is "/args/N" or "/kwargs/NAME". */
bool bind_call(struct context *ctx, const struct signature *signature, struct call_form form, struct bound_call *bound,
               struct why *why);

/* The argument's place in a request: "/args/N" or "/kwargs/NAME". */
const char *argument_path(struct context *ctx, struct call_form form, size_t argument);

static inline bool takes_position(const struct parameter *parameter)
{
    return parameter->passing == PASS_EITHER || parameter->passing == PASS_POSITIONAL;
}

static inline bool takes_keyword(const struct parameter *parameter)
{
    return parameter->passing == PASS_EITHER || parameter->passing == PASS_KEYWORD;
}

/* `*args` or `**kwargs`. */
static inline bool is_variadic(const struct parameter *parameter)
{
    return parameter->passing == PASS_REST || parameter->passing == PASS_REST_KEYWORDS;
}

/* How many parameters take a position. They come first. */
size_t positional_count(const struct signature *signature);

/* The first parameter that is passed this way, or UNBOUND. */
int parameter_passed(const struct signature *signature, enum passing passing);

/* Finds parameters by name, in constant time however many there are. Start one as `{signature}`. */
struct parameter_finder {
    const struct signature *signature;
    struct table by_name;
};

/* The parameter with this name, however it is passed, or UNBOUND. */
int find_parameter(struct context *ctx, struct parameter_finder *finder, const char *name);

#endif
