/* base/limit.h: every bound on what a request may ask of the engine. Passing one is a FAULT_LIMIT. */
#ifndef SHAPED_BASE_LIMIT_H
#define SHAPED_BASE_LIMIT_H

/* X(identifier, name in answers, most allowed, what is counted) */
#define LIMITS(X)                                                                                                      \
    X(NESTING, "nesting", 128, "levels of nesting")                                                                    \
    X(RANK, "rank", 64, "dimensions in a shape")                                                                       \
    X(NAME, "name_length", 4096, "bytes in a name")                                                                    \
    X(TERMS, "expression_terms", 256, "terms in an expanded dimension")                                                \
    X(EXPRESSION, "expression_size", 2048, "names and operations in a dimension")                                      \
    X(EXPRESSION_DEPTH, "expression_depth", 40, "divisions, minima and maxima inside one another")                     \
    X(ARRAY, "array_bytes", 1 << 30, "bytes in a generated array")                                                     \
    X(UNION, "union_members", 16384, "members in a union")                                                             \
    X(TYPE, "type_size", 1000000, "parts in a type")                                                                   \
    X(DIRECTORY, "zip_directory", 32 << 20, "bytes in a zip archive's list of members")                                \
    X(JSON, "json_memory", 512 << 20, "bytes of parsed JSON")                                                          \
    X(MEMORY, "memory", 512 << 20, "bytes of working memory")                                                          \
    X(WORK, "work", 20000000, "steps of work beyond those that the input's size earns")

#define X(identifier, name, most, counted) LIMIT_##identifier,
enum limit { LIMITS(X) LIMIT_COUNT };
#undef X

#define X(identifier, name, most, counted) MAX_##identifier = (most),
enum { LIMITS(X) };
#undef X

struct limit_row {
    const char *name;
    long most;
    const char *counted;
};

extern const struct limit_row limit_rows[LIMIT_COUNT];

#endif
