/* triton/schema.c: the names and types in Triton's ModelConfig message. A map is a list of keys and values. */
#include "triton/schema.h"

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

static const struct pbtxt_field reshape[] = {{"shape", PBTXT_INT64, PBTXT_REPEATED}, {NULL}};
static const struct pbtxt_field input[] = {
    {"name", PBTXT_STRING},
    {"data_type", PBTXT_ENUM, .choices = data_types},
    {"format", PBTXT_ENUM, .choices = formats},
    {"dims", PBTXT_INT64, PBTXT_REPEATED},
    {"reshape", PBTXT_MESSAGE, .fields = reshape},
    {"is_shape_tensor", PBTXT_BOOL},
    {"allow_ragged_batch", PBTXT_BOOL},
    {"optional", PBTXT_BOOL},
    {"is_non_linear_format_io", PBTXT_BOOL},
    {NULL},
};
static const struct pbtxt_field output[] = {
    {"name", PBTXT_STRING},
    {"data_type", PBTXT_ENUM, .choices = data_types},
    {"dims", PBTXT_INT64, PBTXT_REPEATED},
    {"reshape", PBTXT_MESSAGE, .fields = reshape},
    {"label_filename", PBTXT_STRING},
    {"is_shape_tensor", PBTXT_BOOL},
    {"is_non_linear_format_io", PBTXT_BOOL},
    {NULL},
};
static const struct pbtxt_field batch_input[] = {
    {"kind", PBTXT_ENUM, .choices = batch_input_kinds},
    {"target_name", PBTXT_STRING, PBTXT_REPEATED},
    {"data_type", PBTXT_ENUM, .choices = data_types},
    {"source_input", PBTXT_STRING, PBTXT_REPEATED},
    {NULL},
};
static const struct pbtxt_field batch_output[] = {
    {"target_name", PBTXT_STRING, PBTXT_REPEATED},
    {"kind", PBTXT_ENUM, .choices = batch_output_kinds},
    {"source_input", PBTXT_STRING, PBTXT_REPEATED},
    {NULL},
};

/* ---- Versions ---- */

static const struct pbtxt_field latest[] = {{"num_versions", PBTXT_UINT32}, {NULL}};
static const struct pbtxt_field all[] = {{NULL}};
static const struct pbtxt_field specific[] = {{"versions", PBTXT_INT64, PBTXT_REPEATED}, {NULL}};
static const struct pbtxt_field version_policy[] = {
    {"latest", PBTXT_MESSAGE, PBTXT_ONEOF, .fields = latest},
    {"all", PBTXT_MESSAGE, PBTXT_ONEOF, .fields = all},
    {"specific", PBTXT_MESSAGE, PBTXT_ONEOF, .fields = specific},
    {NULL},
};

/* ---- Shared parts ---- */

static const struct pbtxt_field string_entry[] = {{"key", PBTXT_STRING}, {"value", PBTXT_STRING}, {NULL}};
static const struct pbtxt_field enabled[] = {{"enable", PBTXT_BOOL}, {NULL}};

/* ---- Optimization ---- */

static const struct pbtxt_field graph[] = {{"level", PBTXT_INT32}, {NULL}};
static const struct pbtxt_field graph_shape[] = {{"dim", PBTXT_INT64, PBTXT_REPEATED}, {NULL}};
static const struct pbtxt_field graph_input[] = {
    {"key", PBTXT_STRING},
    {"value", PBTXT_MESSAGE, .fields = graph_shape},
    {NULL},
};
static const struct pbtxt_field graph_bound[] = {
    {"batch_size", PBTXT_INT32},
    {"input", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = graph_input},
    {NULL},
};
static const struct pbtxt_field graph_spec[] = {
    {"batch_size", PBTXT_INT32},
    {"input", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = graph_input},
    {"graph_lower_bound", PBTXT_MESSAGE, .fields = graph_bound},
    {NULL},
};
static const struct pbtxt_field cuda[] = {
    {"graphs", PBTXT_BOOL},
    {"busy_wait_events", PBTXT_BOOL},
    {"graph_spec", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = graph_spec},
    {"output_copy_stream", PBTXT_BOOL},
    {NULL},
};
static const struct pbtxt_field plugin[] = {
    {"name", PBTXT_STRING},
    {"parameters", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = string_entry},
    {NULL},
};
static const struct pbtxt_field accelerators[] = {
    {"gpu_execution_accelerator", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = plugin},
    {"cpu_execution_accelerator", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = plugin},
    {NULL},
};
static const struct pbtxt_field optimization[] = {
    {"graph", PBTXT_MESSAGE, .fields = graph},
    {"priority", PBTXT_ENUM, .choices = priorities},
    {"cuda", PBTXT_MESSAGE, .fields = cuda},
    {"execution_accelerators", PBTXT_MESSAGE, .fields = accelerators},
    {"input_pinned_memory", PBTXT_MESSAGE, .fields = enabled},
    {"output_pinned_memory", PBTXT_MESSAGE, .fields = enabled},
    {"gather_kernel_buffer_threshold", PBTXT_UINT32},
    {"eager_batching", PBTXT_BOOL},
    {NULL},
};

