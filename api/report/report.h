/* api/report/report.h: the typed answer of a query that checks something, and the forms in which it is rendered last.
 */
#ifndef SHAPED_API_REPORT_REPORT_H
#define SHAPED_API_REPORT_REPORT_H

#include "api/report/lines.h"
#include "api/report/waiver.h"
#include "model/judge.h"

/* One named check, one model of a repository, or all that a command was asked. */
struct section {
    const char *name;
    finding_vector findings;
    const char *file; /* what it is about, if that is not the whole report's subject */
};

typedef VECTOR(struct section) section_vector;

/* A query's own report starts with this. Its verdict is that of its findings. It lives in scratch. */
struct report {
    /* The answer's members but `ok`, and the same for people. Both come after the waivers. */
    void (*put)(struct text *out, const struct report *report);
    void (*say)(struct lines *out, const struct report *report);

    finding_vector findings;
    waiver_vector waivers;
    const char *needs;       /* what a runtime must be, or NULL; it is told only with a yes */
    section_vector sections; /* only if it has parts that pass or fail by themselves */
};

/* How a remark starts that gives an assumption. */
#define ASSUMED "assumed: "

/* The report's findings as one section's: folded, each reason whole, and with a remark for each idle waiver. */
finding_vector report_remarks(struct context *ctx, const struct report *report);

/* ---- In JSON (findings.c) ---- */

/* The findings with one verdict that are not waived, folded, if there are any. If `whole`, each reason names its node.
 */
void put_any_findings(struct text *out, const char *key, const finding_vector *findings, enum truth verdict,
                      bool whole);

void put_needs(struct text *out, const struct report *report);

/* `waived` and `unused_waivers`, if there are waivers. */
void put_waived(struct text *out, const struct report *report);

/* `reason` and `path` unless the verdict is yes, then each no under `key`, `unchecked` and any `assumed`. */
void put_breaks(struct text *out, const char *key, const finding_vector *findings);

/* ---- For people (findings.c) ---- */

/* Of each list, but the errors. */
enum { MOST_LISTED = 20 };

/* What a finding's `old`, `new` and `example` are called in one command's output. */
struct finding_labels {
    const char *old, *new, *example;
};

/* Each no and each doubt as a heading and a few labelled lines, followed by an empty line. */
void say_breaks(struct lines *out, const finding_vector *findings, struct finding_labels labels);

/* The findings with one verdict under a heading, one to a line. */
void say_findings(struct lines *out, const char *heading, const finding_vector *findings, enum truth verdict);

/* What a runtime must be, what was assumed and waived, and the waivers that matched nothing. */
void say_granted(struct lines *out, const struct report *report);

/* ---- Tables of entries (entries.c) ---- */

struct entry_table {
    const char *title;  /* or NULL */
    bool unfolded;      /* names that differ only in a number keep a row each */
    bool natural_order; /* and not the file's */
    bool brief;         /* tensors have no ranges */
    bool noted;         /* rows have their keys, images and enumerated shapes */
    bool colons;        /* "name: type", in place of columns */
};

void say_entries(struct lines *out, const entry_vector *entries, struct entry_table table);

/* The same rows as an array, under the table's title. */
void put_entry_table(struct text *out, const entry_vector *entries, struct entry_table table);

/* ---- Whole reports (formats.c) ---- */

enum report_format { REPORT_TEXT, REPORT_JSON, REPORT_JUNIT, REPORT_GITHUB, REPORT_MARKDOWN };

/* Any format but JSON. `subject` is the file that was checked, and `name` what was asked of it. */
void render_report(struct lines *out, const struct report *report, const char *name, const char *subject,
                   enum report_format format);

/* A `say` for a report of sections. One without any is "cannot tell". */
void say_sections(struct lines *out, const struct report *report);

/* `passed`, `failed` and `undecided`. */
void put_tally(struct text *out, const section_vector *sections);

#endif
