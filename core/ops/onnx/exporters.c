/* ops/onnx/exporters.c: what well-known exporters declare falsely in every file, to no harm. */
#include "ops/onnx/onnx.h"

bool onnx_is_placeholder(const char *name, const struct tensor *declared, const struct tensor *found)
{
    /* onnxruntime-genai declares each of its constants a scalar. */
    if (starts_with(name, "/model/constants/"))
        return declared->rank == 0 && found->rank == 1;
    /* With a past, Optimum's merged decoder gives an empty tensor for each cache of the encoder. */
    return starts_with(name, "present.") && strstr(name, ".encoder.") && found->rank > 0 &&
           found->rank == declared->rank && dim_is(found->shape[0], 0);
}

bool onnx_is_nominal(const char *dimension)
{
    /* onnxruntime-genai leaves the size of a head open, for providers that compress the cache. Whisper's exporters
     * name the number of its mel bins. */
    return !strcmp(dimension, "kv_cache_dim") || !strcmp(dimension, "feature_size");
}
