"""The functions that jax.export is given. Needs jax."""

from typing import Any

import jax
import jax.numpy as jnp
from exports_cases import Suite
from exports_jax import Function, record_functions
from jax import Array, lax


def mlp(params: dict[str, Array], x: Array) -> Array:
    return jax.nn.relu(x @ params["w"] + params["b"])


def attention(q: Array, kv: tuple[Array, Array], *, mask: Array) -> dict[str, Array]:
    scores = jax.nn.softmax(jnp.where(mask[:, None, :], jnp.einsum("bqc,bkc->bqk", q, kv[0]), -1e4))
    return {"scores": scores, "mixed": scores @ kv[1]}


def decode(cache: Array, token: Array, mask: Array) -> tuple[Array, Array]:
    grown = jnp.concatenate([cache, token], 1)
    return (grown * mask[..., None]).sum(1), grown


def convolve(image: Array) -> Array:
    return lax.conv_general_dilated(image, jnp.ones((4, 3, 3, 3)), (2, 2), "VALID")


def patches(image: Array) -> Array:
    batch, height, width = image.shape
    return image.reshape(batch, height // 4, 4, width // 4, 4).transpose(0, 1, 3, 2, 4).reshape(batch, -1, 16)


def running_sum(xs: Array, start: Array) -> Any:
    return lax.scan(lambda total, x: (total + x, total.max()), start, xs)


def record(suite: Suite) -> None:
    layer = {"w": "f32[6,4]", "b": "f32[4]"}
    keys = ("f32[b,m,8]", "f32[b,m,5]")
    listed = [
        Function("mlp", mlp, (layer, "f32[b,6]"), {"b": 3}),
        Function("matmul", jnp.matmul, ("bf16[m,k]", "bf16[k,n]"), {"m": 2, "k": 3, "n": 4}),
        Function("pairs", lambda x: x.reshape(x.shape[0], -1, 2).sum(2), ("f32[b,2*k]",), {"b": 3, "k": 4}),
        Function("differences", lambda x: x[1:] - x[:-1], ("f32[n+1]",), {"n": 5}),
        Function("affine", lambda x: x[2:].reshape(-1, 3), ("i32[3*k+2]",), {"k": 3}),
        Function("halves", lambda x: (x[::2], x[1::2]), ("f32[n,3]",), {"n": 6}, ["n >= 2"]),
        Function("remainder", lambda x: jnp.pad(x, (0, -x.shape[0] % 4)), ("f32[n]",), {"n": 6}),
        Function("pooled", lambda x, y: (x.sum(), y * 2), ("f32[n]", "f32[floordiv(n,2)]"), {"n": 6}, ["n >= 2"]),
        Function("leftover", lambda x, y: jnp.concatenate([x, y]), ("f32[n]", "f32[mod(n,3)+1]"), {"n": 7}),
        Function("top", lambda x: lax.top_k(x, 8), ("f32[b,n]",), {"b": 2, "n": 10}, ["n >= 8"]),
        Function("positions", lambda x: x + jnp.ones(64)[: x.shape[0]], ("f32[n]",), {"n": 6}, ["n <= 64"], edges=[64]),
        Function("prefix", lambda x, y: x[: y.shape[0]] * y, ("f32[n]", "f32[m]"), {"n": 8, "m": 4}, ["n >= m"]),
        Function("blocks", lambda x: x.reshape(x.size // 4, 4), ("f32[n]",), {"n": 8}, ["mod(n, 4) == 0"]),
        Function("attention", attention, ("f32[b,n,8]", keys), {"b": 2, "n": 3, "m": 5}, kwargs={"mask": "b8[b,m]"}),
        Function("decode", decode, ("f32[b,n,4]", "f32[b,1,4]", "f32[b,n+1]"), {"b": 2, "n": 5}),
        Function("convolve", convolve, ("f32[1,3,h,w]",), {"h": 9, "w": 8}, ["h >= 3", "w >= 3"]),
        Function("patches", patches, ("u8[b,4*h,4*w]",), {"b": 2, "h": 2, "w": 3}),
        Function("scan", running_sum, ("f32[t,d]", "f32[d]"), {"t": 5, "d": 3}, platforms=("cpu", "cuda", "tpu")),
        Function("outer", lambda x: jnp.outer(x, x).ravel(), ("f32[n]",), {"n": 3}, ["n^2 <= 50"]),
        Function("ratio", lambda x, y: y, ("f32[a,b]", "f32[c]"), {"a": 7, "b": 2, "c": 3}, ["floordiv(a, b) == c"]),
        Function(
            "scaled", lambda x, *, scale: x.ravel() * scale, ("f16[a,b]",), {"a": 2, "b": 3}, (), {"scale": "f16[]"}
        ),
    ]
    functions = {function.name: function for function in listed}

    def changed(name: str, suffix: str, **changes: Any) -> tuple[Function, Function]:
        return functions[name], functions[name].variant(suffix, **changes)

    def other_keys(params: dict[str, Array], x: Array) -> Array:
        return mlp({"w": params["kernel"], "b": params["bias"]}, x)

    pairs = [
        changed("mlp", "renamed", args=(layer, "f32[batch,6]"), sizes={"batch": 3}),
        changed("mlp", "bounded", constraints=["b <= 32"], edges=[32]),
        changed("mlp", "even", args=(layer, "f32[2*b,6]")),
        changed("mlp", "other-keys", code=other_keys, args=({"kernel": "f32[6,4]", "bias": "f32[4]"}, "f32[b,6]")),
        changed("mlp", "half-output", code=lambda params, x: mlp(params, x).astype(jnp.float16)),
        changed("matmul", "exchanged-names", args=("bf16[n,m]", "bf16[m,k]")),
        changed("matmul", "square", args=("bf16[m,k]", "bf16[k,m]"), sizes={"m": 2, "k": 3}),
        changed("matmul", "float32", args=("f32[m,k]", "f32[k,n]")),
        changed("pairs", "fours", args=("f32[b,4*k]",)),
        changed("differences", "by-constraint", args=("f32[n]",), constraints=["n >= 2"]),
        changed("remainder", "eights", code=lambda x: jnp.pad(x, (0, -x.shape[0] % 8))),
        changed("top", "longer", constraints=["n >= 10"]),
        changed("blocks", "by-factor", args=("f32[4*k]",), sizes={"k": 2}, constraints=()),
        changed("attention", "listed", args=("f32[b,n,8]", list(keys))),
        changed("scaled", "positional", code=lambda x, scale: x.ravel() * scale, args=("f16[a,b]", "f16[]"), kwargs={}),
    ]
    record_functions(suite, listed, pairs)
