"""Why the frameworks refused the cases, and the rules that may report each cause. See tests/support/refusals.py.

The patterns are matched against `COMMAND ID: WHY`. Write a row from the recorder's damage or the framework's error and
from the meaning of the rule in docs/reference, never from what shaped answers.
"""

import re
from typing import Any

from refusals import ABOUT_DTYPES, ABOUT_SHAPES, UNREADABLE, Cause

# A node that fails at every size is refused. One that fails at some sizes puts a condition on the inputs.
NODE_FAILS = "node-refused input-condition"

# A model may have a second fault, which shaped meets before the one that the framework met.
SECOND_FAULTS = (
    Cause(r"^compat random-pt2/016/", "output-size input-condition"),  # some sizes also fail at a reshape
    Cause(r"^verify ml/columns/OneHotEncoder-cats", "node-refused", ABOUT_SHAPES),  # where Reshape runs, Concat fails
    Cause(r"^fits operators/CONV_2D\.\d+/f32-i16-f32", "node-refused", ABOUT_DTYPES),  # it has no scales, and no kernel
    Cause(r"^verify architectures/qwen3vlmoe-\S+value_length", "key-value", "value_length"),  # keys use it, too
)

CHANGED_OUTPUTS = (
    Cause(r"^compat .*: output (result\S*|(?P<place>\S+)) has another dtype$", "output-dtype"),
    Cause(r"^compat .*: output (result\S*|(?P<place>\S+)) has another rank$", "output-rank"),
    Cause(r"^compat .*: output (result\S*|(?P<place>\S+)) has another size$", "output-size"),
    Cause(r"^compat decided/number/", "output-size"),  # it returns a size, and that changes
    Cause(r"^compat decided/member/.*: output .* is gone$", "output-removed"),
    Cause(r"^compat decided/keys/.*: output .* is gone$", "output-moved output-container"),
    Cause(r"^compat .*: (output result.* is gone|the containers differ)$", "output-container"),
    Cause(r"^compat .*: output (?P<place>\S+) is gone$", "output-renamed output-removed"),
)

# The id of a damaged model ends with the operator that was damaged. The runtime may notice only at a later node.
DAMAGED_OP = r"(^verify \S+/(?P<damaged_op>[A-Z]\w+)-[^/\s]+: .*?)?"
ONNX_RUNTIME = (
    Cause(r"Got invalid dimensions for input: (?P<place>\S+)", "input-size"),
    Cause(r"Invalid rank for input: (?P<place>\S+)", "input-rank"),
    Cause(r"Unexpected input data type", "input-dtype"),
    Cause(r"^fits .*Invalid input name: (?P<place>\S+)", "input-unexpected"),
    Cause(r"^compat .*Invalid input name: (?P<place>\S+)", "input-removed"),
    Cause(r"^fits .*Required inputs \(\['(?P<place>[^']+)", "input-missing"),
    Cause(r"^compat .*Required inputs \(\['(?P<place>[^']+)", "input-added input-optional"),
    Cause(r"Unsupported model IR version", "runtime-version", "IR version"),
    Cause(r"only \*guarantees\* support for .* opset", "runtime-version", "opset"),
    Cause(r"Missing opset in the model", "runtime-version node-refused", "imports no opset"),
    # The runtime expands an operator that it lacks, and then names a part of it.
    Cause(r"^verify load/kernel-(?P<place>\w+)-.*NOT_IMPLEMENTED", "runtime-kernel"),
    Cause(r"(Could not find an implementation|Failed to find kernel) for (?P<place>\w+)", "runtime-kernel"),
    Cause(r"is not a registered function/op", "runtime-kernel"),
    # Later opsets allow this, so it is the runtime that lacks it.
    Cause(r"Op \((?P<place>DFT)\) .* is_onesided and inverse", "runtime-kernel"),
    Cause(r"External initializer: .* out of bounds", "external-data", "cut off"),
    Cause(r"cannot get file size: No such file or directory \[(?P<place>.+)\]", "external-data", "missing"),
    Cause(r"Type Error: Type parameter \S+ of Optype \((?P<op>\w+)\)", "node-refused", ABOUT_DTYPES),
    Cause(r"Type Error: Type .* of input parameter .* of operator \((?P<op>\w+)\)", "node-refused", ABOUT_DTYPES),
    Cause(r"Type Error: Type .* of output arg \((?P<place>\S+)\)", "graph-malformed", ABOUT_DTYPES),
    Cause(rf"{DAMAGED_OP}Op \((?P<op>\w+)\) \[(Shape|Type)InferenceError\]", "node-refused"),
    Cause(r"^verify .*/(?P<op>[A-Z]\w+)-[^/]+: does not load: .*Exception during initialization", "node-refused"),
    Cause(rf"{DAMAGED_OP}(If node\. .*?)?\b(?P<op>\w+) node\. Nam", NODE_FAILS),
)

