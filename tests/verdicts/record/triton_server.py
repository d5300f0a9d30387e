"""Asks a real Triton server whether it loads a repository, and answers the requests that the configs allow.

TRITON_SERVER is the command that starts one, "tritonserver" by default. It needs the ONNX Runtime backend and no GPU,
and is made to listen on loopback only.
"""

import http.client
import json
import math
import os
import re
import shlex
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime as ort

Json = dict[str, Any]
LOOPBACK = "127.0.0.1"
PATIENCE = 30
DTYPES = {"FP16": "float16", "FP32": "float32", "FP64": "float64", "BOOL": "bool", "BF16": "uint16", "STRING": "uint32"}


class Refusal(Exception):
    pass


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server((LOOPBACK, 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports


def ask(port: int, path: str, header: Json | None = None, data: bytes = b"") -> Any:
    connection = http.client.HTTPConnection(LOOPBACK, port, timeout=PATIENCE)
    text = json.dumps(header).encode()
    try:
        if header is None:
            connection.request("GET", path)
        else:
            connection.request("POST", path, text + data, {"Inference-Header-Content-Length": str(len(text))})
        response = connection.getresponse()
        body = response.read()
    finally:
        connection.close()
    answer = json.loads(body[: int(response.getheader("Inference-Header-Content-Length") or len(body))])
    if response.status != http.HTTPStatus.OK:
        raise Refusal
    return answer


def zeros(tensor: Json, batch: list[int], free: int) -> np.ndarray:
    """An empty string is four zero bytes."""
    name = tensor["data_type"].removeprefix("TYPE_")
    return np.zeros(batch + [free if size < 0 else size for size in tensor["dims"]], DTYPES.get(name, name.lower()))


def infer(port: int, config: Json, feeds: dict[str, np.ndarray], parameters: Json) -> dict[str, list[int]]:
    inputs = [
        {
            "name": tensor["name"],
            "datatype": tensor["data_type"].removeprefix("TYPE_").replace("STRING", "BYTES"),
            "shape": feeds[tensor["name"]].shape,
            "parameters": {"binary_data_size": feeds[tensor["name"]].nbytes},
        }
        for tensor in {tensor["name"]: tensor for tensor in config["input"]}.values()
    ]
    header = {"inputs": inputs, "parameters": parameters | {"binary_data_output": True}}
    data = b"".join(feed.tobytes() for feed in feeds.values())
    answer = ask(port, f"/v2/models/{config['name']}/infer", header, data)
    return {output["name"]: output["shape"] for output in answer.get("outputs", [])}


def elements_by_runtime(file: Path, feeds: dict[str, np.ndarray]) -> dict[str, int]:
    """How many elements each output has, if ONNX Runtime takes the very tensors that the client sent."""
    options = ort.SessionOptions()
    options.log_severity_level = 4
    try:
        session = ort.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        return {output.name: array.size for output, array in zip(session.get_outputs(), session.run(None, feeds))}
    except Exception:
        return {}


def fault_in_requests(port: int, repository: Path, config: Json, free: int) -> str | None:
    most, name = config["max_batch_size"], config["name"]
    if not config["input"] or config.get("model_transaction_policy", {}).get("decoupled"):
        return None
    for batch in [[size] for size in sorted({1, min(2, most), min(3, most), most})] if most else [[]]:
        feeds = {tensor["name"]: zeros(tensor, batch, free) for tensor in config["input"]}
        requests: list[Json] = [{}]
        if "sequence_batching" in config:
            # A request of a sequence is one item, so batches are left to the scheduler.
            controls = [c for tensor in config["sequence_batching"]["control_input"] for c in tensor["control"]]
            key = "one" if any(control["data_type"] == "TYPE_STRING" for control in controls) else 1
            requests = [{"sequence_id": key, flag: True} for flag in ("sequence_start", "sequence_end")]
            requests = requests if batch in ([], [1]) else []
        request = f"a request to {name} for {', '.join(f'{key}={list(feed.shape)}' for key, feed in feeds.items())}"
        for parameters in requests:
            try:
                shapes = infer(port, config, feeds, parameters)
            except (Refusal, OSError, http.client.HTTPException):
                return f"{request} fails"
            whole = elements_by_runtime(repository / name / "1/model.onnx", feeds)
            for output in config["output"]:
                shape, stated = shapes.get(output["name"]), batch + output["dims"]
                if shape is None or len(shape) != len(stated) or any(b not in (a, -1) for a, b in zip(shape, stated)):
                    return f"{request} gets {output['name']} as {shape}, and the config has {stated}"
                if whole.get(output["name"], math.prod(shape)) != math.prod(shape):
                    return f"{request} gets only a part of {output['name']}"
    return None


def judge(repository: Path, free: int) -> tuple[bool, str]:
    """Whether all is well, and what the server did. Requests have `free` for each -1."""
    port, metrics_port = free_ports(2)
    command = [*shlex.split(os.environ.get("TRITON_SERVER", "tritonserver")), f"--model-repository={repository}"]
    command += [f"--http-address={LOOPBACK}", f"--http-port={port}"]
    command += [f"--metrics-address={LOOPBACK}", f"--metrics-port={metrics_port}"]
    command += [f"--allow-{service}=false" for service in ("grpc", "sagemaker", "vertex-ai", "gpu-metrics")]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as server:
        try:
            deadline = time.monotonic() + PATIENCE
            while server.poll() is None:
                try:
                    version = ask(port, "/v2")["version"]
                    break
                except OSError:
                    if time.monotonic() > deadline:
                        raise
                    time.sleep(0.02)
            else:
                log.seek(0)
                said = log.read().decode(errors="replace")
                if server.returncode < 0:
                    return False, f"Triton dies of signal {-server.returncode} while loading"
                if not re.search(r"failed to load|Poll failed", said):
                    raise RuntimeError(f"the server did not start:\n{said}")
                return False, "Triton refuses to load it"
            for folder in sorted(path for path in repository.iterdir() if path.is_dir()):
                config = ask(port, f"/v2/models/{folder.name}/config")
                if fault := fault_in_requests(port, repository, config, free):
                    return False, f"Triton {version} loads it, but {fault}"
            return True, f"Triton {version} loads it and answers"
        finally:
            server.kill()
