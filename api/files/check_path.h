/* api/files/check_path.h: `check` asked about a path, as the command is: a check file or a Triton repository. */
#ifndef SHAPED_API_FILES_CHECK_PATH_H
#define SHAPED_API_FILES_CHECK_PATH_H

#include "api/query.h"

/* For a request with "file": returns the query for a repository; or makes the check file the request, with paths
 * relative to it, and returns NULL. It returns NULL for any other request too. */
const struct query *check_follow_path(struct request *request);

#endif