FALSE_DECLARATIONS = (
    Cause(r"^verify .* declared (dynamic|flexible), ", "declared-dynamic"),
    Cause(r"^verify .* (?P<place>\S+) is declared \[.*\],? and is \[", "declared-type"),
)

SIZE = r"\w+\.size\(\)\[\d+\]"
PLACED_SIZE = r"(?P<place>\w+)\.size\(\)\[\d+\]"
PYTORCH = (
    Cause(rf"Guard failed: {PLACED_SIZE} == \d+$", "input-size"),
    # Here the size is computed from other inputs', and has its bounds from them.
    Cause(rf"/(guard-hidden|mask-and-past)/.*Guard failed: {SIZE} [<>]= \d+$", "input-range input-tie"),
    Cause(rf"Guard failed: {PLACED_SIZE} [<>]= \d+$", "input-range"),
    Cause(r"Guard failed: (?P<place>\w+) == [\d.]+$", "input-type"),
    Cause(rf"Guard failed: {SIZE}( % \d+| \+ {SIZE})? == (0|(\d+ \* )?{SIZE})$", "input-tie input-condition"),
    Cause(r"Guard failed: ", "input-condition guard-false"),
    Cause(r"kwarg keyword mismatch", "input-moved"),
    Cause(r"^compat \S+/argument-container/.*Trying to flatten", "input-container"),
    Cause(r"^compat \S+/added-argument/compat-none-to-.*Trying to flatten", "input-added"),
    Cause(r"^compat \S+/added-argument/compat-\w+-to-none.*Trying to flatten", "input-removed"),
    Cause(r"^fits \S+/added-argument/fits-none-.*Trying to flatten", "input-unexpected"),
    Cause(r"^fits \S+/added-argument/.*Trying to flatten", "input-missing"),
    Cause(r"(index|Target) -?\d+ (is )?out of (bounds|range)|index out of range|out of DATA bounds", NODE_FAILS),
    Cause(r"Dimension out of range|Output size is too small|is invalid for input of size", NODE_FAILS),
    Cause(r"Kernel size can't be greater than actual input size|length \(\d+\) exceeds dimension size", NODE_FAILS),
    Cause(r"Number of elements of source < number of ones|deform_conv2d_forward_kernel", NODE_FAILS),
)

JAX = (
    Cause(r"JAX: Dtype mismatch for (args\[(?P<place>\d+)\]:)?", "input-dtype"),
    Cause(r"JAX: Rank mismatch for (args\[(?P<place>\d+)\]:)?", "input-rank"),
    Cause(r"JAX: Shape mismatch for (args\[(?P<place>\d+)\]\.)?", "input-size"),
    Cause(r"JAX: .* Division had remainder", "input-size"),
    Cause(r"JAX: .* Expected value >= \d+ for dimension variable", "input-range"),
    Cause(r"JAX: .* Found inconsistency between dimension size", "input-tie"),
    Cause(r"JAX: Error refining shapes\. The constraints are", "input-condition"),
    Cause(r"^fits jax/\S+/missing: .*same pytree structure", "input-missing"),
    Cause(r"JAX: .*same pytree structure.* Python types differ", "input-container"),
    Cause(r"JAX: .*same pytree structure.*(pytree metadata|lengths do not match)", "input-moved"),
)

