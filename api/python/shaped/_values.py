"""Objects of NumPy, PyTorch and JAX as parts of a request. They are known by their attributes, so none is imported."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# PyTorch's objects whose text, less "torch.", is how a request spells them.
_SPELT = ("dtype", "device", "layout", "memory_format", "SymInt", "OpOverload", "OpOverloadPacket")


def _is_torch(value: object, *names: str) -> bool:
    return any(kind.__name__ in names and kind.__module__.startswith("torch") for kind in type(value).__mro__)


def _dtype_name(dtype: Any) -> str:
    """Long names mean the same under every framework's rules, as "i8" and "float" do not."""
    if getattr(dtype, "kind", None) in ("U", "S", "T"):
        return "string"
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def _sizes(sizes: Any) -> list[int | str | None]:
    """A symbolic size is its expression."""
    return [size if size is None or isinstance(size, int) else str(size) for size in sizes]


def _outline(array: Any) -> dict[str, object]:
    return {"kind": "tensor", "dtype": _dtype_name(array.dtype), "shape": _sizes(array.shape)}


def _torch_tensor(tensor: Any) -> dict[str, object]:
    """A tensor on the meta device stands for one on any."""
    described = _outline(tensor)
    described["requires_grad"] = tensor.requires_grad
    if tensor.layout is sys.modules["torch"].strided:
        described["strides"] = _sizes(tensor.stride())
    if not tensor.is_meta:
        described["device"] = str(tensor.device)
    return described


def _interface(module: Any) -> dict[str, object]:
    """Its weights, under the names that it saves and loads."""
    state = module.state_dict(keep_vars=True)
    return {"weights": {name: _outline(value) for name, value in state.items() if hasattr(value, "shape")}}


def describe(value: Any, key: str | None) -> object:
    """What stands in a request for a value that JSON lacks. `key` is the name of its field, if it has one."""
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch and isinstance(value, torch.Tensor):
        return _torch_tensor(value)
    if torch and isinstance(value, torch.nn.Module):
        return _interface(value)
    if torch and _is_torch(value, *_SPELT):
        return str(value).removeprefix("torch.")
    if numpy and (isinstance(value, numpy.dtype) or (isinstance(value, type) and hasattr(value, "dtype"))):
        return _dtype_name(numpy.dtype(value))
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        return _outline(value) | ({"weak": True} if getattr(value, "weak_type", False) else {})
    if isinstance(value, os.PathLike):
        return os.fsdecode(value) if key == "file" else {"file": os.fsdecode(value)}
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if type(value).__name__ == "ModelProto":
        return value.SerializeToString()
    if isinstance(value, float):
        return float(value)
    if isinstance(value, complex):
        return {"kind": "complex"}
    if hasattr(value, "keys") and hasattr(value, "__getitem__"):
        return dict(value)
    raise TypeError(
        f"a request cannot hold a value of type {type(value).__name__}; "
        "give JSON's values, an array, a dtype, an nn.Module, a path or a file's bytes"
    )
