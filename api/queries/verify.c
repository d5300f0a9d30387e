/* api/queries/verify.c: `verify`: walking a model file's graph from its inputs alone. */
#include "api/json/graph_json.h"
#include "api/query.h"
#include "formats/program.h"

static enum truth answer_verify(struct request *request)
{
    struct walk_options options = read_walk_options(request);
    struct program program = program_read(request->ctx, request->file.bytes, request->file.size);
    struct report report = walk_request(request, &program, &options, (struct field){0});
    put_report(request, &program, &report);
    return report.verdict;
}

const struct query query_verify = {
    .name = "verify",
    .summary = "Check that an ONNX or .pt2 graph can run, and that its declared types are true",
    .fields = FIELDS("dim", "operators", "values"),
    .input = INPUT_FILE,
    .answer = answer_verify,
};
