"""Exports a module for the `programs` suite, runs the saved file at several sizes, and turns that into cases."""

import inspect
import io
import math
import sys
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.export import Dim, ExportedProgram
from torch.export.experimental import _export_forward_backward
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils import _pytree as pytree
from torch.utils.flop_counter import FlopCounterMode

sys.path.append(str(Path(__file__).resolve().parents[2] / "conformance/record"))
from hollow_pt2 import write_hollow  # noqa: E402

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16, "i64": torch.int64, "b8": torch.bool}
Sizes = dict[str, int]
Case = dict[str, Any]


@dataclass
class Subject:
    """`inputs` are types such as "i64[b,p+s]". The first sizes are traced, and each of the others changes some."""

    module: nn.Module
    inputs: dict[str, str]
    sizes: list[Sizes]
    trains: bool = False  # the program holds the backward pass too
    decomposes: bool = True  # PyTorch fails to decompose some
    counted: bool = True  # PyTorch's counter sees all of its products
    operators: str = ""  # declarations, for those that are the module's own

    def types(self, changes: Sizes) -> dict[str, tuple[str, list[int]]]:
        parts = {name: text.rstrip("]").split("[") for name, text in self.inputs.items()}
        return {name: (dtype, eval(f"[{axes}]", self.sizes[0] | changes)) for name, (dtype, axes) in parts.items()}

    def tensors(self, changes: Sizes) -> tuple[torch.Tensor, ...]:
        return tuple(torch.ones(shape, dtype=DTYPES[dtype]) for dtype, shape in self.types(changes).values())

    def dynamic_axes(self) -> list[list[int]]:
        axes = [text.rstrip("]").split("[")[1].split(",") for text in self.inputs.values()]
        return [[at for at, size in enumerate(sizes) if size and not size.isdigit()] for sizes in axes]

    def export(self) -> ExportedProgram:
        dynamic = [dict.fromkeys(axes, Dim.AUTO) for axes in self.dynamic_axes()]
        return torch.export.export(self.module.eval(), self.tensors({}), dynamic_shapes=dynamic)


Builders = dict[str, Callable[[], Subject]]


def calling(net: Any, inputs: dict[str, str], call: Callable[..., Any], sizes: list[Sizes]) -> Subject:
    """A subject that gives all the tensors in `call(net, **inputs)`."""

    def forward(self: nn.Module, *tensors: torch.Tensor) -> list[torch.Tensor]:
        results = pytree.tree_leaves(call(self.net, **dict(zip(inputs, tensors))))
        return [result for result in results if isinstance(result, torch.Tensor)]

    positional = inspect.Parameter.POSITIONAL_OR_KEYWORD
    forward.__signature__ = inspect.Signature([inspect.Parameter(name, positional) for name in ("self", *inputs)])
    module = type("Net", (nn.Module,), {"forward": forward})()
    module.net = net
    return Subject(module, inputs, sizes)


def saved(program: ExportedProgram) -> io.BytesIO:
    file = io.BytesIO()
    torch.export.save(program, file)
    file.seek(0)
    return file


def outcome(module: Callable[..., Any], tensors: tuple[torch.Tensor, ...]) -> Case:
    try:
        with torch.no_grad():
            results = pytree.tree_leaves(module(*tensors))
    except Exception as error:
        return {"verdict": "no", "why": " ".join(str(error).split())[:160]}
    return {"verdict": "yes", "why": "runs", "outputs": [list(result.shape) for result in results]}


def loss_of(program: ExportedProgram) -> Callable[..., Any]:
    """A program with gradients has no module that runs, so its graph is called."""
    stored = program.state_dict | program.constants
    weights = [stored[spec.target] for spec in program.graph_signature.input_specs if spec.target]
    return lambda *tensors: program.graph_module(*weights, *tensors)[0]


def rows_times_columns(left: torch.Size, *rest: Any, out_shape: torch.Size, **options: Any) -> int:
    return 2 * math.prod(out_shape) * left[-1]


