"""Writes core/formats/onnx/kernels.c: what each release of ONNX Runtime loads, as the releases themselves say.

    runtime_kernels.py --out core/formats/onnx/kernels.c

Needs the newest onnx, pip and a C compiler, and downloads each release's wheels. The CUDA provider lists its kernels
only once it has loaded, so it is lent libraries whose functions do nothing; no GPU is needed. An operator that is
defined by a function may load without a kernel, so those are tried in a session, as are those of runtime_forms.py.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import onnx
from onnx import helper
from runtime_forms import CUDA_DTYPES, FORMS, UNFINISHED

RELEASES = "19.2 20.2 21.1 22.0 23.2 24.4 25.1 26.0 27.0 28.0 29.0 30.0 31.1 32.0"
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
DTYPES = {"float": "f32", "double": "f64", "float16": "f16", "bfloat16": "bf16", "bool": "b8", "string": "string"}
DTYPES |= {f"{long}{bits}": f"{long[0]}{bits}" for long in ("int", "uint") for bits in (2, 4, 8, 16, 32, 64)}
DTYPES |= {"complex64": "c64", "complex128": "c128", "float4e2m1": "f4_e2m1fn", "float8e8m0": "f8_e8m0fnu"}
DTYPES |= {f"float8{kind}": f"f8_{kind}" for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz")}

# Forms of ONNX Runtime's own operators that the CPU refuses in every release, and CUDA runs.
CUDA_FORMS = {
    "com.microsoft::Attention": ["do_rotary!=0", "past_present_share_buffer!=0"],
    "com.microsoft::CausalConvWithState": ["state_window!=0"],
    "com.microsoft::GatedAdd": ["input_3"],
    "com.microsoft::GroupQueryAttention": ["input_14"],
    "com.microsoft::LinearAttention": ["state_window!=0"],
    "com.microsoft::MoE": ["input_6", "swiglu_limit_after_activation!=0"],
    "com.microsoft::MultiHeadAttention": ["no_input_2"],
    "com.microsoft::QMoE": ["input_8", "swiglu_limit_after_activation!=0"],
}
MOST_OPERANDS = 24

# Forms that the rules note, with the releases whose CPU provider ran one, and those whose CUDA provider is taken to.
EVERY = range(19, 99)
NOTED_FORMS = {
    "com.microsoft::Attention+rank-4-mask": ((), EVERY),
    "com.microsoft::MoE+uninterleaved-swiglu": ((), EVERY),
    "com.microsoft::QMoE+uninterleaved-swiglu": ((23, 24), EVERY),
    "com.microsoft::QMoE+two-bit-weights": (range(27, 99), range(27, 99)),
    "com.microsoft::QMoE+three-bit-weights": ((), range(32, 99)),
}
NOTED_FORMS |= {
    f"com.microsoft::{op}+{form}": ((), range(32, 99)) for op in ("MoE", "QMoE") for form in ("geglu", "relu2")
}
# The CPU's wheel of 1.32 has these, though the schema in the wheel that is asked here does not.
for form in "delta_offset", "group_size", "input_6", "input_7":
    NOTED_FORMS[f"com.microsoft::VarlenCausalConvWithState+{form}"] = (range(32, 99), range(32, 99))


# ---- In a process that has one release ----


def loads(model, providers, feed=None):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers, enable_fallback=0)
        if feed:
            session.run(None, feed)
    except Exception:
        return False
    return True


def model_of(graph, imports, ir=7):
    return helper.make_model(
        graph, ir_version=ir, opset_imports=[helper.make_opsetid(*pair) for pair in imports.items()]
    )


def dtypes_in(names):
    """Sequences and optionals count as what they hold. A map counts as anything."""
    if any("map(" in name for name in names):
        return None
    return sorted({DTYPES[found] for name in names if (found := re.search(r"tensor\((\w+)", name)[1]) in DTYPES})


def places_of(schema):
    """Where each type parameter first stands."""
    places = {}
    for side, formals in (("i", schema.inputs), ("o", schema.outputs)):
        for index, formal in enumerate(formals):
            places.setdefault(formal.typeStr, f"{side}{index}")
    return places


def lone_node(schema, chosen):
    values = {"INT": 1, "FLOAT": 1.0, "INTS": [1], "FLOATS": [1.0]}
    attributes = {
        name: values.get(str(item.type).split(".")[1]) for name, item in schema.attributes.items() if item.required
    }
    inputs = [formal for formal in schema.inputs if "Optional" not in str(formal.option)]
    numbers = {short: getattr(onnx.TensorProto, long.upper()) for long, short in DTYPES.items()}
    typed = [
        helper.make_tensor_value_info(
            f"x{i}",
            numbers[chosen.get(f"i{i}") or chosen.get(places_of(schema)[formal.typeStr]) or dtypes_in(formal.types)[0]],
            None,
        )
        for i, formal in enumerate(inputs)
    ]
    node = helper.make_node(schema.name, [value.name for value in typed], ["y"], domain=schema.domain, **attributes)
    return helper.make_graph([node], "g", typed, [helper.make_empty_tensor_value_info("y")])


def through_function(schema, opset, providers, boxes):
    """The dtypes of its required inputs at which it loads though no kernel takes them."""
    required = {
        places_of(schema)[formal.typeStr]: dtypes_in(formal.types)
        for formal in schema.inputs
        if "Optional" not in str(formal.option)
    }
    for dtypes in itertools.product(*required.values()):
        chosen = dict(zip(required, dtypes))
        if any(all(dtype in box.get(place, [dtype]) for place, dtype in chosen.items()) for box in boxes):
            continue
        if loads(model_of(lone_node(schema, chosen), {schema.domain: opset}), providers):
            yield {place: [dtype] for place, dtype in chosen.items()}


def is_function(schema):
    try:
        known = onnx.defs.get_schema(schema.name, schema.since_version, schema.domain)
    except onnx.defs.SchemaError:
        return False
    return known.has_function or known.has_context_dependent_function


def greatest(works, start):
    return next(number for number in itertools.count(start) if not works(number + 1))


def forms_of(schemas):
    """What a node of each com.microsoft operator may have or lack. Those grow while the domain's version stays."""
    found = {}
    for schema in (schema for schema in schemas if schema.domain == "com.microsoft"):
        forms = found[f"{schema.domain}::{schema.name}"] = list(schema.attributes)
        for side, formals in (("input", schema.inputs), ("output", schema.outputs)):
            required = {i for i, formal in enumerate(formals) if "Single" in str(formal.option)}
            forms += [f"{side}_{i}" for i in range(len(formals))]
            forms += [f"no_{side}_{i}" for i in range(MOST_OPERANDS) if i not in required]
    return found


