/* server/runtime/outlet.h: lines on their way to a descriptor that may stop taking them. Any thread may use one.
 *
 * A thread of its own does the writing, so nothing else ever waits for the reader. All but outlet_put() take NULL. */
#ifndef SHAPED_SERVER_RUNTIME_OUTLET_H
#define SHAPED_SERVER_RUNTIME_OUTLET_H

#include <stdbool.h>
#include <stddef.h>

struct outlet *outlet_open(int descriptor);

/* Queues a line that ends in a newline; or drops it, if a few MiB are waiting already. */
void outlet_put(struct outlet *outlet, const char *line, size_t size);

/* How many lines have been dropped, or could not be written. */
size_t outlet_dropped(struct outlet *outlet);

/* Waits at most a second for the queue to empty, and returns whether it did. */
bool outlet_flush(struct outlet *outlet);

/* Flushes it. If the reader has stalled, the thread and its memory are left for the end of the process. */
void outlet_close(struct outlet *outlet);

#endif