/* ---- Scheduling ---- */

static const struct pbtxt_field queue_policy[] = {
    {"timeout_action", PBTXT_ENUM, .choices = timeout_actions},
    {"default_timeout_microseconds", PBTXT_UINT64},
    {"allow_timeout_override", PBTXT_BOOL},
    {"max_queue_size", PBTXT_UINT32},
    {NULL},
};
static const struct pbtxt_field queue_entry[] = {
    {"key", PBTXT_UINT64},
    {"value", PBTXT_MESSAGE, .fields = queue_policy},
    {NULL},
};
static const struct pbtxt_field dynamic_batching[] = {
    {"preferred_batch_size", PBTXT_INT32, PBTXT_REPEATED},
    {"max_queue_delay_microseconds", PBTXT_UINT64},
    {"preserve_ordering", PBTXT_BOOL},
    {"priority_levels", PBTXT_UINT64},
    {"default_priority_level", PBTXT_UINT64},
    {"default_queue_policy", PBTXT_MESSAGE, .fields = queue_policy},
    {"priority_queue_policy", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = queue_entry},
    {NULL},
};
static const struct pbtxt_field control[] = {
    {"kind", PBTXT_ENUM, .choices = control_kinds},   {"int32_false_true", PBTXT_INT32, PBTXT_REPEATED},
    {"fp32_false_true", PBTXT_REAL, PBTXT_REPEATED},  {"bool_false_true", PBTXT_BOOL, PBTXT_REPEATED},
    {"data_type", PBTXT_ENUM, .choices = data_types}, {NULL},
};
static const struct pbtxt_field control_input[] = {
    {"name", PBTXT_STRING},
    {"control", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = control},
    {NULL},
};
static const struct pbtxt_field initial_state[] = {
    {"data_type", PBTXT_ENUM, .choices = data_types},
    {"dims", PBTXT_INT64, PBTXT_REPEATED},
    {"zero_data", PBTXT_BOOL, PBTXT_ONEOF},
    {"data_file", PBTXT_STRING, PBTXT_ONEOF},
    {"name", PBTXT_STRING},
    {NULL},
};
static const struct pbtxt_field state[] = {
    {"input_name", PBTXT_STRING},
    {"output_name", PBTXT_STRING},
    {"data_type", PBTXT_ENUM, .choices = data_types},
    {"dims", PBTXT_INT64, PBTXT_REPEATED},
    {"initial_state", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = initial_state},
    {"use_same_buffer_for_input_output", PBTXT_BOOL},
    {"use_growable_memory", PBTXT_BOOL},
    {NULL},
};
static const struct pbtxt_field direct[] = {
    {"max_queue_delay_microseconds", PBTXT_UINT64},
    {"minimum_slot_utilization", PBTXT_REAL},
    {NULL},
};
static const struct pbtxt_field oldest[] = {
    {"max_candidate_sequences", PBTXT_INT32},
    {"preferred_batch_size", PBTXT_INT32, PBTXT_REPEATED},
    {"max_queue_delay_microseconds", PBTXT_UINT64},
    {"preserve_ordering", PBTXT_BOOL},
    {NULL},
};
static const struct pbtxt_field sequence_batching[] = {
    {"direct", PBTXT_MESSAGE, PBTXT_ONEOF, .fields = direct},
    {"oldest", PBTXT_MESSAGE, PBTXT_ONEOF, .fields = oldest},
    {"max_sequence_idle_microseconds", PBTXT_UINT64},
    {"control_input", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = control_input},
    {"state", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = state},
    {"iterative_sequence", PBTXT_BOOL},
    {NULL},
};
static const struct pbtxt_field step[] = {
    {"model_name", PBTXT_STRING},
    {"model_version", PBTXT_INT64},
    {"input_map", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = string_entry},
    {"output_map", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = string_entry},
    {"model_namespace", PBTXT_STRING},
    {NULL},
};
static const struct pbtxt_field ensemble[] = {
    {"step", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = step},
    {"max_inflight_requests", PBTXT_UINT32},
    {NULL},
};

/* ---- Instances and the rest ---- */

