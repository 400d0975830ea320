"""Creates the checkout's virtual environment, with nothing but the standard library."""

import hashlib
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
_OLDEST_PYTHON = (3, 11)


def _run(command: list[str], trouble: str) -> None:
    if subprocess.run(command, cwd=ROOT).returncode:
        sys.exit(trouble)


def _pip_install(*arguments: str) -> list[str]:
    quietly = ["--quiet", "--disable-pip-version-check"]
    return [str(PYTHON), "-m", "pip", "install", *quietly, "--constraint", "constraints.txt", *arguments]


def _install_pins_with_uv() -> None:
    """A head start for pip, which takes minutes over them and installs whatever this leaves out.

    PyTorch is left to pip, whose settings may name a build without CUDA that uv would not see.
    """
    pins = [pin for pin in (ROOT / "constraints.txt").read_text().split() if not pin.startswith("torch==")]
    if subprocess.run(_pip_install("uv"), cwd=ROOT).returncode == 0:
        subprocess.run([PYTHON, "-m", "uv", "pip", "install", "--quiet", "--no-deps", *pins], cwd=ROOT)


def prepare(*extras: str) -> None:
    """Installs Forge with these extras at the pinned versions, unless that has been done."""
    if sys.version_info < _OLDEST_PYTHON:
        sys.exit("Forge needs Python 3.11 or newer.")
    pins = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    stamp = VENV / "-".join(["installed", hashlib.sha256(pins).hexdigest()[:12], *extras])
    if stamp.exists():
        return
    if not (VENV / "bin" / "pip").exists():
        trouble = "Python could not create a virtual environment. On Debian or Ubuntu, install python3-venv."
        _run([sys.executable, "-m", "venv", str(VENV)], trouble)
    print("Installing Forge's dependencies into .venv. This happens once.", flush=True)
    if {"dev", "models"} <= set(extras):
        _install_pins_with_uv()
    target = f".[{','.join(extras)}]" if extras else "."
    # The tests import few of the modules in their libraries, and compile those as they go.
    compiling = "--no-compile" if "dev" in extras else "--compile"
    _run(_pip_install(compiling, "--editable", target), "The dependencies could not be installed.")
    # Where Python is told to write no bytecode, every start would compile the source again.
    subprocess.run(
        [PYTHON, "-m", "compileall", "-q", "engine", "forge", "guardrails", "experiments"], cwd=ROOT
    )
    stamp.touch()
