"""The `load` group: versions, CPU kernels, external data, and small models that ONNX Runtime refuses.

Needs onnx, onnxruntime and numpy.
"""

import os
from collections.abc import Callable
from pathlib import Path

import onnx
import onnx.parser
from deployed_judge import LEVELS, RUNTIME, TYPES, Recorder, Sizes, ordinary, outcomes, run, tidy
from onnx import ModelProto

DTYPES = ["float", "double", "float16", "bfloat16", "int8", "uint8", "int16", "int32", "int64", "uint64", "bool"]
SIZES = {"n": 3}
Damage = Callable[[Path], object]


def parse(graph: str, opset: int = 18, ir: int = 10, **domains: int) -> ModelProto:
    imports = {"": opset} | {domain.replace("_", "."): version for domain, version in domains.items()}
    listed = ", ".join(f'"{domain}": {version}' for domain, version in imports.items() if version)
    return onnx.parser.parse_model(f"<ir_version: {ir}, opset_import: [{listed}]> g {graph}")


def is_valid(model: ModelProto) -> bool:
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return False
    return True


def verify(
    recorder: Recorder, name: str, model: ModelProto, options: list[str], sizes: Sizes = SIZES, **more: str
) -> None:
    feed = ordinary(model, sizes)
    if not (results := run(model.SerializeToString(), [feed])):
        print(f"left out {name}: the runs disagree", flush=True)
        return
    recorder.save(name, model)
    recorder.add(f"{name}/verify", ["verify", f"{name}.onnx", *options], results[0], **more)
    if len(model.graph.node) > 20 and all(array.dtype.name in TYPES for array in feed.values()):
        recorder.fits(name, "fits", feed, results[0], options)


def versions(recorder: Recorder, models: dict[str, ModelProto], sizes: Sizes = SIZES) -> None:
    for name, model in models.items():
        tidy(model)
        verify(recorder, f"load/version-{name}", model, RUNTIME, sizes)


def relabelled(exported: bytes, ir: int) -> ModelProto:
    model = onnx.load_from_string(exported)
    model.ir_version = ir
    return model


def kernels(recorder: Recorder, graphs: dict[str, tuple[int, str]]) -> None:
    """For each graph, which has T for a dtype: up to two valid dtypes with no kernel, and as many with one."""
    for name, (opset, graph) in graphs.items():
        found: dict[bool, list[tuple[str, ModelProto]]] = {False: [], True: []}
        for dtype in recorder.chance.sample(DTYPES, len(DTYPES)):
            model = parse(graph.replace("T[", f"{dtype}["), opset)
            if not is_valid(model):
                continue
            outcome = outcomes(model.SerializeToString(), LEVELS.ORT_DISABLE_ALL, [ordinary(model, SIZES)])[0]
            # Python cannot hand bfloat16 to the runtime, so such a model is kept only if it does not load.
            if not isinstance(outcome, str) or outcome.startswith("does not load"):
                found[isinstance(outcome, str)].append((dtype, model))
        refused = sorted(found[True], key=lambda pair: pair[0] == "bfloat16")[:2]
        accepted = sorted(found[False], key=lambda pair: pair[0] == "float")[: max(len(refused), 1)]
        for dtype, model in refused + accepted:
            verify(recorder, f"load/kernel-{name}-{dtype}", model, RUNTIME, mentions=name)


def refusals(recorder: Recorder, models: dict[str, ModelProto]) -> None:
    """A model that is legal ONNX (IR 1 and 2 need no opset) may load elsewhere, so it is asked of this runtime."""
    for name, model in models.items():
        results = run(model.SerializeToString(), [ordinary(model, SIZES)]) or [{}]
        legal = isinstance(results[0], str) and (is_valid(model) or model.ir_version < 3)
        verify(recorder, f"load/small-{name}", model, RUNTIME if legal else [])


def external(recorder: Recorder, name: str, exported: bytes, sizes: Sizes, damage: Damage, location: str = "") -> None:
    """Saves the weights outside the model, and damages the largest file."""
    model, file = onnx.load_from_string(exported), f"load/external-{name}/model.onnx"
    tidy(model)
    path = recorder.out / file
    (path.parent / os.path.dirname(location)).mkdir(parents=True, exist_ok=True)
    layout = {"location": location} if location else {"all_tensors_to_one_file": False}
    onnx.save(model, path, save_as_external_data=True, **layout)
    files = sorted(entry for entry in path.parent.rglob("*") if entry.is_file() and entry != path)
    for entry in files:
        entry.chmod(0o644)
    data = max(files, key=os.path.getsize)
    damage(data)
    results = run(path, [ordinary(model, sizes)])
    assert results is not None
    recorder.add(f"load/external-{name}/verify", ["verify", file], results[0], damaged=True, mentions=data.name)


