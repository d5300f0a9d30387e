/* server/http/admission.h: whether a request may come in: its token, path, method, size and memory. */
#ifndef SHAPED_SERVER_HTTP_ADMISSION_H
#define SHAPED_SERVER_HTTP_ADMISSION_H

#include "server/http/exchange.h"

#define CHUNKED UINT64_MAX

/* What the headers say of the body: its size, or CHUNKED. */
uint64_t declared_body_size(struct MHD_Connection *connection);

/* Judges the headers. If it returns false, the refusal is the outcome. */
bool admit(struct exchange *exchange, const char *method, const char *path, uint64_t declared_size);

/* Adds bytes, already counted as received, to the body. If it returns false it has set `*refusal`. */
bool admit_bytes(struct exchange *exchange, const char *bytes, size_t size, struct reply *refusal);

/* Moves the bytes that the exchange holds to its spool. If it returns false it has set `*refusal`, in a new job. */
bool admit_to_spool(struct exchange *exchange, struct context *ctx, struct reply *refusal);

#endif
