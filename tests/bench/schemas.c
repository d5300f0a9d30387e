/* tests/bench/schemas.c: prints the seconds that libshaped takes to parse a schema, for the first time and again.
 * The schemas are the lines of standard input. */
#include "shaped/shaped.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { PASSES = 50, MOST_SCHEMAS = 1 << 16 };

static char *schemas[MOST_SCHEMAS];
static size_t count;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double time_each(shaped_context *context)
{
    double start = now();
    for (size_t i = 0; i < count; i++) {
        if (!shaped_parse_signature(context, schemas[i])) {
            fprintf(stderr, "%s: %s\n", schemas[i], shaped_error(context).message);
            exit(1);
        }
    }
    return (now() - start) / (double)count;
}

int main(void)
{
    for (size_t room = 0; count < MOST_SCHEMAS && getline(&schemas[count], &room, stdin) > 0; room = 0)
        count++;
    shaped_context *context = shaped_context_new();
    double first = INFINITY, again = INFINITY;
    for (int pass = 0; pass < PASSES; pass++) {
        shaped_context_clear(context);
        first = fmin(first, time_each(context));
        again = fmin(again, time_each(context));
    }
    shaped_context_free(context);
    printf("{\"first\": %g, \"again\": %g}\n", first, again);
    return 0;
}
