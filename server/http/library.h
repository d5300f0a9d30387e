/* server/http/library.h: libmicrohttpd's functions, which only the daemon loads. */
#ifndef SHAPED_SERVER_HTTP_LIBRARY_H
#define SHAPED_SERVER_HTTP_LIBRARY_H

#include "base/late.h"

#include <microhttpd.h>

// clang-format off
#define MICROHTTPD_FUNCTIONS(X) \
    X(MHD_add_connection) X(MHD_add_response_header) X(MHD_create_response_from_buffer) \
    X(MHD_create_response_from_callback) X(MHD_destroy_response) X(MHD_get_connection_info) \
    X(MHD_get_connection_values) X(MHD_get_daemon_info) X(MHD_get_reason_phrase_for) \
    X(MHD_get_timeout) X(MHD_is_feature_supported) X(MHD_lookup_connection_value) \
    X(MHD_queue_response) X(MHD_resume_connection) X(MHD_run) \
    X(MHD_start_daemon) X(MHD_stop_daemon) X(MHD_suspend_connection)
// clang-format on

extern struct microhttpd {
    MICROHTTPD_FUNCTIONS(LATE_MEMBER)
} mhd;

/* Must come before any use of `mhd`. Fails if the library is missing. */
void microhttpd_load(struct context *ctx);

#endif
