/* tests/bench/floor.c: `floor PORT`, the floor for HTTP. It is libmicrohttpd on one thread, with the daemon's memory
 * for each connection, reading each body and sending one shared reply. It ends at SIGTERM. */
#include "server/http/loop.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <unistd.h>

static enum MHD_Result handle(void *response, struct MHD_Connection *connection, const char *path, const char *method,
                              const char *version, const char *upload, size_t *upload_size, void **state)
{
    (void)path, (void)method, (void)version, (void)upload;
    if (*state && !*upload_size)
        return MHD_queue_response(connection, MHD_HTTP_OK, response);
    *state = response;
    *upload_size = 0;
    return MHD_YES;
}

int main(int argc, char **argv)
{
    static char reply[] = "{\"ok\":true,\"type\":{\"kind\":\"tensor\",\"dtype\":\"float32\",\"shape\":[null,3]},"
                          "\"text\":\"f32[?,3]\"}\n";
    if (argc != 2)
        return EXIT_FAILURE;
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)strtol(argv[1], NULL, 10)),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    struct MHD_Response *response = MHD_create_response_from_buffer(strlen(reply), reply, MHD_RESPMEM_PERSISTENT);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
    if (!MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD, 0, NULL, NULL, handle, response, MHD_OPTION_SOCK_ADDR,
                          &address, MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY, MHD_OPTION_END))
        return EXIT_FAILURE;
    pause();
    return EXIT_SUCCESS;
}
