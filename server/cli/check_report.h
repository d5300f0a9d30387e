/* server/cli/check_report.h: the results of `shaped check`, from a check file or a Triton repository, and their
 * outputs. */
#ifndef SHAPED_SERVER_CLI_CHECK_REPORT_H
#define SHAPED_SERVER_CLI_CHECK_REPORT_H

#include "base/context.h"

/* Only `message` is always there. */
struct check_finding {
    enum truth verdict; /* NO for a failure, UNKNOWN for what could not be told, YES for a remark that fails nothing */
    const char *rule;   /* a stable id */
    const char *file;   /* as the user would open it */
    size_t line;        /* from 1; 0 if there is none */
    const char *message;
    const char *fix;
};

/* One named check, or one model of a repository. Its verdict is the worst of its findings', and YES with none. */
struct check_result {
    const char *name;
    VECTOR(struct check_finding) findings;
};

typedef VECTOR(struct check_result) check_report;

enum report_format { REPORT_TEXT, REPORT_JSON, REPORT_JUNIT, REPORT_GITHUB };

/* Prints the report on standard output and returns the exit code. One with no results is "cannot tell". */
int print_check_report(struct context *ctx, const check_report *report, const char *subject, enum report_format format);

#endif
