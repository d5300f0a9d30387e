/* tests/bench/query.c: `query NAME < REQUEST` prints the mean seconds that shaped_query() takes, or with
 * `files` after the name, shaped_ask(). */
#include <shaped/model.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int main(int argc, char **argv)
{
    static char request[64 << 20];
    size_t size = fread(request, 1, sizeof request, stdin);
    shaped_context *context = argc >= 2 ? shaped_context_new() : NULL;
    if (!context)
        return EXIT_FAILURE;
    shaped_answer answer = {0};
    shaped_ask_options options = {sizeof options, SHAPED_FORMAT_JSON};
    const shaped_report *report = NULL;
    long calls = 0;
    clock_t start = clock();
    do {
        for (long doubled = 2 * calls + 1; calls < doubled; calls++) {
            if (argc == 2)
                shaped_query(context, argv[1], request, size, &answer);
            else
                shaped_ask(context, argv[1], request, size, &options, &report);
        }
    } while (clock() - start < CLOCKS_PER_SEC / 10);
    printf("%g\n", (double)(clock() - start) / CLOCKS_PER_SEC / (double)calls);
    int status = report ? report->answer.status : answer.status;
    shaped_context_free(context);
    return status == 200 ? EXIT_SUCCESS : EXIT_FAILURE;
}
