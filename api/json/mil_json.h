/* api/json/mil_json.h: the `mil` wrapper: a Core ML ValueType in a request. */
#ifndef SHAPED_API_JSON_MIL_JSON_H
#define SHAPED_API_JSON_MIL_JSON_H

#include "api/request.h"
#include "types/type.h"

/* `field` is the wrapper's value: an object in protobuf's JSON mapping, or the binary form in base64. */
const struct type *read_mil_type(struct request *request, struct field field);

#endif
