"""Check that a layer includes only itself, the layers below it, and the libraries that it may know."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# "shaped" is the public header, which only api/ implements.
CORE = ["base", "tensor", "types", "parse", "array", "call", "graph", "ops", "formats", "model", "folders", "triton"]
LAYERS = [*CORE, "shaped", "api", "server"]
LIBRARIES = {
    "microhttpd.h": {"server"},
    "jansson.h": {"base", "formats", "model", "api", "server"},
    "base/json.h": {"base", "formats", "model", "folders", "api", "server"},
    "zip.h": {"formats"},
    "formats/wire/nanopb.h": {"formats"},
}


def faults(path):
    parts = path.relative_to(ROOT).parts
    layer = parts[1] if parts[0] == "core" else parts[0]
    for opening, header in re.findall(r'^#include ([<"])([^>"]+)', path.read_text(), re.MULTILINE):
        used = header.split("/")[0]
        if opening == '"' and used not in LAYERS[: LAYERS.index(layer) + 1]:
            yield f"{header} is not in {layer} or a layer below it"
        if layer not in LIBRARIES.get(header, LAYERS):
            yield f"{layer} may not use {header}"


def main():
    sources = sorted(path for top in ("core", "api", "server") for path in (ROOT / top).rglob("*.[ch]"))
    found = [f"{path.relative_to(ROOT)}: {fault}" for path in sources for fault in faults(path)]
    print("\n".join(found) or f"layers: {len(sources)} files in order")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
