/* parse/jax.c: what JAX adds to a tensor when it prints one, as in `f32<host>[8@data,4]{V:x}`, and its dtypes that hold
 * no numbers. */
#include "parse/grammar.h"

/* axes := name | "(" name, ... ")" */
static struct mesh_axes take_mesh_axes(struct scanner *in)
{
    name_vector names = {0};
    bool several = scan_char(in, '(');
    do
        PUSH(in->ctx, &names, word_string(in, scan_word(in, "the name of a mesh axis")));
    while (several && scan_next(in, ')'));
    return (struct mesh_axes){names.count, names.items};
}

/* The role whose letter and colon come next, which it takes; or AXIS_ROLE_COUNT. */
static enum axis_role take_role(struct scanner *in)
{
    enum axis_role role = 0;
    while (role < AXIS_ROLE_COUNT && !scan_symbol(in, (char[]){AXIS_ROLE_LETTERS[role], ':', 0}))
        role++;
    return role;
}

/* roles := "{" (("V" | "U" | "R") ":" axes), ... "}" */
static bool take_roles(struct scanner *in, struct sharding *sharding)
{
    struct scanner ahead = *in;
    if (!scan_char(&ahead, '{') || take_role(&ahead) == AXIS_ROLE_COUNT)
        return false;
    scan_expect(in, '{');
    do {
        const char *start = in->at;
        enum axis_role role = take_role(in);
        if (role == AXIS_ROLE_COUNT || sharding->roles[role].count)
            scan_fail(in, start, "expected each of V:, U: and R: at most once");
        sharding->roles[role] = take_mesh_axes(in);
    } while (scan_next(in, '}'));
    return true;
}

/* tag := "<" name ">" */
static const char *take_tag(struct scanner *in, const char *wanted)
{
    if (!scan_char(in, '<'))
        return NULL;
    const char *tag = word_string(in, scan_word(in, wanted));
    scan_expect(in, '>');
    return tag;
}

/* shape := tag? "[" (dim ("@" axes)?), ... "]" roles? */
void take_sharded_shape(struct scanner *in, struct tensor *tensor)
{
    const char *start = in->at;
    struct sharding sharding = {.memory = take_tag(in, "host or any")};
    struct mesh_axes *over = NULL;
    dim_vector shape = {0};
    scan_expect(in, '[');
    for (bool more = scan_first(in, ']'); more; more = scan_next(in, ']')) {
        append_size(in, &shape, take_shape_entry(in));
        if (!scan_char(in, '@'))
            continue;
        sharding.over = over = over ? over : NEW(in->ctx, struct mesh_axes, MAX_RANK);
        over[shape.count - 1] = take_mesh_axes(in);
    }
    sharding.rank = tensor->rank = (int)shape.count;
    tensor->shape = shape.items;
    if (!take_roles(in, &sharding) && !over && !sharding.memory)
        return;
    in->blamed = start;
    tensor->sharding = sharding_intern(in->ctx, &sharding);
}

const struct type *take_jax_opaque(struct scanner *in, struct word name)
{
    bool is_key = word_is(name, "key") && *in->at == '<';
    if (!is_key && !(word_is(name, "float0") && *in->at == '['))
        return NULL;
    const char *kind = is_key ? take_tag(in, "a kind of key, such as fry") : "float0";
    struct tensor tensor = {is_key ? DTYPE_UINT32 : DTYPE_BOOL};
    take_sharded_shape(in, &tensor);
    const struct type *part = type_tensor(in->ctx, &tensor);
    return type_named_tuple(in->ctx, OPAQUE_ARRAY, &kind, &part, 1);
}
