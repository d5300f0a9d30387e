/* tests/bench/query.c: `query NAME REQUEST` prints the seconds that shaped_query() takes, as a mean over many calls. */
#include <shaped/shaped.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { CALLS = 20000 };

int main(int argc, char **argv)
{
    shaped_context *context = argc == 3 ? shaped_context_new() : NULL;
    if (!context)
        return EXIT_FAILURE;
    shaped_answer answer;
    clock_t start = clock();
    for (int i = 0; i < CALLS; i++)
        shaped_query(context, argv[1], argv[2], strlen(argv[2]), &answer);
    printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / CALLS);
    shaped_context_free(context);
    return answer.status == 200 ? EXIT_SUCCESS : EXIT_FAILURE;
}
