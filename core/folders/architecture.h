/* folders/architecture.h: the weights that a type of model has, as statements over the keys of its config.
 *
 * docs/reference/folders.md describes the notation. Those that are built in are the files in architectures/, which
 * tools/architectures derives from transformers. Everything here lives in scratch. */
#ifndef SHAPED_FOLDERS_ARCHITECTURE_H
#define SHAPED_FOLDERS_ARCHITECTURE_H

#include "base/store.h"
#include "folders/formula.h"
#include "folders/pattern.h"

enum layer_kind {
    LAYER_NONE,
    LAYER_LINEAR,
    LAYER_TRANSPOSED,
    LAYER_EMBEDDING,
    LAYER_CONV,
    LAYER_NORM,
    LAYER_BATCHNORM
};

/* What a conversion does to the tensors that it gathers. */
struct conversion_step {
    enum step_kind { STEP_STACK, STEP_JOIN, STEP_CUT, STEP_TRANSPOSE, STEP_ALIGN, STEP_SHUFFLE, STEP_UNKNOWN } kind;
    int axes[2];
};

/* How names in a file become names in the model. Without steps it only renames. */
struct weight_conversion {
    VECTOR(struct pattern *) sources;
    name_vector targets;
    VECTOR(struct conversion_step) steps;
};

enum statement_kind {
    STATEMENT_TENSOR,      /* name: formula */
    STATEMENT_MODULE,      /* name: layer formula, bias if second; and its body */
    STATEMENT_IF,          /* formula, body and otherwise */
    STATEMENT_FOR,         /* for word in range(formula) */
    STATEMENT_USE,         /* the part called word */
    STATEMENT_KNOWN,       /* formula; otherwise nothing can be told */
    STATEMENT_REQUIRE,     /* formula; otherwise the config is refused */
    STATEMENT_TYPED,       /* keys have one of the kinds, which `word` spells */
    STATEMENT_SPLIT,       /* formula as word */
    STATEMENT_PREFIX,      /* word */
    STATEMENT_TIE,         /* formula to second */
    STATEMENT_OPTIONAL,    /* formula: patterns of weights that may be missing */
    STATEMENT_SPARE,       /* formula: patterns of weights that only training uses */
    STATEMENT_IGNORE,      /* formula: patterns of tensors that are skipped without a word */
    STATEMENT_UNQUANTIZED, /* formula: patterns of layers that are never quantized */
    STATEMENT_HEAD,        /* word: the layer that gives the logits */
    STATEMENT_GENERATES,   /* the class has generate() */
    STATEMENT_WEIGHTLESS,  /* keys: modules that may have no weights */
    STATEMENT_CONVERT,
};

typedef VECTOR(struct statement *) statement_vector;

struct statement {
    enum statement_kind kind;
    size_t line;
    const char *text; /* of its formula, as it is written */
    const char *word;
    const struct formula *formula, *second;
    VECTOR(const struct formula *) name; /* pieces to be joined */
    enum layer_kind layer;
    name_vector keys;
    unsigned kinds, item_kinds; /* bits by enum datum_kind */
    struct weight_conversion conversion;
    statement_vector body, otherwise;
};

/* `let name(parameters) = formula`, or the default of a key. */
struct definition {
    const char *name;
    name_vector parameters;
    const struct formula *formula;
    bool is_key;
};

/* A class, or a part that classes share. */
struct block {
    const char *name;
    statement_vector body;
};

struct architecture {
    const char *name;            /* the model type; NULL if a template gives none */
    bool is_template;            /* a name that the config lacks is then solved for */
    statement_vector statements; /* that all its classes share */
    VECTOR(struct block *) classes;
    struct table definitions, parts;
    const struct architecture *shared; /* has those that it lacks; NULL in the shared one itself */
};

/* Reads the definitions and parts that all architectures have. (catalog.c) */
const struct architecture *architecture_shared(struct context *ctx);

/* Reads a user's template, which may use what the built-in architectures share. Fails with the line at fault. */
const struct architecture *architecture_read(struct context *ctx, struct file text);

/* The text's own lines, without those that are shared. */
struct architecture *architecture_parse(struct context *ctx, struct file text);

/* NULL if none is built in for the model type. (catalog.c) */
const struct architecture *architecture_named(struct context *ctx, const char *model_type);

/* The model types that are built in, in order. (catalog.c) */
name_vector architecture_names(struct context *ctx);

/* Each gives NULL if it has none of that name. */
const struct definition *architecture_definition(const struct context *ctx, const struct architecture *architecture,
                                                 const char *name);
const struct block *architecture_part(const struct context *ctx, const struct architecture *architecture,
                                      const char *name);
const struct block *architecture_class(const struct architecture *architecture, const char *name);

#endif
