/* formats/triton_schema.c: the names and types in Triton's ModelConfig message. A map is a list of keys and values. */
#include "formats/triton_schema.h"

static const char *const data_types[] = {
    "TYPE_INVALID", "TYPE_BOOL",  "TYPE_UINT8", "TYPE_UINT16", "TYPE_UINT32", "TYPE_UINT64", "TYPE_INT8", "TYPE_INT16",
    "TYPE_INT32",   "TYPE_INT64", "TYPE_FP16",  "TYPE_FP32",   "TYPE_FP64",   "TYPE_STRING", "TYPE_BF16", NULL};
static const char *const formats[] = {"FORMAT_NONE", "FORMAT_NHWC", "FORMAT_NCHW", NULL};
static const char *const batch_input_kinds[] = {"BATCH_ELEMENT_COUNT",
                                                "BATCH_ACCUMULATED_ELEMENT_COUNT",
                                                "BATCH_ACCUMULATED_ELEMENT_COUNT_WITH_ZERO",
                                                "BATCH_MAX_ELEMENT_COUNT_AS_SHAPE",
                                                "BATCH_ITEM_SHAPE",
                                                "BATCH_ITEM_SHAPE_FLATTEN",
                                                NULL};
static const char *const batch_output_kinds[] = {"BATCH_SCATTER_WITH_INPUT_SHAPE", NULL};
static const char *const priorities[] = {"PRIORITY_DEFAULT", "PRIORITY_MAX", "PRIORITY_MIN", NULL};
static const char *const timeout_actions[] = {"REJECT", "DELAY", NULL};
static const char *const control_kinds[] = {"CONTROL_SEQUENCE_START", "CONTROL_SEQUENCE_READY", "CONTROL_SEQUENCE_END",
                                            "CONTROL_SEQUENCE_CORRID", NULL};
static const char *const secondary_kinds[] = {"KIND_NVDLA", NULL};
static const char *const instance_kinds[] = {"KIND_AUTO", "KIND_GPU", "KIND_CPU", "KIND_MODEL", NULL};

/* ---- Tensors ---- */

static const struct text_field reshape[] = {{"shape", TEXT_INT64, TEXT_REPEATED}, {NULL}};
static const struct text_field input[] = {
    {"name", TEXT_STRING},
    {"data_type", TEXT_ENUM, .choices = data_types},
    {"format", TEXT_ENUM, .choices = formats},
    {"dims", TEXT_INT64, TEXT_REPEATED},
    {"reshape", TEXT_MESSAGE, .fields = reshape},
    {"is_shape_tensor", TEXT_BOOL},
    {"allow_ragged_batch", TEXT_BOOL},
    {"optional", TEXT_BOOL},
    {"is_non_linear_format_io", TEXT_BOOL},
    {NULL},
};
static const struct text_field output[] = {
    {"name", TEXT_STRING},
    {"data_type", TEXT_ENUM, .choices = data_types},
    {"dims", TEXT_INT64, TEXT_REPEATED},
    {"reshape", TEXT_MESSAGE, .fields = reshape},
    {"label_filename", TEXT_STRING},
    {"is_shape_tensor", TEXT_BOOL},
    {"is_non_linear_format_io", TEXT_BOOL},
    {NULL},
};
static const struct text_field batch_input[] = {
    {"kind", TEXT_ENUM, .choices = batch_input_kinds},
    {"target_name", TEXT_STRING, TEXT_REPEATED},
    {"data_type", TEXT_ENUM, .choices = data_types},
    {"source_input", TEXT_STRING, TEXT_REPEATED},
    {NULL},
};
static const struct text_field batch_output[] = {
    {"target_name", TEXT_STRING, TEXT_REPEATED},
    {"kind", TEXT_ENUM, .choices = batch_output_kinds},
    {"source_input", TEXT_STRING, TEXT_REPEATED},
    {NULL},
};

/* ---- Versions ---- */

static const struct text_field latest[] = {{"num_versions", TEXT_UINT32}, {NULL}};
static const struct text_field all[] = {{NULL}};
static const struct text_field specific[] = {{"versions", TEXT_INT64, TEXT_REPEATED}, {NULL}};
static const struct text_field version_policy[] = {
    {"latest", TEXT_MESSAGE, TEXT_ONEOF, .fields = latest},
    {"all", TEXT_MESSAGE, TEXT_ONEOF, .fields = all},
    {"specific", TEXT_MESSAGE, TEXT_ONEOF, .fields = specific},
    {NULL},
};