CORE_ML = (
    Cause(r"the shape of (?P<place>\w+) is outside its declared range", "input-range"),
    Cause(r"not those at one index of the enumerated lists", "input-shapes"),
    Cause(r"^compat .*the shapes are not declared", "input-range input-size input-shapes"),
    Cause(r"sizeRange no longer allows", "input-range"),
    Cause(r"a caller may load the function (?P<place>\w+)", "function-removed"),
    Cause(r"the function \w+ takes another shape", "input-size"),
    Cause(r"the default (shape|size) is (not among the enumerated|out of the shape)", "graph-malformed", "default"),
    Cause(r"the source model fails:|type inference in coremltools, with these sizes fixed, fails:", NODE_FAILS),
)

LITERT_NODE = r"Node number \d+ \((?P<op>\w+)\) failed"
LITERT_DTYPES = r"((b|bf|c|f|i|u|u?int)\d+|string)(-\w+)*"
LITERT = (
    Cause(r"Attempting to resize dimension", "input-size"),
    Cause(r"Cannot set tensor: Got value of type .* name: serving_default_(?P<place>\w+)", "input-dtype"),
    Cause(r"tensor->dims->size != dims\.size\(\)", "input-rank"),
    Cause(r"Invalid number of inputs provided", "input-missing"),
    Cause(r"Invalid Input name \((?P<place>\w+)\)", "input-renamed input-removed"),
    Cause(r"Tensor \d+ is invalidly specified in schema", "graph-malformed"),
    Cause(rf"complex_support\.cc:\d+ output->type != .*{LITERT_NODE}", "graph-malformed", ABOUT_DTYPES),
    Cause(rf"Unsupported output datatype for Random.*{LITERT_NODE}", "graph-malformed node-refused", ABOUT_DTYPES),
    Cause(rf"bitcast\.cc:\d+ input->dims.*{LITERT_NODE}", NODE_FAILS),  # the last size must make up the wider dtype
    Cause(rf"quantization\.type != .*{LITERT_NODE}", "node-refused", "scale"),
    # In the suite of operators, an id ends with what was changed.
    Cause(rf"^\w+ operators/\S+/{LITERT_DTYPES}: (.*{LITERT_NODE})?", "node-refused", ABOUT_DTYPES),
    Cause(rf"^\w+ operators/\S+/(scale|zero): .*{LITERT_NODE}", "node-refused", "scale|zero point"),
    Cause(rf"^\w+ operators/\S+/rank\d+: .*{LITERT_NODE}", "node-refused", ABOUT_SHAPES),
    Cause(r"^fits operators/\S+/empty\d+: the interpreter crashes", NODE_FAILS),
    Cause(LITERT_NODE, NODE_FAILS),
    Cause(r"^fits operators/(?P<op>\w+)\..*(MirrorPad paddings must be|Unhandled LSTM kernel type)", NODE_FAILS),
)

TRANSFORMERS = (
    Cause(r"^compat .*size mismatch for (?P<place>\S+):", "weight-resized"),
    # transformers renames the tensors of some types as it loads them, and shaped gives the names in the file.
    Cause(r"^verify all/\S+: (\S+\.)?(?P<word>\w+) edited from .* \d+ mismatched", "weight-shape"),
    Cause(r"^verify popular/(gemma3|llava|qwen2_vl|vit)/.* \d+ mismatched", "weight-shape"),
    Cause(r"\d+ mismatched, such as (?P<place>\S+):", "weight-shape"),
    Cause(r"\d+ missing, such as (?P<place>[\w.]+)", "weight-missing"),
    Cause(r" removed: .*automatic conversion of the weights", "weight-parts"),
    Cause(r"StrictDataclassClassValidationError", "config-refused"),
    # These errors of quantised folders do not say what is wrong, but the id does.
    Cause(r"^verify \S+/more-layers: NotImplementedError", "weight-missing"),
    Cause(
        r"^verify \S+/part-missing: .*automatic conversion of the weights", "weight-missing weight-parts weight-shape"
    ),
    Cause(r"^verify \S+/(other-groups|other-kv-heads|config-forgotten): RuntimeError", "weight-shape"),
)