def resized(change: Callable[[int], int]) -> Damage:
    return lambda path: os.truncate(path, change(path.stat().st_size))


def unary(operator: str, result: str = "T[n,4]") -> str:
    return f"(T[n,4] x) => ({result} y) {{ y = {operator}(x) }}"


def binary(operator: str, result: str = "T[n,4]") -> str:
    return f"(T[n,4] a, T[n,4] b) => ({result} y) {{ y = {operator}(a, b) }}"


def record(recorder: Recorder, transformer: bytes, network: bytes) -> None:
    relu, add = unary("Relu").replace("T[", "float["), binary("Add").replace("T[", "float[")
    scaler = unary("ai.onnx.ml.Scaler<offset=[0.0], scale=[2.0]>").replace("T[", "float[")
    gelu = unary("com.microsoft.Gelu").replace("T[", "float[")
    text, picture = {"batch": 2, "length": 5}, {"batch": 1, "height": 32, "width": 32}
    versions(recorder, {f"ir{ir}": parse(relu, 13, ir) for ir in (3, 11, 13, 14, 15)})
    versions(recorder, {f"opset{opset}": parse(add, opset) for opset in (6, 7, 23, 24, 25, 26, 27)})
    versions(recorder, {f"ml{version}": parse(scaler, ai_onnx_ml=version) for version in (1, 5, 6)})
    versions(recorder, {f"microsoft{version}": parse(gelu, com_microsoft=version) for version in (1, 2)})
    versions(recorder, {"own-domain": parse(gelu.replace("microsoft", "example"), com_example=1)})
    versions(recorder, {f"bert-ir{ir}": relabelled(transformer, ir) for ir in (13, 14)}, text)
    kernels(
        recorder,
        {
            "Where": (18, "(bool[n] c, T[n] a, T[n] b) => (T[n] y) { y = Where(c, a, b) }"),
            "Conv": (22, "(T[n,2,8,8] x, T[4,2,3,3] w) => (T[n,4,6,6] y) { y = Conv(x, w) }"),
            "MatMul": (18, "(T[n,4] a, T[4,2] b) => (T[n,2] y) { y = MatMul(a, b) }"),
            "Gemm": (18, "(T[n,4] a, T[4,2] b) => (T[n,2] y) { y = Gemm(a, b) }"),
            "Add": (14, binary("Add")),
            "Max": (18, binary("Max")),
            "Equal": (19, binary("Equal", "bool[n,4]")),
            "Relu": (18, unary("Relu")),
            "Erf": (18, unary("Erf")),
            "Tan": (18, unary("Tan")),
            "Softmax": (18, unary("Softmax")),
            "Trilu": (18, unary("Trilu")),
            "ArgMax": (18, unary("ArgMax<axis=1>", "int64[n,1]")),
            "ReduceSum": (18, unary("ReduceSum", "T[1,1]")),
            "HardSwish": (18, unary("HardSwish")),
            "Gelu": (20, unary("Gelu")),
            "Mish": (18, unary("Mish")),
            "GlobalLpPool": (22, "(T[n,2,4,4] x) => (T[n,2,1,1] y) { y = GlobalLpPool(x) }"),
        },
    )
    spectrum = "(float[n,5,{}] x) => (float[?,?,?] y) {{ y = DFT<inverse={}, onesided=1>(x) }}"
    top = "(float[n,4] x) => (float[n,2] y, int64[n,2] i) <int64{} k = {{2}}> {{ y, i = TopK(x, k) }}"
    fill = "(float[n] x) => (float[n] y) {{ s = Shape(x) y = ConstantOfShape<value = float{}>(s) }}"
    refusals(
        recorder,
        {
            "no-opset-ir1": parse(relu, opset=0, ir=1),
            "no-opset": parse(relu, opset=0),
            "dft": parse(spectrum.format(1, 0), 17),
            "dft-inverse": parse(spectrum.format(2, 1), 17),
            "topk": parse(top.format("[1]")),
            "topk-scalar": parse(top.format("")),
            "fill": parse(fill.format("[1] {1}")),
            "fill-scalar": parse(fill.format(" {1}")),
        },
    )
    external(recorder, "whole", transformer, text, Path.exists, "model.onnx.data")
    external(recorder, "padded", transformer, text, resized(lambda size: size + 4096), "model.onnx.data")
    external(recorder, "missing", transformer, text, Path.unlink, "model.onnx.data")
    external(recorder, "half", transformer, text, resized(lambda size: size // 2), "model.onnx.data")
    external(recorder, "resnet-whole", network, picture, Path.exists)
    external(recorder, "resnet-empty", network, picture, resized(lambda size: 0), "model.onnx_data")
