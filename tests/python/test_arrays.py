"""Frameworks' objects as parts of a request. PyTorch and JAX are tested where they are installed."""

import numpy as np
import pytest
import shaped
from harness import ROOT

NET = ROOT / "docs/examples/exports/net.onnx"


def text_of(value):
    return shaped.query("type", type=value)["text"]


@pytest.mark.parametrize(
    "value, text",
    [
        (np.zeros((2, 3), ">f4"), "f32[2,3]"),
        (np.zeros(0, "i8"), "i64[0]"),
        (np.zeros(2, "i1"), "i8[2]"),
        (np.float64(1), "f64[]"),
        (np.array([True]), "b8[1]"),
    ],
)
def test_numpy(value, text):
    assert text_of(value) == text


def test_numpys_dtypes():
    assert shaped.query("dtype", dtype=np.dtype("i8"))["dtype"] == "int64"
    assert shaped.query("dtype", dtype=np.float32)["dtype"] == "float32"


def test_jax():
    jax = pytest.importorskip("jax")
    assert text_of(jax.numpy.zeros((2, 3), "bfloat16")) == "bf16[2,3]"
    assert shaped.fits(NET, {"image": jax.ShapeDtypeStruct((8, 3, 4, 4), "float32")})
    assert "weak" in text_of(jax.numpy.asarray(1.0))


def test_torch_tensors_keep_their_strides():
    torch = pytest.importorskip("torch")
    source = torch.empty(2, 3, 4, device="meta").transpose(0, 1)
    real = source.to(torch.half)
    result = shaped.query("infer", op=torch.ops.aten._to_copy.default, args=[source], kwargs={"dtype": torch.half})
    assert result["texts"][0].startswith(f"f16[3,2,4]{{strides={list(real.stride())}".replace(" ", ""))
    assert shaped.fits(NET, {"image": torch.zeros(2, 3, 4, 4)})


def test_a_module_loads_what_compat_says_it_does(tmp_path):
    torch = pytest.importorskip("torch")
    nn, path = torch.nn, tmp_path / "saved.pt"
    torch.save(nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4)).state_dict(), path)
    for layers in (
        [nn.Linear(3, 4), nn.BatchNorm1d(4)],
        [nn.Linear(3, 5), nn.BatchNorm1d(5)],
        [nn.Linear(3, 4)],
        [nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Linear(4, 1)],
    ):
        module = nn.Sequential(*layers)
        try:
            loads = bool(module.load_state_dict(torch.load(path)))
        except RuntimeError:
            loads = False
        assert shaped.compat(module, path).ok is loads