PEFT = (
    Cause(r"PEFT passes over \d+ of \d+ tensors, such as (?P<place>\S+)", "adapter-dropped"),
    Cause(r"^verify lora/\S+/(rank-edited|ranks-forgotten): .*size mismatch", "adapter-rank"),
    Cause(r"^verify lora/.*size mismatch", "adapter-shape"),
    Cause(r"^verify lora/.*KeyError: ", "adapter-missing"),
    Cause(r"has no attribute 'prepare_inputs_for_generation'", "adapter-task"),
    Cause(r"No modules were targeted for adaptation", "adapter-target"),
)

LLAMA_CPP = (
    Cause(r"tensor '(?P<place>\S+)' has wrong shape", "weight-shape"),
    Cause(r"missing tensor '(?P<place>\S+)'", "weight-missing"),
    Cause(r"wrong number of tensors", "weight-extra"),
    Cause(r"key not found in model: (?P<place>\S+)", "key-missing"),
    Cause(r"cannot find tokenizer merges", "key-missing", r"tokenizer\.ggml\.merges"),
    Cause(r"cannot find tokenizer vocab", "key-missing", r"tokenizer\.ggml\.tokens"),
    Cause(r"key (?P<place>\S+) has wrong type", "key-type"),
    Cause(r"id_to_token\.size\(\) == token_to_id\.size\(\)|out of array bounds for toktypes", "tokenizer"),
    Cause(r"GGML_ASSERT\(hparams\.n_expert_used", "key-value", "expert_used_count"),
    Cause(r"GGML_ASSERT\(hparams\.rope_scaling|invalid n_rot", "key-value", "rope"),
    Cause(r"GGML_ASSERT\(n_embd_head", "key-value", "head"),
)

DAMAGED_FILES = (
    Cause(r"/[\w-]*trailing-bytes?: .*file not fully covered", UNREADABLE, "follow its last tensor"),
    Cause(r"file not fully covered|invalid header length|not within the file bounds", UNREADABLE, "cut off"),
    Cause(r"data was truncated|unexpected EOF|failed finding central directory", UNREADABLE, "cut off"),
    Cause(r"/[\w-]*cut-(in-header|metadata): ", UNREADABLE, "cut off"),
    Cause(r"/(overlap|same-bytes): .*invalid offset for tensor", UNREADABLE, "overlap"),
    Cause(r"/(hole|late-start): .*invalid offset for tensor", UNREADABLE, "belong to no tensor"),
    Cause(r"invalid shape, data type, or offset", UNREADABLE, "offsets"),
    Cause(r"invalid JSON in header: unknown variant", UNREADABLE, "dtype"),
    Cause(r"invalid JSON in header: invalid type", UNREADABLE, "metadata"),
    Cause(r"invalid JSON in header: trailing characters", UNREADABLE, "not valid JSON"),
    Cause(r"slicing for subbytes dtypes", UNREADABLE, "whole bytes"),
    Cause(r"failed locating file (data|constants)/", UNREADABLE, "storage .* is missing"),
    Cause(r"failed locating file data\.pkl", UNREADABLE, r"data\.pkl|no PyTorch checkpoint"),
    Cause(r"record size .* does not match expected size", UNREADABLE, r"storage .* has \d+ bytes"),
    Cause(r'hasRecord\("version"\)', UNREADABLE, '"version" is missing'),
    Cause(r"Trying to resize storage", UNREADABLE, "outside its storage"),
    Cause(r"Cannot copy out of meta tensor", UNREADABLE, "meta device"),
    Cause(r"/dcp-missing-shard: ", UNREADABLE, "shard .* is missing"),
    Cause(r"/dcp-missing-metadata: ", UNREADABLE, r"\.metadata is missing"),
    Cause(r"GGUFv1 is no longer supported|this GGUF file is version", UNREADABLE, "of version"),
    Cause(r"not a multiple of block size", UNREADABLE, "blocks .* do not divide"),
    Cause(r"failed to open GGUF file", UNREADABLE, "split .* is missing"),
    Cause(r"illegal split file idx", UNREADABLE, "give the first"),
)

