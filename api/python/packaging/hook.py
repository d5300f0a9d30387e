"""What pip runs to build the package: make, and then the command and the extension are added to the wheel."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def stripped(binary: Path, folder: Path) -> str:
    folder.mkdir(exist_ok=True)
    subprocess.run(
        [os.environ.get("STRIP", "strip"), "--strip-unneeded", "-o", folder / binary.name, binary], check=True
    )
    return str(folder / binary.name)


class MakeHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit("shaped has no editable install; run `make python`, and put build/python on PYTHONPATH")
        if not shutil.which("make"):
            sys.exit("building shaped needs make and a C compiler; `deploy/packages.sh check build python` lists all")
        build = os.environ.get("SHAPED_BUILD", "build")
        # Another make may have started pip, and its jobs cannot be shared through that.
        alone = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS")}
        command = ["make", "python", f"BUILD={build}", f"PYTHON={sys.executable}"]
        if subprocess.run(command, cwd=self.root, env=alone).returncode:
            sys.exit("shaped did not build; make's messages are above")
        built = Path(self.root, build, "python")
        extension = "shaped/_native.abi3.so"
        build_data["force_include"][stripped(built / extension, built / "stripped")] = extension
        build_data["shared_scripts"][stripped(built / "bin/shaped", built / "stripped")] = "shaped"
        build_data["pure_python"] = False
        build_data["tag"] = f"cp310-abi3-{sysconfig.get_platform().replace('-', '_').replace('.', '_')}"