/* ---- Shared parts ---- */

static const struct text_field string_entry[] = {{"key", TEXT_STRING}, {"value", TEXT_STRING}, {NULL}};
static const struct text_field enabled[] = {{"enable", TEXT_BOOL}, {NULL}};

/* ---- Optimization ---- */

static const struct text_field graph[] = {{"level", TEXT_INT32}, {NULL}};
static const struct text_field graph_shape[] = {{"dim", TEXT_INT64, TEXT_REPEATED}, {NULL}};
static const struct text_field graph_input[] = {
    {"key", TEXT_STRING},
    {"value", TEXT_MESSAGE, .fields = graph_shape},
    {NULL},
};
static const struct text_field graph_bound[] = {
    {"batch_size", TEXT_INT32},
    {"input", TEXT_MESSAGE, TEXT_REPEATED, .fields = graph_input},
    {NULL},
};
static const struct text_field graph_spec[] = {
    {"batch_size", TEXT_INT32},
    {"input", TEXT_MESSAGE, TEXT_REPEATED, .fields = graph_input},
    {"graph_lower_bound", TEXT_MESSAGE, .fields = graph_bound},
    {NULL},
};
static const struct text_field cuda[] = {
    {"graphs", TEXT_BOOL},
    {"busy_wait_events", TEXT_BOOL},
    {"graph_spec", TEXT_MESSAGE, TEXT_REPEATED, .fields = graph_spec},
    {"output_copy_stream", TEXT_BOOL},
    {NULL},
};
static const struct text_field plugin[] = {
    {"name", TEXT_STRING},
    {"parameters", TEXT_MESSAGE, TEXT_REPEATED, .fields = string_entry},
    {NULL},
};
static const struct text_field accelerators[] = {
    {"gpu_execution_accelerator", TEXT_MESSAGE, TEXT_REPEATED, .fields = plugin},
    {"cpu_execution_accelerator", TEXT_MESSAGE, TEXT_REPEATED, .fields = plugin},
    {NULL},
};
static const struct text_field optimization[] = {
    {"graph", TEXT_MESSAGE, .fields = graph},
    {"priority", TEXT_ENUM, .choices = priorities},
    {"cuda", TEXT_MESSAGE, .fields = cuda},
    {"execution_accelerators", TEXT_MESSAGE, .fields = accelerators},
    {"input_pinned_memory", TEXT_MESSAGE, .fields = enabled},
    {"output_pinned_memory", TEXT_MESSAGE, .fields = enabled},
    {"gather_kernel_buffer_threshold", TEXT_UINT32},
    {"eager_batching", TEXT_BOOL},
    {NULL},
};

/* ---- Scheduling ---- */

