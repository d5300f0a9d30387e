/* server/cli/command.h: the command table, and what a command is given when it runs.
 *
 * A command is `const struct command command_NAME` in server/cli/commands. Its parsing, its help, the manual page
 * and shell completion all come from that row. See also server/cli/asking.h and server/cli/output.h. */
#ifndef SHAPED_SERVER_CLI_COMMAND_H
#define SHAPED_SERVER_CLI_COMMAND_H

#include "api/query.h"

enum { EXIT_YES, EXIT_NO, EXIT_PROBLEM, EXIT_CANNOT_TELL };

/* Typed as `--name`, `--name VALUE` or `--name=VALUE`, anywhere among the operands, any number of times. */
struct command_option {
    const char *name;     /* "dim" */
    const char *value;    /* how help shows its value: "NAME=SIZE", "FILE", "text|json"; NULL for a switch */
    const char *help;     /* a phrase that starts in lower case */
    const char *fallback; /* its value when it is not given, or NULL */
};

#define OPTIONS(...) ((const struct command_option[]){__VA_ARGS__, {0}})
#define JSON_OPTION                                                                                                    \
    {                                                                                                                  \
        "json", NULL, "print the answer as JSON", NULL                                                                 \
    }

enum { ANY_NUMBER = 1 << 30 };

struct invocation {
    const struct command *command;
    struct context *ctx;
    char **operands; /* these and the options' values outlive every job */
    size_t operand_count;
    struct given_option *given;
    size_t given_count;
};

struct command {
    const char *name;
    const char *summary;  /* one line, as a sentence without its stop */
    const char *operands; /* "OLD NEW", "MODEL [NAME=TYPE]..."; NULL if there are none */
    size_t least_operands, most_operands;
    const struct command_option *options; /* OPTIONS(JSON_OPTION, {...}), or NULL */
    const char *details;                  /* more for --help, in lines of at most 100 columns; or NULL */
    const char *const *examples;          /* FIELDS("shaped model net.onnx", ...); the first is in `shaped --help` */
    bool is_about_types;                  /* help lists these apart, after the rest */
    bool reads_environment;               /* SHAPED_SOME_NAME stands for an option --some-name that is not given */

    /* Returns the exit code. It runs inside attempt(), so it may fail(): the fault is printed, as a problem object
     * under --json, and the exit code is EXIT_PROBLEM. */
    int (*run)(struct invocation *call);
};

/* The table, in the order of the help. Returns NULL past its end. */
const struct command *command_at(size_t index);

/* NULL if there is none. */
const struct command *command_find(const char *name);

/* Fails if there is none, with the nearest name. */
const struct command *command_named(struct context *ctx, const char *name);

/* The command for a path that is given with none: verify for a graph or for weights with a config, check for a check
 * file or a Triton repository, and model for the rest. NULL if the word is not meant as a path. */
const struct command *command_for_path(struct context *ctx, const char *path);

/* Sorts the arguments after the command's name into `call`, reordering them. `call->given` must have room for all.
 * Returns false if they ask for help. Fails on an unknown option or a wrong number of operands. */
bool read_arguments(struct invocation *call, char **arguments, size_t count);

struct given_option {
    const char *name, *value;
};

/* ---- Reading options. A name that the command lacks is never given. ---- */

/* The command's option of that name, or NULL. */
const struct command_option *option_find(const struct command *command, const char *name, size_t size);

/* Whether a switch is on. */
bool option_given(const struct invocation *call, const char *name);

/* The last value given, or the option's fallback. */
const char *option_value(const struct invocation *call, const char *name);

/* Every value given, in order, in scratch, ending in NULL. */
const char *const *option_values(const struct invocation *call, const char *name);

/* The position of the value among the choices in the option's `value`, "text|json". Fails on any other. */
int option_choice(const struct invocation *call, const char *name);

/* The value as a whole number, which may end in K, M or G for powers of 1024. Fails outside the range. */
int64_t option_number(const struct invocation *call, const char *name, int64_t least, int64_t most);

/* "SHAPED_SOME_NAME" for "some-name", in scratch. */
const char *option_variable(struct context *ctx, const char *name);

#endif
