/* Times libshaped on the lines of a file, and prints the least CPU time per line in nanoseconds.
 *
 * `library subtype FILE` and `library unify FILE` read two types a line, between tabs. A hint and "union" may follow.
 */
#include <shaped/shaped.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { PASSES = 50, MAX_LINES = 1 << 16 };

struct job {
    char *text;
    const shaped_type *types[2];
    shaped_unify_options options;
};

static struct job jobs[MAX_LINES];

static bool subtype(shaped_context *context, const struct job *job)
{
    return shaped_subtype(context, job->types[0], job->types[1], NULL) != SHAPED_FAILED;
}

static bool unify(shaped_context *context, const struct job *job)
{
    const shaped_type *unified;
    return shaped_unify(context, job->types, 2, &job->options, &unified, NULL) != SHAPED_FAILED;
}

static void read_types(shaped_context *context, struct job *job)
{
    char *rest = job->text;
    job->types[0] = shaped_parse_type(context, strsep(&rest, "\t"));
    job->types[1] = shaped_parse_type(context, strsep(&rest, "\t"));
    const char *hint = strsep(&rest, "\t");
    job->options.hint = hint && *hint ? shaped_parse_type(context, hint) : NULL;
    job->options.default_to_union = rest && *rest;
}

static size_t read_jobs(FILE *file)
{
    size_t count = 0;
    for (size_t size = 0; count < MAX_LINES && getline(&jobs[count].text, &size, file) > 0; count++, size = 0)
        jobs[count].text[strcspn(jobs[count].text, "\n")] = '\0';
    return count;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(int argc, char **argv)
{
    FILE *file = argc == 3 ? fopen(argv[2], "r") : NULL;
    if (!file)
        return 2;
    size_t count = read_jobs(file);
    fclose(file);
    bool (*work)(shaped_context *, const struct job *) = !strcmp(argv[1], "subtype") ? subtype : unify;
    shaped_context *context = shaped_context_new();
    for (size_t i = 0; i < count; i++)
        read_types(context, &jobs[i]);

    double best = 0;
    bool done = true;
    for (int pass = 0; pass < PASSES && done; pass++) {
        double start = now();
        for (size_t i = 0; i < count; i++)
            done &= work(context, &jobs[i]);
        double time = now() - start;
        best = pass && best < time ? best : time;
    }
    if (done)
        printf("%.1f\n", best / (double)count);
    else
        fprintf(stderr, "%s\n", shaped_error(context).message);
    shaped_context_free(context);
    return !done;
}
