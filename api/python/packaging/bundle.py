"""bundle.py FOLDER: build a wheel there that carries the libraries it needs, with their notices.

auditwheel copies the libraries in, but then puts a Python script in place of the command, since it cannot tell how far
the command will be from site-packages. So the command is put back, and gets its libraries under PREFIX/lib, which is
always beside PREFIX/bin.
"""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
PRIVATE = "lib/shaped-check"
EXTENSION = "shaped/_native.abi3.so"

# What is compiled in from headers or a static library, and so is not among the copied files.
COMPILED_IN = ["libnanopb-dev", "libxxhash-dev", "libdlpack-dev"]


def run(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def only(folder: Path, pattern: str) -> Path:
    (path,) = folder.glob(pattern)
    return path


def needed_from(folder: Path, binary: Path) -> set[Path]:
    """The libraries in the folder that a binary loads, directly or not."""
    direct = {path for name in run("patchelf", "--print-needed", binary).split() if (path := folder / name).exists()}
    return direct.union(*(needed_from(folder, library) for library in direct))


def late_libraries() -> list[str]:
    """Those that the code opens by name when it needs them: see core/base/late.h."""
    needed = run("patchelf", "--print-needed", ROOT / os.environ.get("SHAPED_BUILD", "build") / "late-libraries")
    return [name for name in needed.split() if name.startswith(("libzip", "libmicrohttpd"))]


def link_late_libraries(wheel: Path, work: Path) -> Path:
    """A copy whose binaries link them, so that auditwheel carries them too."""
    run("wheel", "unpack", "--dest", work, wheel)
    tree = only(work, "*")
    for name in late_libraries():
        run("patchelf", "--add-needed", name, only(tree, "*.data/scripts/shaped"))
        if name.startswith("libzip"):
            run("patchelf", "--add-needed", name, tree / EXTENSION)
    run("wheel", "pack", "--dest-dir", work, tree)
    return only(work, "*.whl")


def unlink_late_libraries(binary: Path, folder: Path) -> None:
    """Each gets back the name by which it is opened."""
    for name in late_libraries():
        for library in folder.glob(name.partition(".")[0] + "-*"):
            run("patchelf", "--remove-needed", library.name, binary)
            library.rename(folder / name)


def restore_command(tree: Path) -> None:
    data, libraries, moved = only(tree, "*.data"), only(tree, "*.libs"), only(tree, "*.scripts")
    command = (moved / "shaped").replace(data / "scripts/shaped")
    shutil.rmtree(moved)
    # The first is where they are once installed. The second is where they are within the wheel, for auditwheel.
    run("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/../{PRIVATE}:$ORIGIN/../data/{PRIVATE}", command)
    (data / "data" / PRIVATE).mkdir(parents=True)
    for library in needed_from(libraries, command):
        shutil.copy(library, data / "data" / PRIVATE)
    for library in set(libraries.iterdir()) - needed_from(libraries, tree / EXTENSION):
        library.unlink()
    unlink_late_libraries(command, data / "data" / PRIVATE)
    unlink_late_libraries(tree / EXTENSION, libraries)


def package_of(library: Path) -> str:
    """The Debian package of a library to whose name auditwheel has added a hash."""
    name = re.sub(r"-[0-9a-f]{8}(?=\.so)", "", library.name)
    return run("dpkg-query", "--search", f"*/{name}").partition(":")[0]


def add_notices(tree: Path) -> None:
    """Each package's copyright file, and the licences that those refer to."""
    packages = sorted({*COMPILED_IN, *map(package_of, only(tree, "*.libs").iterdir())})
    folder = only(tree, "*.dist-info") / "notices"
    folder.mkdir()
    for package in packages:
        notice = Path("/usr/share/doc", package, "copyright").read_bytes()
        (folder / f"{package}.txt").write_bytes(notice)
        for name in re.findall(rb"/usr/share/common-licenses/([\w.+-]*\w)", notice):
            if (licence := Path("/usr/share/common-licenses", name.decode())).exists():
                shutil.copy(licence, folder / f"{licence.name}.txt")
    rows = run("dpkg-query", "--show", "--showformat=${Package}: ${source:Package} ${source:Version}\n", *packages)
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    (folder / "README.txt").write_text(
        "This wheel holds other people's libraries, each under its own terms. They come from the packages below, and\n"
        "only their file names and search paths are changed. Each line names a package's notice in this folder, and\n"
        f"the source package and version that `apt-get source` fetches on {system}.\n\n{rows}"
    )


def main() -> None:
    if not shutil.which("dpkg-query"):
        sys.exit("the notices come from Debian's packages, so build the wheel on Debian or Ubuntu")
    wheels = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        run(sys.executable, "-m", "build", "--wheel", "--outdir", work / "plain", ROOT)
        linked = link_late_libraries(only(work / "plain", "*.whl"), work / "linked")
        run("auditwheel", "repair", "--wheel-dir", work / "repaired", linked)
        run("wheel", "unpack", "--dest", work / "tree", only(work / "repaired", "*.whl"))
        tree = only(work / "tree", "*")
        add_notices(tree)
        restore_command(tree)
        wheels.mkdir(parents=True, exist_ok=True)
        for older in wheels.glob("*.whl"):
            older.unlink()
        run("wheel", "pack", "--dest-dir", wheels, tree)
    print(only(wheels, "*.whl"))


if __name__ == "__main__":
    main()