# Triton's error is not recorded, so these go by the start of the id, which names the damage.
TRITON_DAMAGE = {
    "ensemble/(unstated|version)": "step-model",
    "ensemble/no-folder": "version-missing",
    r"ensemble/(\S*larger-batch|batch-\d+-into|\d+-rows-into-batch)": "step-batch-size",
    "ensemble/output-listed-twice": "step-key",
    "ensemble/spare-input": "flow-unused",
    "ensemble/with-": "ensemble-setting",
    "ensemble/computed-size": "edge-dims",
    "ensemble/two-streams": "flow-decoupled",
    "ensemble/cached-stream|cache/": "response-cache",
    "ensemble/graph-of-a-step|requests/(width|image)|warmup/graph": "dims-fail",
    "ensemble/output-misfits|outputs/(declared-and-untrue|window-past)": "output-differs",
    "outputs/stale-inner-batch": "batch-dimension",
    "outputs/": "dims-differ",
    "requests/(baked-batch|table-of)": "batch-fails",
    "requests/(more-rows|batch-comes-second|scalar-for-a-batch)": "batch-rows",
    "requests/shapeless-input": "rank-differs",
    "requests/input-listed-twice": "input-count",
    "requests/stored-input": "optional-input",
    "files/product": "node-refused",
    "files/(index-as-float|inner-dtype)": "declared-type",
    "files/unknown-operator": "runtime-kernel",
    "files/external": "external-data",
    "labels/": "label-file",
    "(batch-output|states)/unknown-": "tensor-unknown",
    "batch-input/counts-as-integers|(sequence|states)/other-dtype": "dtype-differs",
    "batch-output/": "batch-output",
    "batch-input/": "batch-input",
    "sequence/(slots-overused|oldest-prefers-more)|filled/preferred-size": "batch-size",
    "sequence/batching-library|parameters/": "parameter-invalid",
    "sequence/": "sequence-control",
    "states/": "sequence-state",
    "warmup/": "warmup-invalid",
    "platform/|folders/(dot-folder-sorts-first|first-version-empty)": "backend-unknown",
    "queues/": "queue-policy",
    "instances/profile": "tensorrt-only",
    "instances/": "instance-group",
    "metrics/": "model-metrics",
    r"optimization/\S+-accelerator": "accelerator-invalid",
    "filled/empty-reshape": "reshape-invalid",
    "filled/input-without-dims": "tensor-incomplete",
    "filled/size-of-zero": "size-invalid",
    "folders/suffix-on-latest": "model-file",
    "folders/(dot-folder|huge-number|policy-)": "version-missing",
    # A random repository has wrong dims or batch sizes, and does not record which.
    r"random/\d+: Triton refuses": "dims-differ edge-dims step-batch-size",
    r"random/\d+: .* but a request": "dims-fail edge-dims output-differs step-batch-size",
}
TRITON = tuple(Cause(f"^check ({ids})", rules) for ids, rules in TRITON_DAMAGE.items())

CAUSES = (
    *SECOND_FAULTS, *TRITON, *CHANGED_OUTPUTS, *FALSE_DECLARATIONS, *TRANSFORMERS, *PEFT, *LLAMA_CPP, *DAMAGED_FILES,
    *JAX, *CORE_ML, *LITERT, *ONNX_RUNTIME, *PYTORCH,
)  # fmt: skip

BOTH_RAN = (
    r"the old model gives (.*); the new one gives (.*)",
    r" gives (.*) on the old, (.*) on the new;",
)
OUTPUT = r"(\S+)[ =]([a-z][\w.]*\d|(?:torch\.)?bool)\[([\d, ]*)\]"


def first_change(old: str, new: str) -> str:
    """What differs between the outputs that two models gave."""
    before, after = (
        {name: (dtype, re.findall(r"\d+", sizes)) for name, dtype, sizes in re.findall(OUTPUT, side)}
        for side in (old, new)
    )
    for name, (dtype, shape) in before.items():
        if name not in after:
            return f"output {name} is gone"
        new_dtype, new_shape = after[name]
        changes = {"dtype": dtype != new_dtype, "rank": len(shape) != len(new_shape), "size": shape != new_shape}
        if part := next((part for part, changed in changes.items() if changed), None):
            return f"output {name} has another {part}"
    return "the containers differ"


def describe(case: dict[str, Any]) -> str:
    both = next(filter(None, (re.search(pattern, case["why"]) for pattern in BOTH_RAN)), None)
    why = first_change(both[1], both[2]) if both else " ".join(case["why"].split())
    return f"{case['run'][0]} {case['id']}: {why}"