static const struct text_field queue_policy[] = {
    {"timeout_action", TEXT_ENUM, .choices = timeout_actions},
    {"default_timeout_microseconds", TEXT_UINT64},
    {"allow_timeout_override", TEXT_BOOL},
    {"max_queue_size", TEXT_UINT32},
    {NULL},
};
static const struct text_field queue_entry[] = {
    {"key", TEXT_UINT64},
    {"value", TEXT_MESSAGE, .fields = queue_policy},
    {NULL},
};
static const struct text_field dynamic_batching[] = {
    {"preferred_batch_size", TEXT_INT32, TEXT_REPEATED},
    {"max_queue_delay_microseconds", TEXT_UINT64},
    {"preserve_ordering", TEXT_BOOL},
    {"priority_levels", TEXT_UINT64},
    {"default_priority_level", TEXT_UINT64},
    {"default_queue_policy", TEXT_MESSAGE, .fields = queue_policy},
    {"priority_queue_policy", TEXT_MESSAGE, TEXT_REPEATED, .fields = queue_entry},
    {NULL},
};
static const struct text_field control[] = {
    {"kind", TEXT_ENUM, .choices = control_kinds},   {"int32_false_true", TEXT_INT32, TEXT_REPEATED},
    {"fp32_false_true", TEXT_REAL, TEXT_REPEATED},   {"bool_false_true", TEXT_BOOL, TEXT_REPEATED},
    {"data_type", TEXT_ENUM, .choices = data_types}, {NULL},
};
static const struct text_field control_input[] = {
    {"name", TEXT_STRING},
    {"control", TEXT_MESSAGE, TEXT_REPEATED, .fields = control},
    {NULL},
};
static const struct text_field initial_state[] = {
    {"data_type", TEXT_ENUM, .choices = data_types},
    {"dims", TEXT_INT64, TEXT_REPEATED},
    {"zero_data", TEXT_BOOL, TEXT_ONEOF},
    {"data_file", TEXT_STRING, TEXT_ONEOF},
    {"name", TEXT_STRING},
    {NULL},
};
static const struct text_field state[] = {
    {"input_name", TEXT_STRING},
    {"output_name", TEXT_STRING},
    {"data_type", TEXT_ENUM, .choices = data_types},
    {"dims", TEXT_INT64, TEXT_REPEATED},
    {"initial_state", TEXT_MESSAGE, TEXT_REPEATED, .fields = initial_state},
    {"use_same_buffer_for_input_output", TEXT_BOOL},
    {"use_growable_memory", TEXT_BOOL},
    {NULL},
};
static const struct text_field direct[] = {
    {"max_queue_delay_microseconds", TEXT_UINT64},
    {"minimum_slot_utilization", TEXT_REAL},
    {NULL},
};
static const struct text_field oldest[] = {
    {"max_candidate_sequences", TEXT_INT32},
    {"preferred_batch_size", TEXT_INT32, TEXT_REPEATED},
    {"max_queue_delay_microseconds", TEXT_UINT64},
    {"preserve_ordering", TEXT_BOOL},
    {NULL},
};
static const struct text_field sequence_batching[] = {
    {"direct", TEXT_MESSAGE, TEXT_ONEOF, .fields = direct},
    {"oldest", TEXT_MESSAGE, TEXT_ONEOF, .fields = oldest},
    {"max_sequence_idle_microseconds", TEXT_UINT64},
    {"control_input", TEXT_MESSAGE, TEXT_REPEATED, .fields = control_input},
    {"state", TEXT_MESSAGE, TEXT_REPEATED, .fields = state},
    {"iterative_sequence", TEXT_BOOL},
    {NULL},
};
static const struct text_field step[] = {
    {"model_name", TEXT_STRING},
    {"model_version", TEXT_INT64},
    {"input_map", TEXT_MESSAGE, TEXT_REPEATED, .fields = string_entry},
    {"output_map", TEXT_MESSAGE, TEXT_REPEATED, .fields = string_entry},
    {"model_namespace", TEXT_STRING},
    {NULL},
};
static const struct text_field ensemble[] = {
    {"step", TEXT_MESSAGE, TEXT_REPEATED, .fields = step},
    {"max_inflight_requests", TEXT_UINT32},
    {NULL},
};

/* ---- Instances and the rest ---- */

