#!/usr/bin/env python3
"""Records the `weights` suite: is a file of weights whole, and what does it hold?

`verify` is yes exactly when the file's own library loads it, and a PyTorch file's tensors all have data. The totals of
`model` are counted over what the library loaded. Needs torch, safetensors, numpy, diffusers and transformers, and what
weights_gguf.py names.
"""

import argparse
import json
import math
import os
import random
import struct
import tempfile
import warnings
import zipfile
from collections import OrderedDict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import safetensors
import safetensors.torch
import torch
import torch.distributed.checkpoint as dcp
import transformers
from torch import nn
from torch.distributed.checkpoint.format_utils import dcp_to_torch_save
from weights_architectures import record_architectures
from weights_gguf import record_gguf
from weights_suite import BOTH, Group, Refused, Totals, Unclear, write_cases

Edit = Callable[[str, bytes], bytes | None]


def load_safetensors(path: Path) -> Totals:
    try:
        tensors = [tensor for _, tensor in safetensors.deserialize(path.read_bytes())]
    except safetensors.SafetensorError as error:
        try:
            safetensors.safe_open(path, "pt")
        except safetensors.SafetensorError:
            raise Refused(str(error)) from error
        raise Unclear("safe_open takes it, and deserialize does not") from error
    safetensors.safe_open(path, "pt")
    return {"parameters": sum(math.prod(t["shape"]) for t in tensors), "nbytes": sum(len(t["data"]) for t in tensors)}


