/* api/query.h: the query table, and the one way from a request's bytes to an answer's.
 *
 * HTTP, batch, the command line and the library all come through here, so they give the same bytes. */
#ifndef SHAPED_API_QUERY_H
#define SHAPED_API_QUERY_H

#include "api/request.h"

enum query_input {
    INPUT_JSON,
    INPUT_FILE, /* a file's bytes, with `fields` as URL parameters; or JSON, with "base64" or "file" beside them */
};

struct query {
    const char *name;
    const char *summary;       /* one line, for listings */
    const char *const *fields; /* every field that the request may have: FIELDS("sub", "super") */
    const char *example;       /* a request that answers yes; NULL for INPUT_FILE */
    enum query_input input;
    bool binary;       /* the answer is not JSON, so it cannot stand in a batch or a check */
    bool always_fails; /* over HTTP, an answer other than yes is a 422 even without `?fail` */

    /* Reads the request, writes every member of the answer but `ok`, and returns the verdict.
     * It may be run twice (see tensor/scope.h). */
    enum truth (*answer)(struct request *request);

    /* In place of that, for a query with findings. They are waived by the field `waive`, and only then written. */
    struct report *(*report)(struct request *request);

    /* Optional, and called first. It may replace the request, and returns another query to answer it, or NULL. */
    const struct query *(*redirect)(struct request *request);
};

/* The table, in the order of the docs. */
size_t query_count(void);
const struct query *query_at(size_t index);

/* Returns NULL if there is none of that name. */
const struct query *query_find(const char *name, size_t size);

/* Fails if there is none, with the nearest name. */
const struct query *query_named(struct context *ctx, const char *name, size_t size);

/* Its memory is the job's. */
struct reply {
    int status;                /* 200, or 400, 413 or 503 for a problem */
    enum truth verdict;        /* when the status is 200 */
    const struct query *query; /* NULL if the request named none */
    const char *content_type;
    const char *body; /* JSON is one line that ends in a newline */
    size_t size;
    struct filler filler;        /* follows the body */
    const struct report *report; /* if the query makes one */
    bool in_file;                /* the problem is a file's, and not the request's */
    bool names_file;             /* the problem is that the request names a file, and the caller lent no store */
};

/* 0 for yes, 1 for no, 2 for a problem, 3 for cannot tell. */
int reply_exit_code(const struct reply *reply);

struct url_parameter {
    const char *key, *value;
};

/* Starts a new job, first dropping the context's types if they have outgrown their budget. It never
 * fails: a fault becomes a problem object. */
struct reply query_run(struct context *ctx, const struct query *query, const char *body, size_t size,
                       const struct url_parameter *parameters, size_t parameter_count);

/* As that, but the request may name files under the folder `root`, unless that is NULL. */
struct reply query_run_under(struct context *ctx, const char *root, const struct query *query, struct file body,
                             const struct url_parameter *parameters, size_t parameter_count);

/* The same for one line of a batch: {"query": NAME, "request": {...}}. */
struct reply query_run_line(struct context *ctx, const char *root, struct file line);

/* As query_run() for INPUT_FILE, with a file that need not be in memory. */
struct reply query_run_source(struct context *ctx, const struct query *query, const struct source *source,
                              const struct url_parameter *parameters, size_t parameter_count);

/* Starts a new job as those do, for a caller that reads the request itself. */
void start_job(struct context *ctx, size_t request_size);

/* Answers a parsed request that may name files, within the current job. It never fails. Unless `written`, a reply with
 * a report has no body. */
struct reply query_run_with_files(struct context *ctx, const struct query *query, json_t *json,
                                  struct named_files *files, bool written);

/* Answers the request that stands in a field of `outer`, with more waivers if `waive` is given. A file that cannot be
 * read gives a problem. Any other fault passes on, pointing into that field. */
struct reply query_run_within(struct request *outer, const struct query *query, struct field field, struct field waive);

/* The query that a field names, which must be one that answers in JSON. */
const struct query *read_query(struct request *request, struct field field);

/* An RFC 9457 problem within the current job, for a caller's own refusals. `limit` may be NULL. It never fails. */
struct reply reply_problem(struct context *ctx, int status, const char *detail, const char *limit);

#endif
