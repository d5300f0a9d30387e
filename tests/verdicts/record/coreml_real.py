"""Converts real architectures to Core ML and to ONNX. The truth is the source model's run in PyTorch."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import coremltools as ct
import numpy as np
import onnxruntime as ort
import torch
from coreml_networks import Network
from exports_cases import FAILS, RUNS, UNCLEAR, Call, Model, Outcome, Suite, Tensor, dtype_of, shape_of
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

DTYPES = {"f32": torch.float32, "i32": torch.int32}


def tensors(network: Network, sizes: dict[str, int]) -> tuple[torch.Tensor, ...]:
    return tuple(torch.ones(shape_of(text, sizes), dtype=DTYPES[dtype_of(text)]) for text in network.inputs.values())


def fed(call: Call) -> tuple[torch.Tensor, ...]:
    return tuple(torch.ones(tensor.shape, dtype=DTYPES[tensor.dtype]) for tensor in call)


def results(module: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> dict[str, torch.Tensor]:
    with torch.no_grad():
        given = module(*inputs)
    return {f"out{place}": tensor for place, tensor in enumerate(given if isinstance(given, tuple | list) else [given])}


def patterned(module: torch.nn.Module) -> torch.nn.Module:
    """A pattern packs well. Each is another, since the converter merges layers whose weights are equal."""
    for place, parameter in enumerate(module.parameters()):
        parameter.data = (torch.arange(parameter.numel()) % 7 + 1 + place).reshape(parameter.shape) / 1024
    return module.eval()


def count_flops(module: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> int:
    counter = FlopCounterMode(display=False)
    with torch.backends.mkldnn.flags(enabled=False), sdpa_kernel(SDPBackend.MATH), counter:
        results(module, inputs)
    return counter.get_total_flops()


def axes_of(network: Network) -> list[dict[int, str]]:
    """The name of each flexible axis of each input."""
    shapes = (shape_of(text, {name: name for name in network.sizes}) for text in network.inputs.values())
    return [{axis: size for axis, size in enumerate(shape) if isinstance(size, str)} for shape in shapes]


def convert(network: Network, module: torch.nn.Module, path: Path) -> None:
    example = tensors(network, network.sizes)
    dims = {name: ct.RangeDim(*bounds, network.sizes[name]) for name, bounds in network.ranges.items()}
    inputs = []
    for (name, text), tensor in zip(network.inputs.items(), example):
        listed = [shape_of(text, choice) for choice in network.choices]
        shape = ct.EnumeratedShapes(listed, list(tensor.shape)) if listed else shape_of(text, network.sizes | dims)
        inputs.append(ct.TensorType(name, shape, tensor.numpy().dtype.type))
    if network.exported:
        named = {name: torch.export.Dim(name, min=low, max=high) for name, (low, high) in network.ranges.items()}
        shapes = [{axis: named[name] for axis, name in axes.items()} for axes in axes_of(network)]
        source: Any = torch.export.export(module, example, dynamic_shapes=shapes).run_decompositions({})
    else:
        source = torch.jit.trace(module, example, check_trace=False)
    states = [ct.StateType(ct.TensorType(shape=module.get_buffer(name).shape), name) for name in network.states]
    model = ct.convert(
        source,
        inputs=inputs,
        outputs=[
            ct.TensorType(name, dtype=np.float32 if network.target > ct.target.iOS15 else None)
            for name in results(module, example)
        ],
        states=states or None,
        minimum_deployment_target=network.target,
        skip_model_load=True,
    )
    (network.compress(model) if network.compress else model).save(str(path))


def outcome_of(who: str, outputs: dict[str, Any]) -> Outcome:
    if any(0 in tensor.shape for tensor in outputs.values()):
        return Outcome(UNCLEAR, "a tensor is empty")
    return Outcome(RUNS, f"{who} runs", tuple(Tensor(name, "f32", tuple(x.shape)) for name, x in outputs.items()))


class Converted(Model):
    def __init__(self, suite: Suite, network: Network) -> None:
        self.network, self.module = network, patterned(network.build())
        path = f"{suite.group}/{network.name}.mlpackage"
        convert(network, self.module, suite.out / path)
        edges = [size for bounds in network.ranges.values() for size in bounds]
        edges += [size for choice in network.choices for size in choice.values()]
        super().__init__(network.name, path, network.inputs, network.sizes, 12, [*edges, *network.edges])

    def is_declared(self, call: Call) -> bool:
        network = self.network
        if network.choices:
            return any(call == self.call(**choice) for choice in network.choices)
        least, most = (self.call(**{name: ends[side] for name, ends in network.ranges.items()}) for side in (0, 1))
        return all(a <= size <= b for given in zip(least, call, most) for a, size, b in zip(*(x.shape for x in given)))

    def attempt(self, call: Call, caller: Model) -> Outcome:
        if not self.is_declared(call):
            return Outcome(FAILS, "model-labelled from the guide to flexible inputs: the shapes are not declared")
        try:
            return outcome_of("the source model", results(self.module, fed(call)))
        except (RuntimeError, IndexError, ValueError) as error:
            return Outcome(FAILS, f"the source model fails: {error}")

    def mixtures(self) -> list[Call]:
        return [self.call(**choice) for choice in self.network.choices] or super().mixtures()


class Exported(Model):
    """Each flexible axis has a name of its own, as in Core ML."""

    def __init__(self, suite: Suite, source: Converted) -> None:
        network, path = source.network, f"{suite.group}/{source.name}.onnx"
        axes = {name: {axis: f"{name}_{axis}" for axis in own} for name, own in zip(network.inputs, axes_of(network))}
        example = tensors(network, network.sizes)
        names = {"input_names": list(network.inputs), "output_names": list(results(source.module, example))}
        torch.onnx.export(source.module, example, suite.out / path, dynamic_axes=axes, dynamo=False, **names)
        options = ort.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        self.session = ort.InferenceSession(os.fspath(suite.out / path), options)
        super().__init__(f"{source.name}-onnx", path, source.inputs, source.sizes, source.reach, source.edges)

    def attempt(self, call: Call, caller: Model) -> Outcome:
        try:
            given = self.session.run(None, {tensor.name: x.numpy() for tensor, x in zip(call, fed(call))})
        except Exception as error:  # it has a class of its own for each status
            return Outcome(FAILS, f"ONNX Runtime fails: {error}")
        return outcome_of("ONNX Runtime", {f"out{place}": array for place, array in enumerate(given)})


def record_run(suite: Suite, model: Converted) -> None:
    running = [call for call in model.probes() if model.run(call).state == RUNS]
    flexible = all(len({call[place].shape[axis] for call in running}) > 1 for place, axis in model.dynamic_axes())
    if flexible or model.network.choices:
        why = "the source model runs with each flexible axis at several sizes"
        suite.add(f"verify/{model.name}", ["verify", model.path], True, why)
    refused = [call for call in model.probes() if model.run(call).state == FAILS and model.is_declared(call)]
    for calls in running, refused:
        for call in suite.rng.sample(calls, min(2, len(calls))):
            suite.fit(model, call)


def record_runs(suite: Suite, networks: Sequence[Network]) -> None:
    for network in networks:
        record_run(suite, Converted(suite, network))


def record_flops(suite: Suite, source: Converted, models: Sequence[Model]) -> None:
    call = suite.rng.choice([call for call in source.mixtures() if source.run(call).state == RUNS])
    fields = {"flops": count_flops(source.module, fed(call))}
    sizes = [f"--dim={call[place].name}[{axis}]={call[place].shape[axis]}" for place, axis in source.dynamic_axes()]
    for model in models:
        suite.add(f"cost/{model.name}", ["cost", model.path, *sizes], True, "PyTorch's counter", fields=fields)


def record_architectures(suite: Suite, networks: Sequence[Network]) -> None:
    """A variant, such as "bert-int8", is compared with the first of its architecture and with that one's export."""
    firsts: dict[str, tuple[Converted, Exported | None]] = {}
    for network in networks:
        model, architecture = Converted(suite, network), network.name.partition("-")[0]
        if architecture not in firsts:
            firsts[architecture] = model, None if network.states else Exported(suite, model)
        first, exported = firsts[architecture]
        record_run(suite, model)
        record_flops(suite, model, [model, exported] if exported and model is first else [model])
        suite.compat(first, model, baseline=True)
        if exported:
            suite.compat(model, exported)
            suite.compat(exported, model)
