"""Each way that a user installs the package, outside the checkout. Those from git build the last commit."""

import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from harness import ROOT, SHAPED

EXAMPLES = ROOT / "docs/examples"
SYSTEM_LIBRARIES = re.compile(r"linux-vdso|ld-linux|lib(c|m|z|dl|pthread|gcc_s)\.so")
USERS = {name: value for name, value in os.environ.items() if not re.match("MAKE|MFLAGS|PYTHONPATH|GIT_", name)}


def run(*command, cwd="/", **variables):
    environment = USERS | {"OPTIMIZE": "-O0", "CFLAGS": ""} | variables
    return subprocess.run(
        command, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def output_of(*command, **options):
    done = run(*command, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def install(folder, *arguments):
    venv.create(folder, with_pip=True)
    output_of(folder / "bin/pip", "install", *arguments)
    return folder


def assert_works(prefix):
    assert (prefix / "bin/shaped").read_bytes().startswith(b"\x7fELF")
    traced = EXAMPLES / "exports/traced.onnx"
    script = "import shaped, sys; print(shaped.verify(sys.argv[1]))"
    reports = {
        run(*command, traced, PATH="").stdout
        for command in (
            [SHAPED, "verify"],
            [prefix / "bin/shaped", "verify"],
            [prefix / "bin/python", "-m", "shaped", "verify"],
            [prefix / "bin/python", "-c", script],
        )
    }
    assert len(reports) == 1 and "declared dynamic" in reports.pop()


@pytest.fixture
def wheel():
    (path,) = SHAPED.parent.glob("wheels/*.whl")
    return path


def test_the_wheel_brings_its_libraries(wheel, tmp_path):
    prefix = install(tmp_path, "--no-index", wheel)
    assert_works(prefix)
    for binary in prefix / "bin/shaped", *prefix.rglob("_native.abi3.so"):
        for line in output_of("ldd", binary).splitlines():
            assert str(prefix) in line or SYSTEM_LIBRARIES.search(line), line
    program = ROOT / "tests/conformance/cases/exports/lstm.pt2"
    for library, command in (
        ("libzip", [prefix / "bin/shaped", "verify", program]),
        ("libzip", [prefix / "bin/python", "-m", "shaped", "verify", program]),
        ("libmicrohttpd", [prefix / "bin/shaped", "serve", "--socket", tmp_path / "no/such/folder"]),
    ):
        loaded = re.findall(r"calling init: (\S+)", run(*command, LD_DEBUG="libs").stdout)
        assert [path.startswith(str(prefix)) for path in loaded if library in path] == [True], loaded


def test_auditwheel_accepts_it(wheel):
    tag = re.search(r"manylinux_\d+_\d+_[a-z0-9_]+", wheel.name)[0]
    assert f'"{tag}"' in output_of(SHAPED.parent / "venv/wheel/bin/auditwheel", "show", wheel)


def test_it_has_notices_and_types(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = [Path(name) for name in archive.namelist()]
    notices = [name.stem.replace("-", "") for name in names if name.parent.name == "notices"]
    bundled = {re.match("lib[a-z]+", name.name)[0] for name in names if re.match(r"lib.*\.so", name.name)}
    bundled = {"libssl" if library == "libcrypto" else library for library in bundled}  # its package
    assert "libjansson" in bundled
    for library in bundled | {"libnanopb", "libxxhash", "libdlpack"}:
        assert any(notice.startswith(library) for notice in notices), library
    assert Path("shaped/py.typed") in names


def test_the_pre_commit_hooks_of_the_guide(tmp_path):
    """pre-commit clones the repository and has pip build it, so this is also the install from git."""
    config = re.search(r"```yaml\n(repos:.*?)```", (ROOT / "docs/guides/ci.md").read_text(), re.DOTALL)[1]
    commit = output_of("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    project = shutil.copytree(EXAMPLES, tmp_path / "project")
    (project / ".pre-commit-config.yaml").write_text(config.replace("URL", ROOT.as_uri()).replace("REF", commit))
    output_of("git", "init", cwd=project)
    output_of("git", "add", ".", cwd=project)

    def pre_commit(*arguments):
        return run(sys.executable, "-m", "pre_commit", *arguments, cwd=project, PRE_COMMIT_HOME=tmp_path / "hooks")

    assert pre_commit("validate-manifest", ROOT / ".pre-commit-hooks.yaml").returncode == 0
    good = pre_commit("run", "--files", "exports/net.onnx", "Makefile")
    assert (good.returncode, good.stdout.count("Passed")) == (0, 2), good.stdout
    broken = pre_commit("run", "--files", "exports/net.onnx", "exports/traced.onnx")
    assert broken.returncode == 1 and "declared dynamic" in broken.stdout
    assert_works(next(tmp_path.glob("hooks/repo*/py_env*")))