def dtypes_that_run(text, opset):
    """Those for `T` at which the CPU runs a graph of runtime_forms.py on zeros."""
    import numpy

    running = []
    for long, short in DTYPES.items() if "T[" in text else [("float", "f32")]:
        graph = onnx.parser.parse_graph("g " + text.replace("T[", f"{long}["))
        feed = {
            value.name: numpy.zeros(
                [dim.dim_value for dim in value.type.tensor_type.shape.dim],
                helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type),
            )
            for value in graph.input
        }
        if loads(model_of(graph, {"": opset, "com.microsoft": 1}), [CPU], feed):
            running.append(short)
    return running


def describe_release():
    import onnxruntime.capi.onnxruntime_pybind11_state as state

    relu = onnx.parser.parse_graph("g (float[1] x) => (y) { y = Relu(x) }")
    schemas, kernels = defaultdict(list), defaultdict(list)
    for schema in state.get_all_operator_schema():
        schemas[schema.domain, schema.name].append(schema)
    for kernel in state.get_all_opkernel_def():
        kernels[kernel.domain, kernel.op_name, kernel.provider].append(kernel)
    assert any(provider == CUDA for _, _, provider in kernels), "the CUDA provider did not load"

    limits = {"ir": greatest(lambda ir: loads(model_of(relu, {"": 13}, ir), [CPU]), 7)}
    for domain in {domain for domain, _ in schemas} | {"ai.onnx.training", "ai.onnx.preview.training"}:
        imports = lambda opset, domain=domain: {"": 13} | {domain: opset}  # noqa: E731
        if not loads(model_of(relu, imports(999)), [CPU]):
            limits[domain or "ai.onnx"] = greatest(
                lambda opset, of=imports: loads(model_of(relu, of(opset)), [CPU]), 1 if domain else 13
            )

    found = []
    for (domain, name), versions in schemas.items():
        newest = limits.get(domain or "ai.onnx", 1)
        for schema in versions:
            since, places = schema.since_version, places_of(schema)
            last = min([other.since_version - 1 for other in versions if other.since_version > since] + [newest])
            for provider in () if schema.deprecated or since > newest else (CPU, CUDA):
                boxes = [
                    {
                        places[key]: dtypes_in(types)
                        for key, types in kernel.type_constraints.items()
                        if key in places and dtypes_in(types) is not None
                    }
                    for kernel in kernels[domain, name, provider]
                    if kernel.version_range[0] == since
                    or kernel.version_range[0] < since <= kernel.version_range[1] < 2**31 - 1
                ]
                full = f"{domain}::{name}" if domain else name
                found += [(full, since, last, provider, box) for box in boxes]
                # The CPU runs float16 between casts, which it cannot write for an opset below 6.
                if provider == CPU and not any("GRAPH" in str(item.type) for item in schema.attributes.values()):
                    boxes = [
                        {place: sorted({*dtypes, *["f16"] * ("f32" in dtypes)}) for place, dtypes in box.items()}
                        for box in boxes
                    ]
                    found += [(full, since if domain else max(since, 6), last, provider, box) for box in boxes]
                for opset in range(since, last + 1) if is_function(schema) else ():
                    found += [
                        (full, opset, opset, provider, box)
                        for box in through_function(schema, opset, [provider], boxes)
                    ]
    for name, (opset, text) in FORMS.items():
        last = 1 if "::" in name else limits["ai.onnx"]
        if running := dtypes_that_run(text, opset):
            found.append((name, 1, last, CPU, {"i0": running} if "T[" in text else {}))
        if name in CUDA_DTYPES:
            found.append((name, 1, last, CUDA, {"i0": CUDA_DTYPES[name]}))
    for name, (opset, text) in UNFINISHED.items():
        running = dtypes_that_run(text, opset)
        found = [
            (*row, box | {"i0": [dtype for dtype in box["i0"] if dtype in running]})
            if row[0] == name and row[3] == CPU
            else (*row, box)
            for *row, box in found
        ]
    return {"limits": limits, "kernels": found, "forms": forms_of(state.get_all_operator_schema())}


