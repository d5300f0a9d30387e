/* formats/jax/constraints.c: an export's constraints, such as `n >= 8`.
 *
 * The file keeps them only in the messages of the assertions in its StableHLO bytecode. That is a list of sections, one
 * of which holds every string, so neither the code nor the weights are read. */
#include "formats/jax/jax.h"

#include "formats/wire/bytes.h"
#include "parse/parse.h"

#define CONSTRAINTS_NODE "(constraints)"

enum { SECTION_STRINGS = 0, SECTION_IS_ALIGNED = 0x80 };

/* ---- The bytecode ---- */

struct cursor {
    struct context *ctx;
    struct flat_vector bytes;
    uint64_t at;
};

static unsigned take_byte(struct cursor *in)
{
    return (uint8_t)flat_signed_at(in->bytes, in->at++);
}

/* The zeros that end its first byte say how many more bytes it has. */
static uint64_t take_number(struct cursor *in)
{
    unsigned first = take_byte(in), more = first ? (unsigned)__builtin_ctz(first) : 8;
    uint64_t rest = 0;
    for (unsigned i = 0; i < more; i++)
        rest |= (uint64_t)take_byte(in) << 8 * i;
    return first ? (rest << 8 | first) >> (more + 1) : rest;
}

static void skip(struct cursor *in, uint64_t size)
{
    if (size > in->bytes.count - in->at)
        fail(in->ctx, "a part of it is longer than the whole");
    in->at += size;
}

/* Moves to the start of the section of strings, and returns its size. */
static uint64_t find_strings(struct cursor *in)
{
    for (const char *magic = "ML\xefR"; *magic; magic++)
        if (take_byte(in) != (uint8_t)*magic)
            fail(in->ctx, "its module is not MLIR bytecode");
    take_number(in);
    while (take_byte(in))
        ; /* the producer's name */
    for (;;) {
        unsigned kind = take_byte(in);
        uint64_t size = take_number(in), alignment = kind & SECTION_IS_ALIGNED ? take_number(in) : 1;
        skip(in, alignment ? (alignment - in->at % alignment) % alignment : 0);
        if ((kind & ~(unsigned)SECTION_IS_ALIGNED) == SECTION_STRINGS)
            return size;
        skip(in, size);
    }
}

/* The section has a count, that many lengths, and then the strings, each with a NUL after it. */
static struct file read_strings(struct context *ctx, const struct source *source, struct flat_vector module)
{
    struct cursor in = {ctx, module};
    uint64_t size = find_strings(&in);
    struct cursor end = in;
    skip(&end, size);
    for (uint64_t count = take_number(&in); count && in.at < end.at; count--)
        take_number(&in);
    struct file strings = source_read(ctx, source, module.at + in.at, in.at < end.at ? end.at - in.at : 0);
    if (!strings.size || strings.bytes[strings.size - 1])
        fail(ctx, "its strings are not where they should be");
    return strings;
}

/* ---- The messages ---- */

struct search {
    const struct source *source;
    struct flat_vector module;
    const dim_vector *names;
    requirement_vector found;
};

static struct dim input_name(struct context *ctx, struct dim symbol, void *state)
{
    const dim_vector *names = state;
    spend(ctx, (int64_t)names->count);
    for (size_t i = 0; i < names->count; i++)
        if (dim_same(names->items[i], symbol))
            return symbol;
    fail(ctx, "one is about %.80s, which no input has", dim_name(symbol));
}

/* The message ends: "Expected 'n - 8' to be greater or equal to 0, but found ...". */
static struct condition constraint_in(struct context *ctx, const char *message, const dim_vector *names)
{
    static const char opening[] = ". Expected '";
    const char *start = strstr(message, opening), *end = start ? strchr(start += strlen(opening), '\'') : NULL;
    bool equal = end && starts_with(end, "' to be equal to 0");
    if (!end || (!equal && !starts_with(end, "' to be greater or equal to 0")))
        fail(ctx, "one is worded in a new way");
    struct dim side = dim_substitute(ctx, parse_dim(ctx, start, (size_t)(end - start)), input_name, (void *)names);
    if (dim_is_unknown(side))
        fail(ctx, "one has no formula");
    return condition_of(side, equal ? EQUAL : AT_LEAST, dim_of(0));
}

static void find_constraints(struct context *ctx, void *argument)
{
    struct search *search = argument;
    struct file strings = read_strings(ctx, search->source, search->module);
    bool asserts = false, calls_export = false;
    name_vector messages = {0};
    for (const char *at = strings.bytes; at < strings.bytes + strings.size; at += strlen(at) + 1) {
        size_t size = strlen(at);
        asserts |= bytes_start_with(at, size, "Input shapes do not match the polymorphic shapes specification");
        calls_export |= bytes_start_with(at, size, "call_exported_");
        if (bytes_start_with(at, size, "Input shapes do not match the symbolic shape constraint"))
            PUSH(ctx, &messages, at);
    }
    /* Every variable is asserted to be at least 1, so without that message the others cannot be known by theirs. */
    if (!asserts)
        fail(ctx, "it has no assertion in the words that JAX uses");
    if (calls_export && messages.count)
        fail(ctx, "it calls another export, whose constraints look like its own");
    struct requirements all = {.node = CONSTRAINTS_NODE};
    for (size_t i = 0; i < messages.count; i++)
        if (!require(ctx, &all, constraint_in(ctx, messages.items[i], search->names)))
            fail(ctx, "one never holds");
    search->found = all.list;
}

void jax_read_constraints(struct context *ctx, const struct source *source, struct flat_vector module,
                          const dim_vector *names, struct interface *interface)
{
    struct search search = {source, module, names};
    if (!names->count)
        return;
    if (attempt(ctx, find_constraints, &search)) {
        interface->requires = search.found;
        return;
    }
    if (ctx->fault.kind != FAULT_INVALID)
        fail_again(ctx);
    PUSH(ctx, &interface->unchecked,
         {UNKNOWN, "guard-unreadable", .path = "/requires",
          .reason = formatted(ctx, "the export's constraints cannot be read: %s", ctx->fault.detail),
          .fix = "save its interface, and in that replace \"unchecked\" with the constraints under \"requires\""});
}
