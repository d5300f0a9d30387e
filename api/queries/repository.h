/* api/queries/repository.h: checking a Triton model repository, for a request that may name files. */
#ifndef SHAPED_API_QUERIES_REPOSITORY_H
#define SHAPED_API_QUERIES_REPOSITORY_H

#include "api/files/named_files.h"
#include "api/query.h"
#include "api/report/report.h"

/* Its request is {"file": PATH}, with any `operators`, `runtime` and `waive`. It is not in the table of queries. */
extern const struct query query_repository;

#endif
