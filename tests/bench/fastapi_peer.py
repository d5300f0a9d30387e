"""`fastapi_peer.py PORT`: `unify` for tensors as one would serve it with FastAPI and PyTorch's own type system."""

import sys

import orjson
import torch
import uvicorn
from fastapi import FastAPI, Request, Response

DTYPES = {"f16": torch.float16, "bf16": torch.bfloat16, "f32": torch.float32, "f64": torch.float64}
app = FastAPI()


def tensor_type(text):
    dtype, _, sizes = text.partition("[")
    return torch._C.TensorType.get().with_dtype(DTYPES[dtype]).with_sizes([int(size) for size in sizes[:-1].split(",")])


@app.post("/v1/unify")
async def unify(request: Request):
    unified = torch._C.unify_type_list([tensor_type(text) for text in orjson.loads(await request.body())["types"]])
    answer = {"kind": "tensor", "dtype": str(unified.dtype()), "shape": unified.varyingSizes()}
    return Response(orjson.dumps({"ok": True, "type": answer}), media_type="application/json")


if __name__ == "__main__":
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error", access_log=False)