def entry(begin: int, end: int, dtype: str = "F32", shape: list[Any] | None = None) -> dict[str, Any]:
    return {"dtype": dtype, "shape": [(end - begin) // 4] if shape is None else shape, "data_offsets": [begin, end]}


def framed(header: dict[str, Any] | bytes, size: int) -> bytes:
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + bytes(size)


def record_safetensors_files(files: dict[str, bytes], mentions: dict[str, str]) -> Group:
    group = Group("safetensors")
    for name, data in files.items():
        path = group.path(f"{name}.safetensors")
        path.write_bytes(data)
        group.verify(path, "safetensors", load_safetensors, mentions.get(name, ""), BOTH)
    return group


def record_safetensors(rng: random.Random) -> Group:
    n = 4 * rng.randrange(4, 12)
    pair = {"first.weight": entry(0, n), "second.weight": entry(n, 2 * n)}
    text = json.dumps(pair).encode()
    saved = safetensors.torch.save(network().state_dict(), {"format": "pt"})
    files = {
        "saved": saved,
        "saved-cut": saved[:-4],
        "saved-trailing-bytes": saved + bytes(64),
        "listed-backwards": framed(dict(reversed(pair.items())), 2 * n),
        "overlap": framed(pair | {"second.weight": entry(n - 4, 2 * n - 4)}, 2 * n - 4),
        "same-bytes": framed(pair | {"second.weight": entry(0, n)}, n),
        "hole": framed(pair | {"second.weight": entry(n + 8, 2 * n + 8)}, 2 * n + 8),
        "late-start": framed({"first.weight": entry(8, n + 8)}, n + 8),
        "trailing-byte": framed(pair, 2 * n + 1),
        "shape-too-large": framed(pair | {"second.weight": entry(n, 2 * n, shape=[n])}, 2 * n),
        "unknown-dtype": framed({"first.weight": entry(0, 16, "C128", [1])}, 16),
        "metadata-number": framed({"__metadata__": {"global_step": 3}} | pair, 2 * n),
        "metadata-object": framed({"__metadata__": {"config": {"a": "b"}}} | pair, 2 * n),
        "metadata-null": framed({"__metadata__": None} | pair, 2 * n),
        "metadata-nul-character": framed({"__metadata__": {"note": "a\0b"}} | pair, 2 * n),
        "f4-even": framed({"first.weight": entry(0, 3, "F4", [2, 3])}, 3),
        "f4-odd": framed({"first.weight": entry(0, 2, "F4", [3])}, 2),
        "f8": framed({"a": entry(0, 6, "F8_E4M3", [2, 3]), "b": entry(6, 8, "F8_E8M0", [2])}, 8),
        "space-before-brace": framed(b" " + text, 2 * n),
        "padded-with-spaces": framed(text + b"     ", 2 * n),
        "padded-with-nul": framed(text + b"\0\0", 2 * n),
        "no-tensors": framed({}, 0),
        "no-elements": framed(pair | {"nothing": entry(n, n, shape=[0, 3])}, 2 * n),
        "scalar": framed({"step": entry(0, 8, "I64", [])}, 8),
        "extra-field": framed({"first.weight": entry(0, n) | {"note": 1}}, n),
        "header-past-the-end": struct.pack("<Q", len(text) + 4 * n) + text + bytes(2 * n),
    }
    mentions = {"shape-too-large": "second.weight", "f4-odd": "first.weight", "unknown-dtype": "C128"}
    return record_safetensors_files(files, mentions)


def tensors_in(value: Any) -> Iterator[torch.Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, np.ndarray):
        yield torch.tensor(value)
    elif isinstance(value, nn.Module):
        yield from tensors_in(value.state_dict())
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from tensors_in(item)


def totals_of(value: Any) -> Totals:
    tensors = list(tensors_in(value))
    return {"parameters": sum(t.numel() for t in tensors), "nbytes": sum(t.numel() * t.element_size() for t in tensors)}


def load_torch(path: Path) -> Totals:
    """torch.load hands a TorchScript archive to torch.jit.load. Copying fails for a tensor that has no data."""
    try:
        loaded = torch.load(path, weights_only=False)
        for tensor in tensors_in(loaded):
            tensor.to("cpu")
    except Exception as error:
        raise Refused(f"{type(error).__name__}: {error}") from error
    return totals_of(loaded)


def zeroed(module: nn.Module) -> nn.Module:
    for parameter in module.parameters():
        nn.init.zeros_(parameter)
    return module


def network(width: int = 6) -> nn.Module:
    layers = OrderedDict(stem=nn.Linear(4, width), norm=nn.BatchNorm1d(width), head=nn.Linear(width, 3))
    return zeroed(nn.Sequential(layers))


def rezip(path: Path, edit: Edit, compression: int = zipfile.ZIP_STORED) -> Path:
    """Rewrites an archive. `edit` gets each member's name, less the top folder, and gives its bytes or None."""
    with zipfile.ZipFile(path) as archive:
        members = {name: edit(name.partition("/")[2], archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            if data is not None:
                archive.writestr(zipfile.ZipInfo(name), data, compression)
    return path


def dropping(member: str) -> Edit:
    return lambda name, data: None if name == member else data


def shortening(member: str, by: int) -> Edit:
    return lambda name, data: data[:-by] if name == member else data


def cut(path: Path, by: int) -> Path:
    path.write_bytes(path.read_bytes()[:-by])
    return path


class TorchFiles:
    def __init__(self) -> None:
        self.group = Group("torch")

    def saved(self, name: str, value: Any, **options: Any) -> Path:
        path = self.group.path(name if "." in name else f"{name}.pt")
        torch.save(value, path, **options)
        return path

    def legacy(self, name: str, value: Any, **options: Any) -> Path:
        return self.saved(name, value, _use_new_zipfile_serialization=False, **options)

    def scripted(self, name: str, module: torch.jit.ScriptModule) -> Path:
        """Saved without its debug records, which hold the paths of source files."""
        path = self.group.path(f"{name}.pt")
        module.save(str(path))
        return rezip(path, lambda member, data: None if member.endswith(".debug_pkl") else data)

    def judge(self, path: Path, counted: tuple[str, ...] = BOTH, mentions: str = "") -> None:
        self.group.verify(path, "PyTorch", load_torch, mentions, counted)


def stepped_adam(module: nn.Module) -> dict[str, Any]:
    optimizer = torch.optim.Adam(module.parameters())
    for parameter in module.parameters():
        parameter.grad = torch.zeros_like(parameter)
    optimizer.step()
    return optimizer.state_dict()


def record_arrays(files: TorchFiles, rng: random.Random) -> None:
    cube = np.zeros((2, rng.randrange(3, 9), 900), "f4")
    arrays = {"mean": np.zeros(5), "columns": np.asfortranarray(cube), "turned": cube.transpose(1, 0, 2)}
    value = arrays | {"flags": [np.zeros((), bool), np.zeros(3, "i2")], "w": torch.zeros(4), "best": np.float32(1)}
    for protocol in (2, 5):
        files.judge(files.saved(f"arrays-protocol-{protocol}", value, pickle_protocol=protocol))
    files.judge(files.legacy("arrays-legacy", value))


def record_torch(rng: random.Random) -> Group:
    files = TorchFiles()
    module = network(rng.randrange(5, 12))
    state = module.state_dict()
    files.judge(files.saved("state-dict", state))
    files.judge(rezip(files.saved("rezipped", state), lambda _, data: data))
    files.judge(rezip(files.saved("missing-first-storage", state), dropping("data/0")))
    files.judge(rezip(files.saved("missing-last-storage", state), dropping(f"data/{len(state) - 1}")))
    files.judge(rezip(files.saved("short-storage", state), shortening("data/0", 4)))
    files.judge(rezip(files.saved("long-storage", state), lambda name, data: data + bytes(4 * (name == "data/0"))))
    files.judge(rezip(files.saved("missing-version", state), dropping("version")))
    files.judge(rezip(files.saved("missing-empty-storage", {"none": torch.zeros(0)}), dropping("data/0")))
    taller = files.saved("view-past-storage", {"w": torch.zeros(7, 3)})
    files.judge(rezip(taller, lambda name, data: data.replace(b"K\x07K\x03", b"K\x08K\x03")))
    table = torch.zeros(6, 8)
    files.judge(files.saved("views", [table[5:, 7:], table.t(), table[0].expand(4, 8), table[6:], table.flip(0)]))
    record_arrays(files, rng)
    files.judge(rezip(files.saved("missing-pickle", state), dropping("data.pkl")))
    files.judge(rezip(files.saved("short-pickle", state), shortening("data.pkl", 40)))
    files.judge(rezip(files.saved("no-byte-order", state), dropping("byteorder")))
    files.judge(cut(files.saved("cut", state), 300))
    files.judge(files.saved("no-data", network().to("meta").state_dict()))
    files.judge(files.saved("one-without-data", state | {"head.bias": torch.empty(3, device="meta")}), (), "head.bias")
    rows = [torch.zeros(2, 3), torch.zeros(5, 3)]
    for name, layout in (("nested", torch.strided), ("jagged", torch.jagged)):
        value = {"rows": torch.nested.nested_tensor(rows, layout=layout), "bias": torch.zeros(3)}
        files.judge(files.saved(name, value), ("parameters",))
        files.judge(rezip(files.saved(f"{name}-missing-storage", value), dropping("data/1")))
    for protocol in (1, 2):
        files.judge(files.legacy(f"legacy-protocol-{protocol}", state, pickle_protocol=protocol))
        files.judge(cut(files.legacy(f"legacy-protocol-{protocol}-cut", state, pickle_protocol=protocol), 6))
    files.judge(files.saved("protocol-1", state, pickle_protocol=1))
    lstm = torch.jit.script(zeroed(nn.LSTM(3, rng.randrange(4, 9))))
    files.judge(files.scripted("scripted-lstm", lstm))
    files.judge(rezip(files.scripted("scripted-lstm-missing-storage", lstm), dropping("data/1")))
    recurrent = nn.Sequential(nn.GRU(3, 4, 2, bidirectional=True))
    files.judge(files.scripted("scripted-gru-within", torch.jit.script(zeroed(recurrent))))
    frozen = torch.jit.freeze(torch.jit.script(network().eval()))
    files.judge(files.scripted("frozen", frozen), ())
    files.judge(rezip(files.scripted("frozen-missing-constant", frozen), dropping("constants/0")))
    files.judge(files.saved("whole-module", module))
    lightning = {
        "epoch": 3,
        "global_step": 120,
        "pytorch-lightning_version": "2.5.0",
        "state_dict": {f"model.{name}": tensor for name, tensor in state.items()},
        "loops": {"fit_loop": {"epoch_progress": {"total": {"ready": 4, "completed": 3}}}},
        "hparams_name": "kwargs",
        "hyper_parameters": {"lr": 1e-3, "options": argparse.Namespace(depth=2, data=Path("data"))},
    }
    files.judge(files.saved("lightning-weights.ckpt", lightning))
    training = lightning | {"optimizer_states": [stepped_adam(module)], "lr_schedulers": [{"last_epoch": 3}]}
    files.judge(files.saved("lightning.ckpt", training), ())
    files.judge(rezip(files.saved("lightning-missing-moment.ckpt", training), dropping(f"data/{len(state) + 4}")))
    return files.group


def record_npz(group: Group, name: str, save: Callable[..., None], *plain: Any, **named: Any) -> None:
    path = group.path(f"{name}.npz")
    save(path, *plain, **named)
    with np.load(path) as archive:
        arrays = list(archive.values())
    group.model(path, "NumPy", {"parameters": sum(a.size for a in arrays), "nbytes": sum(a.nbytes for a in arrays)})


class Chunking(dcp.DefaultSavePlanner):
    """Saves each matrix in pieces along an axis, as that many ranks would."""

    def __init__(self, pieces: int, axis: int) -> None:
        super().__init__()
        self.pieces, self.axis = pieces, axis
        self.chunks: dict[Any, torch.Tensor] = {}

    def create_local_plan(self) -> dcp.SavePlan:
        plan = super().create_local_plan()
        return replace(plan, items=[piece for item in plan.items for piece in self.divided(item)])

    def divided(self, item: dcp.WriteItem) -> Iterator[dcp.WriteItem]:
        if item.tensor_data is None or len(item.tensor_data.size) < 2:
            yield item
            return
        offsets = [0] * len(item.tensor_data.size)
        for chunk in self.state_dict[item.index.fqn].chunk(self.pieces, self.axis):
            place = dcp.ChunkStorageMetadata(torch.Size(offsets), chunk.shape)
            index = dcp.metadata.MetadataIndex(item.index.fqn, place.offsets)
            self.chunks[index] = chunk.clone()
            data = replace(item.tensor_data, chunk=place)
            yield replace(item, index=index, type=dcp.planner.WriteItemType.SHARD, tensor_data=data)
            offsets[self.axis] += chunk.shape[self.axis]

    def lookup_object(self, index: Any) -> Any:
        return self.chunks[index] if index in self.chunks else super().lookup_object(index)


def load_distributed(path: Path) -> Totals:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            dcp_to_torch_save(path, Path(scratch, "whole.pt"))
        except (Exception, dcp.CheckpointException) as error:
            raise Refused(str(error).strip().splitlines()[-1]) from error
        return load_torch(Path(scratch, "whole.pt"))


def saved_distributed(path: Path, state: Any, planner: Chunking | None = None, **options: Any) -> Path:
    dcp.save(state, storage_writer=dcp.FileSystemWriter(path, **options), planner=planner, no_dist=True)
    return path


def record_distributed(group: Group, name: str, state: Any, planner: Chunking | None = None, **options: Any) -> None:
    path = saved_distributed(group.path(name), state, planner, **options)
    group.verify(path, "torch.distributed.checkpoint", load_distributed, counted=BOTH)


def record_damaged_distributed(group: Group, state: Any) -> None:
    damages: dict[str, tuple[str, Callable[[Path], object]]] = {
        "missing-shard": ("__0_1.distcp", Path.unlink),
        "cut-shard": ("__0_0.distcp", lambda path: cut(path, 200)),
        "missing-metadata": (".metadata", Path.unlink),
        "cut-metadata": (".metadata", lambda path: cut(path, 50)),
    }
    for name, (file, damage) in damages.items():
        path = saved_distributed(group.path(f"dcp-{name}"), state, Chunking(2, 1), thread_count=2)
        damage(path / file)
        group.verify(path, "torch.distributed.checkpoint", load_distributed, file)


def record_pipeline(group: Group, name: str, pipeline: Any, **options: Any) -> None:
    def networks(of: Any) -> list[nn.Module]:
        return [part for part in of.components.values() if isinstance(part, nn.Module)]

    path = group.path(name)
    for part in networks(pipeline):
        zeroed(part)
    pipeline.save_pretrained(path, **options)
    absent = {key: None for key, part in pipeline.components.items() if part is None}
    loaded = type(pipeline).from_pretrained(
        path, torch_dtype=pipeline.dtype, local_files_only=True, variant=options.get("variant"), **absent
    )
    group.model(path, "diffusers", totals_of(networks(loaded)))


def autoencoder() -> Any:
    return diffusers.AutoencoderKL(block_out_channels=(8,), norm_num_groups=4)


def record_others(rng: random.Random) -> Group:
    group = Group("others")
    width = rng.randrange(5, 12)
    arrays = {"kernel": np.zeros((width, 40), "f4"), "bias": np.zeros(40, "f2"), "step": np.int64(7)}
    record_npz(group, "npz-plain", np.savez, **arrays)
    record_npz(group, "npz-compressed", np.savez_compressed, **arrays)
    record_npz(group, "npz-unnamed", np.savez, np.zeros((3, width)), np.zeros(width, bool))
    record_npz(group, "npz-large-compressed", np.savez_compressed, table=np.zeros((900, 64 * width), "f4"))
    record_npz(
        group, "npz-paths", np.savez, **{f"params/{name}": array for name, array in arrays.items()}, a=np.ones(2)
    )
    state = network(width).state_dict()
    record_damaged_distributed(group, state)
    record_distributed(group, "dcp", state)
    record_distributed(group, "dcp-nested", {"model": network(width).bfloat16().state_dict(), "epoch": 3})
    record_distributed(group, "dcp-sharded", state, Chunking(2, 0), thread_count=2)
    small = {"sample_size": 8, "block_out_channels": (8,), "norm_num_groups": 4, "layers_per_block": 1}
    plain = diffusers.UNet2DModel(down_block_types=("DownBlock2D",), up_block_types=("UpBlock2D",), **small)
    record_pipeline(group, "ddpm", diffusers.DDPMPipeline(plain, diffusers.DDPMScheduler()))
    blocks = {"down_block_types": ("CrossAttnDownBlock2D",), "up_block_types": ("CrossAttnUpBlock2D",)}
    unet = diffusers.UNet2DConditionModel(cross_attention_dim=16, attention_head_dim=2, **blocks, **small)
    text = transformers.CLIPTextConfig(
        vocab_size=99, hidden_size=16, intermediate_size=24, num_hidden_layers=1, num_attention_heads=2
    )
    parts = autoencoder(), transformers.CLIPTextModel(text), None, unet, diffusers.DDIMScheduler(), None, None
    pipeline = diffusers.StableDiffusionPipeline(*parts, requires_safety_checker=False)
    record_pipeline(group, "stable-diffusion", pipeline)
    record_pipeline(group, "stable-diffusion-f16", pipeline.to(torch.float16))
    record_pipeline(group, "variant", pipeline, variant="fp16")
    record_pipeline(group, "variant-sharded", pipeline, variant="fp16", max_shard_size="10KB")
    record_pipeline(group, "sharded", pipeline, max_shard_size="10KB")
    return group


def main(*recorders: Callable[[random.Random], Group]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", type=Path, required=True, help="a folder that is empty, or does not exist yet")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    options.out.mkdir(parents=True, exist_ok=True)
    os.chdir(options.out)
    write_cases([record(random.Random(options.seed)) for record in recorders])


if __name__ == "__main__":
    main(record_safetensors, record_torch, record_others, record_gguf, record_architectures)
