"""Makes a .pt2 small enough to keep. PyTorch still loads it, and takes an empty record for zeros."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

POSITION_TYPES = {4, 5, 12}  # int32, int64 and bool, in the schema's ScalarType
SMALL = 2048


def without_metadata(members: dict[str, Any]) -> dict[str, Any]:
    return members | {"metadata": {}} if "metadata" in members else members


def zeroed(checkpoint: bytes) -> bytes:
    """A weight that is a subclass of Tensor is stored as a checkpoint, whose storages must keep their sizes."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(checkpoint)) as source, zipfile.ZipFile(result, "w") as target:
        for name in source.namelist():
            data = source.read(name)
            target.writestr(zipfile.ZipInfo(name), bytes(len(data)) if "/data/" in name else data)
    return result.getvalue()


def records_of_positions(source: zipfile.ZipFile) -> set[str]:
    return {
        f"{name.rpartition('/')[0]}/{entry['path_name']}"
        for name in source.namelist()
        if name.endswith("_config.json")
        for entry in json.loads(source.read(name))["config"].values()
        if (entry["tensor_meta"] or {}).get("dtype") in POSITION_TYPES and not entry["is_param"]
    }


def write_hollow(archive: io.BytesIO, path: Path, compression: int = zipfile.ZIP_DEFLATED) -> None:
    """Leaves out stack traces, sample inputs and the numbers in weights. Positions and small constants stay."""
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(path, "w") as target:
        positions = records_of_positions(source)
        for name in source.namelist():
            data = source.read(name)
            if name.endswith(".json"):
                data = json.dumps(json.loads(data, object_hook=without_metadata), separators=(",", ":")).encode()
            elif "/weights/" in name and data.startswith(b"PK\3\4"):
                data = zeroed(data)
            elif "/data/" in name and name not in positions and ("/constants/" not in name or len(data) > SMALL):
                data = b""
            target.writestr(zipfile.ZipInfo(name), data, compression, 9)