static const struct text_field resource[] = {
    {"name", TEXT_STRING},
    {"global", TEXT_BOOL},
    {"count", TEXT_UINT32},
    {NULL},
};
static const struct text_field rate_limiter[] = {
    {"resources", TEXT_MESSAGE, TEXT_REPEATED, .fields = resource},
    {"priority", TEXT_UINT32},
    {NULL},
};
static const struct text_field secondary_device[] = {
    {"kind", TEXT_ENUM, .choices = secondary_kinds},
    {"device_id", TEXT_INT64},
    {NULL},
};
static const struct text_field instance_group[] = {
    {"name", TEXT_STRING},
    {"kind", TEXT_ENUM, .choices = instance_kinds},
    {"count", TEXT_INT32},
    {"rate_limiter", TEXT_MESSAGE, .fields = rate_limiter},
    {"gpus", TEXT_INT32, TEXT_REPEATED},
    {"secondary_devices", TEXT_MESSAGE, TEXT_REPEATED, .fields = secondary_device},
    {"profile", TEXT_STRING, TEXT_REPEATED},
    {"passive", TEXT_BOOL},
    {"host_policy", TEXT_STRING},
    {NULL},
};
static const struct text_field parameter[] = {{"string_value", TEXT_STRING}, {NULL}};
static const struct text_field parameter_entry[] = {
    {"key", TEXT_STRING},
    {"value", TEXT_MESSAGE, .fields = parameter},
    {NULL},
};
static const struct text_field warmup_input[] = {
    {"data_type", TEXT_ENUM, .choices = data_types},
    {"dims", TEXT_INT64, TEXT_REPEATED},
    {"zero_data", TEXT_BOOL, TEXT_ONEOF},
    {"random_data", TEXT_BOOL, TEXT_ONEOF},
    {"input_data_file", TEXT_STRING, TEXT_ONEOF},
    {NULL},
};
static const struct text_field warmup_entry[] = {
    {"key", TEXT_STRING},
    {"value", TEXT_MESSAGE, .fields = warmup_input},
    {NULL},
};
static const struct text_field warmup[] = {
    {"name", TEXT_STRING},
    {"batch_size", TEXT_UINT32},
    {"inputs", TEXT_MESSAGE, TEXT_REPEATED, .fields = warmup_entry},
    {"count", TEXT_UINT32},
    {NULL},
};
static const struct text_field operations[] = {{"op_library_filename", TEXT_STRING, TEXT_REPEATED}, {NULL}};
static const struct text_field transactions[] = {{"decoupled", TEXT_BOOL}, {NULL}};
static const struct text_field agents[] = {{"agents", TEXT_MESSAGE, TEXT_REPEATED, .fields = plugin}, {NULL}};
static const struct text_field metric[] = {{"family", TEXT_STRING}, {NULL}};
static const struct text_field histogram[] = {{"buckets", TEXT_REAL, TEXT_REPEATED}, {NULL}};
static const struct text_field metric_control[] = {
    {"metric_identifier", TEXT_MESSAGE, .fields = metric},
    {"histogram_options", TEXT_MESSAGE, .fields = histogram},
    {NULL},
};
static const struct text_field metrics[] = {
    {"metric_control", TEXT_MESSAGE, TEXT_REPEATED, .fields = metric_control},
    {NULL},
};

/* ---- The whole ---- */

const struct text_field triton_schema[] = {
    {"name", TEXT_STRING},
    {"platform", TEXT_STRING},
    {"backend", TEXT_STRING},
    {"runtime", TEXT_STRING},
    {"version_policy", TEXT_MESSAGE, .fields = version_policy},
    {"max_batch_size", TEXT_INT32},
    {"input", TEXT_MESSAGE, TEXT_REPEATED, .fields = input},
    {"output", TEXT_MESSAGE, TEXT_REPEATED, .fields = output},
    {"batch_input", TEXT_MESSAGE, TEXT_REPEATED, .fields = batch_input},
    {"batch_output", TEXT_MESSAGE, TEXT_REPEATED, .fields = batch_output},
    {"optimization", TEXT_MESSAGE, .fields = optimization},
    {"dynamic_batching", TEXT_MESSAGE, TEXT_ONEOF, .fields = dynamic_batching},
    {"sequence_batching", TEXT_MESSAGE, TEXT_ONEOF, .fields = sequence_batching},
    {"ensemble_scheduling", TEXT_MESSAGE, TEXT_ONEOF, .fields = ensemble},
    {"instance_group", TEXT_MESSAGE, TEXT_REPEATED, .fields = instance_group},
    {"default_model_filename", TEXT_STRING},
    {"cc_model_filenames", TEXT_MESSAGE, TEXT_REPEATED, .fields = string_entry},
    {"metric_tags", TEXT_MESSAGE, TEXT_REPEATED, .fields = string_entry},
    {"parameters", TEXT_MESSAGE, TEXT_REPEATED, .fields = parameter_entry},
    {"model_warmup", TEXT_MESSAGE, TEXT_REPEATED, .fields = warmup},
    {"model_operations", TEXT_MESSAGE, .fields = operations},
    {"model_transaction_policy", TEXT_MESSAGE, .fields = transactions},
    {"model_repository_agents", TEXT_MESSAGE, .fields = agents},
    {"response_cache", TEXT_MESSAGE, .fields = enabled},
    {"model_metrics", TEXT_MESSAGE, .fields = metrics},
    {NULL},
};
