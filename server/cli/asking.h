/* server/cli/asking.h: what the commands that check files share: their options, and the way from a request to an exit
 * code. */
#ifndef SHAPED_SERVER_CLI_ASKING_H
#define SHAPED_SERVER_CLI_ASKING_H

#include "api/report/report.h"
#include "server/cli/output.h"

#define OPERATORS_OPTION                                                                                               \
    {                                                                                                                  \
        "operators", "FILE", "signatures of operators of your own, one to a line"                                      \
    }
#define WAIVE_OPTION                                                                                                   \
    {                                                                                                                  \
        "waive", "RULE:PATH", "let a finding pass; * in the path is any text, and a rule alone covers all"             \
    }
#define RUNTIME_OPTION                                                                                                 \
    {                                                                                                                  \
        "runtime", "NAME[:VERSION]",                                                                                   \
            "onnxruntime-cpu or onnxruntime-cuda must load it; onnx asks about the graph alone"                        \
    }
#define DIM_OPTION                                                                                                     \
    {                                                                                                                  \
        "dim", "NAME=SIZE", "fix a dimension, by its name or as INPUT[AXIS]"                                           \
    }
#define FUNCTION_OPTION                                                                                                \
    {                                                                                                                  \
        "function", "NAME", "ask about this Core ML function, or TensorFlow Lite signature"                            \
    }
#define FORMAT_OPTIONS {"format", "text|json|junit|github|markdown", "how to print the results", "text"}, JSON_OPTION

enum report_format chosen_format(const struct invocation *call);

/* A new value for an operand: the JSON that it spells, or else the text itself. */
json_t *typed_value(struct context *ctx, const char *text);

/* A new {"file": path}. */
json_t *file_reference(struct context *ctx, const char *path);

/* The request's member `field`, which `make` gives if there is none yet. */
json_t *container_at(json_t *request, const char *field, json_t *(*make)(void));

/* For each option that the commands about models share, gives the request an array of the values given, if any. */
void add_option_fields(const struct invocation *call, json_t *request);

/* The query of the command's own name. */
const struct query *command_own_query(const struct invocation *call);

/* Answers within the current job. Relative paths start from `folder`; if that is NULL, from the working directory, and
 * then "-" is standard input. */
struct reply ask_with_files(const struct invocation *call, const struct query *query, json_t *request,
                            const char *folder);

/* The reply's report. That of a problem has it as its one finding. `request` is NULL unless it was made of operands. */
const struct report *report_of(struct context *ctx, const struct reply *reply, json_t *request);

/* Prints the reply in the chosen format, and returns the exit code. `subject` is the file that was checked. */
int print_report(const struct invocation *call, const struct reply *reply, json_t *request, const char *subject);

/* Adds the options' fields, asks the command's own query, and prints its report. */
int ask_and_print(const struct invocation *call, json_t *request, const char *subject);

/* Runs `work` with a context of its own, for what must outlast the jobs of `ctx`. Its fault passes on to `ctx`. */
void with_holder(struct context *ctx, void (*work)(struct context *holder, void *argument), void *argument);

#endif
