/* tests/bench/verify.c: `verify < MODEL` prints the seconds from a model's bytes to its whole answer, as a mean. */
#include "api/query.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

extern const struct query query_verify;

int main(void)
{
    static char model[64 << 20];
    size_t size = fread(model, 1, sizeof model, stdin);
    struct context *ctx = context_new();
    bool valid = ctx;
    int calls = 0;
    clock_t start = clock();
    for (; valid && clock() - start < CLOCKS_PER_SEC / 2; calls++)
        valid = query_run(ctx, &query_verify, model, size, NULL, 0).verdict == YES;
    printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / calls);
    context_free(ctx);
    return valid ? EXIT_SUCCESS : EXIT_FAILURE;
}
