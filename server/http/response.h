/* server/http/response.h: replies as HTTP responses. */
#ifndef SHAPED_SERVER_HTTP_RESPONSE_H
#define SHAPED_SERVER_HTTP_RESPONSE_H

#include "api/query.h"
#include "server/http/library.h"

#define NO_MEMORY "the system has no memory to spare"
#define JSON_LINES "application/x-ndjson"

/* How much of a streamed response is made at a time. */
enum { STREAM_BLOCK = 16 << 10 };

/* A response that outlives the reply's job, or NULL if memory is short. */
struct MHD_Response *response_of(const struct reply *reply);

/* Writes a problem straight to the socket, since libmicrohttpd queues no response until an upload has ended, and a
 * refused one may never end. The caller then closes the connection. */
void response_send_mid_upload(int socket, const struct reply *problem);

#endif