static const struct pbtxt_field resource[] = {
    {"name", PBTXT_STRING},
    {"global", PBTXT_BOOL},
    {"count", PBTXT_UINT32},
    {NULL},
};
static const struct pbtxt_field rate_limiter[] = {
    {"resources", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = resource},
    {"priority", PBTXT_UINT32},
    {NULL},
};
static const struct pbtxt_field secondary_device[] = {
    {"kind", PBTXT_ENUM, .choices = secondary_kinds},
    {"device_id", PBTXT_INT64},
    {NULL},
};
static const struct pbtxt_field instance_group[] = {
    {"name", PBTXT_STRING},
    {"kind", PBTXT_ENUM, .choices = instance_kinds},
    {"count", PBTXT_INT32},
    {"rate_limiter", PBTXT_MESSAGE, .fields = rate_limiter},
    {"gpus", PBTXT_INT32, PBTXT_REPEATED},
    {"secondary_devices", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = secondary_device},
    {"profile", PBTXT_STRING, PBTXT_REPEATED},
    {"passive", PBTXT_BOOL},
    {"host_policy", PBTXT_STRING},
    {NULL},
};
static const struct pbtxt_field parameter[] = {{"string_value", PBTXT_STRING}, {NULL}};
static const struct pbtxt_field parameter_entry[] = {
    {"key", PBTXT_STRING},
    {"value", PBTXT_MESSAGE, .fields = parameter},
    {NULL},
};
static const struct pbtxt_field warmup_input[] = {
    {"data_type", PBTXT_ENUM, .choices = data_types}, {"dims", PBTXT_INT64, PBTXT_REPEATED},
    {"zero_data", PBTXT_BOOL, PBTXT_ONEOF},           {"random_data", PBTXT_BOOL, PBTXT_ONEOF},
    {"input_data_file", PBTXT_STRING, PBTXT_ONEOF},   {NULL},
};
static const struct pbtxt_field warmup_entry[] = {
    {"key", PBTXT_STRING},
    {"value", PBTXT_MESSAGE, .fields = warmup_input},
    {NULL},
};
static const struct pbtxt_field warmup[] = {
    {"name", PBTXT_STRING},
    {"batch_size", PBTXT_UINT32},
    {"inputs", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = warmup_entry},
    {"count", PBTXT_UINT32},
    {NULL},
};
static const struct pbtxt_field operations[] = {{"op_library_filename", PBTXT_STRING, PBTXT_REPEATED}, {NULL}};
static const struct pbtxt_field transactions[] = {{"decoupled", PBTXT_BOOL}, {NULL}};
static const struct pbtxt_field agents[] = {{"agents", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = plugin}, {NULL}};
static const struct pbtxt_field metric[] = {{"family", PBTXT_STRING}, {NULL}};
static const struct pbtxt_field histogram[] = {{"buckets", PBTXT_REAL, PBTXT_REPEATED}, {NULL}};
static const struct pbtxt_field metric_control[] = {
    {"metric_identifier", PBTXT_MESSAGE, .fields = metric},
    {"histogram_options", PBTXT_MESSAGE, .fields = histogram},
    {NULL},
};
static const struct pbtxt_field metrics[] = {
    {"metric_control", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = metric_control},
    {NULL},
};

/* ---- The whole ---- */

const struct pbtxt_field triton_schema[] = {
    {"name", PBTXT_STRING},
    {"platform", PBTXT_STRING},
    {"backend", PBTXT_STRING},
    {"runtime", PBTXT_STRING},
    {"version_policy", PBTXT_MESSAGE, .fields = version_policy},
    {"max_batch_size", PBTXT_INT32},
    {"input", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = input},
    {"output", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = output},
    {"batch_input", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = batch_input},
    {"batch_output", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = batch_output},
    {"optimization", PBTXT_MESSAGE, .fields = optimization},
    {"dynamic_batching", PBTXT_MESSAGE, PBTXT_ONEOF, .fields = dynamic_batching},
    {"sequence_batching", PBTXT_MESSAGE, PBTXT_ONEOF, .fields = sequence_batching},
    {"ensemble_scheduling", PBTXT_MESSAGE, PBTXT_ONEOF, .fields = ensemble},
    {"instance_group", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = instance_group},
    {"default_model_filename", PBTXT_STRING},
    {"cc_model_filenames", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = string_entry},
    {"metric_tags", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = string_entry},
    {"parameters", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = parameter_entry},
    {"model_warmup", PBTXT_MESSAGE, PBTXT_REPEATED, .fields = warmup},
    {"model_operations", PBTXT_MESSAGE, .fields = operations},
    {"model_transaction_policy", PBTXT_MESSAGE, .fields = transactions},
    {"model_repository_agents", PBTXT_MESSAGE, .fields = agents},
    {"response_cache", PBTXT_MESSAGE, .fields = enabled},
    {"model_metrics", PBTXT_MESSAGE, .fields = metrics},
    {NULL},
};