def attention_backward(gradient: torch.Size, query: torch.Size, key: torch.Size, *rest: Any, **options: Any) -> int:
    """The four products of the math form."""
    return 2 * 4 * math.prod(query) * key[2]


def bilinear(left: torch.Size, weight: torch.Size, *rest: Any, out_shape: torch.Size) -> int:
    """What it counts once PyTorch 2.16 has decomposed it."""
    return 2 * math.prod(out_shape) * (weight[1] + 1) * weight[2]


def flops(module: Callable[..., Any], tensors: tuple[torch.Tensor, ...]) -> int:
    """What PyTorch's counter gives, once it is told of the products that it does not know."""
    names = "_grouped_mm _int_mm _weight_int8pack_mm _weight_int4pack_mm_for_cpu"
    formulas: dict[Any, Any] = {getattr(torch.ops.aten, name): rows_times_columns for name in names.split()}
    formulas[torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward] = attention_backward
    if hasattr(torch.ops.transformers, "grouped_mm_fallback"):
        formulas[torch.ops.transformers.grouped_mm_fallback] = rows_times_columns
    formulas[torch.ops.aten._trilinear] = bilinear
    counter = FlopCounterMode(display=False, custom_mapping=formulas)
    with counter, torch.no_grad(), sdpa_kernel(SDPBackend.MATH), torch.backends.mkldnn.flags(enabled=False):
        module(*tensors)
    return counter.get_total_flops()


class Saved:
    """A program that is written to the suite, and run as it comes back from its file."""

    def __init__(self, name: str, subject: Subject, program: ExportedProgram, out: Path) -> None:
        file = saved(program)
        loaded = torch.export.load(io.BytesIO(file.getvalue()))
        self.name, self.subject, self.inputs = name, subject, loaded.graph_signature.user_inputs
        self.module = loss_of(loaded) if subject.trains else loaded.module()
        self.arguments = [f"{name}.pt2"]
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        write_hollow(file, out / f"{name}.pt2", zipfile.ZIP_STORED)
        if subject.operators:
            (out / f"{name}.txt").write_text(subject.operators)
            self.arguments += ["--operators", f"{name}.txt"]

    def case(self, label: str, command: str, *arguments: str) -> Case:
        run = [command, *self.arguments, *arguments]
        return {"id": f"{self.name}/{label}", "run": run, "verdict": "yes", "why": f"runs in {torch.__version__}"}

    def cases(self) -> Iterator[Case]:
        for place, changes in enumerate(self.subject.sizes):
            found = outcome(self.module, self.subject.tensors(changes))
            if not place and found["verdict"] == "no":
                raise RuntimeError(f"it does not run as it was traced: {found['why']}")
            types = zip(self.inputs, self.subject.types(changes).values())
            inputs = [f"{name}={dtype}{shape}".replace(" ", "") for name, (dtype, shape) in types]
            yield self.case(f"fits-{place}", "fits", *inputs) | found
        yield self.case("verify", "verify")
        if self.subject.counted:
            yield self.cost(flops(self.module, self.subject.tensors({})))

    def cost(self, count: int) -> Case:
        types = zip(self.inputs, self.subject.types({}).values(), self.subject.dynamic_axes())
        sizes = [f"--dim={name}[{axis}]={shape[axis]}" for name, (_, shape), axes in types for axis in axes]
        return self.case("cost", "cost", *sizes) | {"fields": {"flops": count}}


def record(name: str, subject: Subject, out: Path) -> Iterator[Case]:
    """Cases for the program as it is exported, and then decomposed."""
    program = subject.export()
    yield from Saved(name, subject, _export_forward_backward(program) if subject.trains else program, out).cases()
    if subject.decomposes and not subject.trains:
        yield from Saved(f"{name}-core", subject, program.run_decompositions(), out).cases()