# ---- Getting the releases ----


DRIVER = "libcuda.so.1"

# What TensorRT's factories return: a C++ object whose methods all return it.
IDLE_OBJECT = """static void *method(void), *methods[256] = {[0 ... 255] = method}, *object[2] = {methods, object};
static void *method(void) { return object; }
"""


def lend_libraries(folder):
    """Empty stand-ins for the providers' NVIDIA libraries, with the symbols and versions that they ask for."""
    providers = list(folder.glob("onnxruntime/capi/libonnxruntime_providers_*.so"))
    dynamic = subprocess.check_output(["readelf", "-W", "-d", "--dyn-syms", *providers], text=True)
    symbols = set(
        re.findall(r" UND (_*(?:cu|nv|nccl)\w+|\w*(?:Infer|Onnx|_INTERNAL|PluginRegistry)\w*)(?:@(\S+))?", dynamic)
    )
    # The driver is opened by name, and its functions are looked up.
    symbols |= {
        (name.decode(), DRIVER)
        for path in providers
        for name in re.findall(rb"\0(cu[A-Z]\w+)(?=\0)", path.read_bytes())
    }
    for library in {DRIVER, *re.findall(r"NEEDED.*\[(lib(?:cu|nv|nccl).*)\]", dynamic)}:
        own = {name for name, version in symbols if version in (library, "")}
        bodies = [
            f"void *{name}(void) {{ return {'object' if name.startswith(('create', 'getPlugin')) else 0}; }}\n"
            for name in own
        ]
        (folder / "empty.c").write_text(IDLE_OBJECT + "".join(bodies))
        flags = ["-shared", "-fPIC", f"-Wl,-soname,{library}", "-Wl,--default-symver"]
        subprocess.run(["cc", *flags, "-o", folder / library, folder / "empty.c"], check=True)


def record_release(release, cache):
    saved = cache / f"{release}.json"
    if not saved.exists():
        folder = cache / "release"
        shutil.rmtree(folder, ignore_errors=True)
        wanted = f"onnxruntime-gpu==1.{release}"
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", folder, wanted], check=True
        )
        lend_libraries(folder)
        environment = os.environ | {"PYTHONPATH": str(folder), "LD_LIBRARY_PATH": str(folder)}
        subprocess.run([sys.executable, __file__, "--describe", "--out", saved], env=environment, check=True)
        shutil.rmtree(folder)
    return json.loads(saved.read_text())


# ---- The table ----


def merged(boxes):
    """The same dtypes in fewer boxes: two that differ at one place become one."""
    for place in sorted({place for box in boxes for place, _ in box}):
        groups = defaultdict(frozenset)
        for box in boxes:
            groups[tuple((at, None if at == place else dtypes) for at, dtypes in box)] |= dict(box).get(
                place, frozenset()
            )
        boxes = {tuple((at, joined if at == place else dtypes) for at, dtypes in key) for key, joined in groups.items()}
    return boxes


def rows_of(releases):
    masks = defaultdict(lambda: [0, 0])
    for bit, release in enumerate(releases):
        for name, first, last, provider, box in release["kernels"]:
            places = sorted(box)
            for opset, dtypes in itertools.product(
                range(first, last + 1), itertools.product(*(box[place] for place in places))
            ):
                masks[name, opset, tuple(zip(places, dtypes))][provider == CUDA] |= 1 << bit
    # A release that lacks an opset is asked nothing about it, so its bit is that of the first release that has it.
    boxes = defaultdict(set)
    for (name, opset, atom), pair in masks.items():
        domain = name.rpartition("::")[0] or "ai.onnx"
        early = sum(1 << bit for bit, release in enumerate(releases) if release["limits"].get(domain, 1) < opset)
        cpu, either = (mask | early if mask & (early + 1) else mask for mask in (pair[0], pair[0] | pair[1]))
        boxes[name, opset, cpu, either].add(tuple((place, frozenset([dtype])) for place, dtype in atom))
    opsets = defaultdict(list)
    for (name, opset, cpu, either), atoms in sorted(boxes.items()):
        for box in merged(atoms):
            opsets[
                name, f"{cpu:x} {either:x}" + "".join(f" {place}={','.join(sorted(dtypes))}" for place, dtypes in box)
            ].append(opset)
    for (name, rest), numbers in opsets.items():
        for _, run in itertools.groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
            run = [number for _, number in run]
            yield f"{name} {run[0]} {run[-1]} {rest}"


def form_rows(releases):
    """A row for each form that some release or provider refuses though it has the operator."""
    for form, providers in NOTED_FORMS.items():
        minors = [int(float(release)) for release in RELEASES.split()]
        cpu, cuda = (sum(1 << bit for bit, minor in enumerate(minors) if minor in having) for having in providers)
        yield f"{form} 1 1 {cpu:x} {cuda:x}"
    for name, newest in releases[-1]["forms"].items():
        known = [(1 << bit, release["forms"][name]) for bit, release in enumerate(releases) if name in release["forms"]]
        for form in {*newest, *CUDA_FORMS.get(name, ())}:
            having = sum(bit for bit, forms in known if form.removesuffix("!=0") in forms)
            if form in CUDA_FORMS.get(name, ()):
                yield f"{name}+{form} 1 1 0 {having:x}"
            elif having != sum(bit for bit, _ in known):
                yield f"{name}+{form} 1 1 {having:x} {having:x}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--cache", type=Path, help="a folder that keeps what each release said")
    parser.add_argument("--describe", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.describe:
        options.out.write_text(json.dumps(describe_release()))
        return
    with tempfile.TemporaryDirectory() as scratch:
        releases = [record_release(release, options.cache or Path(scratch)) for release in RELEASES.split()]
    limits = [
        f"#{key} {' '.join(str(release['limits'].get(key, 1)) for release in releases)}"
        for key in releases[-1]["limits"]
    ]
    lines = "".join(f'    "{line}\\n"\n' for line in sorted([*limits, *rows_of(releases), *form_rows(releases)]))
    options.out.write_text(
        "/* formats/onnx/kernels.c: written by tests/conformance/record/runtime_kernels.py. */\n"
        '#include "formats/onnx/kernels.h"\n\n'
        f"const int runtime_first_release = {int(float(RELEASES.split()[0]))}, "
        f"runtime_release_count = {len(releases)};\n\n"
        f"/* clang-format off */\nconst char runtime_table[] =\n{lines[:-1]};\n/* clang-format on */\n\n"
        "const size_t runtime_table_size = sizeof runtime_table - 1;\n"
    )


if __name__ == "__main__":
    main()
