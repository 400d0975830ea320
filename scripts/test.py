#!/usr/bin/env python3
"""Installs what the tests need, then runs the linters and the suite on SQLite and on PostgreSQL.

Arguments go to pytest, and turn the linters off. With CI set, the local-model extra is installed too, and a
missing program is a failure instead of a reason to skip.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from environment import PYTHON, ROOT, VENV, prepare
from services import LLAMA, Postgres, chromium, llama_server, postgres_folder

IN_CI = bool(os.environ.get("CI"))
ARGUMENTS = sys.argv[1:]
CORES = min(os.cpu_count() or 1, 4)
LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"], ["lint-imports"])

Outcome = subprocess.CompletedProcess[str]


def missing_packages() -> list[str]:
    programs = {
        "postgresql": postgres_folder(),
        "redis-server": shutil.which("redis-server"),
        "chromium": chromium(),
        "nginx-light": shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"),
        "openssl": shutil.which("openssl"),
        "gettext": shutil.which("xgettext"),
    }
    return [package for package, found in programs.items() if not found]


def install_programs() -> None:
    """From Debian's packages, as root or where sudo needs no password."""
    sudo = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    if not missing_packages() or not shutil.which("apt-get") or (sudo and not shutil.which("sudo")):
        return
    print(f"Installing {', '.join(missing_packages())}.", flush=True)
    apt = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    subprocess.run([*apt, "update"])
    subprocess.run(
        [*apt, "install", "--yes", "--no-install-recommends", *missing_packages()], stdout=subprocess.DEVNULL
    )


def install_llama() -> None:
    """From conda-forge, where micromamba is at hand. Without it, the test of a real judge is skipped."""
    if not llama_server() and shutil.which("micromamba"):
        create = ["micromamba", "create", "--yes", "--quiet", "--channel", "conda-forge"]
        subprocess.run([*create, "--prefix", str(LLAMA), "llama.cpp=*=cpu*"])


def install() -> None:
    with ThreadPoolExecutor(1) as beside:
        programs = beside.submit(install_programs)
        prepare("dev", *["models"] * IN_CI)
        if IN_CI:
            install_llama()
        programs.result()


def run(command: list[str], *, aloud: bool = False, **environment: str) -> Outcome:
    return subprocess.run(
        [str(VENV / "bin" / command[0]), *command[1:]],
        cwd=ROOT,
        env=os.environ | environment,
        stdout=None if aloud else subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def pytest(processes: int) -> list[str]:
    """The tests of a file stay in one process, so that the servers and models they share start once."""
    return [PYTHON.name, "-m", "pytest", "-q", f"--numprocesses={processes}", "--dist=loadfile", *ARGUMENTS]


def run_on_postgres() -> Outcome:
    with Postgres() as server:
        return run(pytest(max(CORES // 2, 1)), FORGE_TEST_DATABASE_URL=server.new_database("forge"))


def failed_checks() -> list[str]:
    """The other checks run beside the pass on SQLite, on the cores that it leaves idle while it waits."""
    beside = ThreadPoolExecutor(1)
    try:
        others = {" ".join(linter): beside.submit(run, linter) for linter in (() if ARGUMENTS else LINTERS)}
        if postgres_folder():
            others["PostgreSQL"] = beside.submit(run_on_postgres)
        print("\n== SQLite", flush=True)
        outcomes = {"SQLite": run(pytest(CORES), aloud=True)}
        for name, check in others.items():
            print(f"\n== {name}", flush=True)
            outcomes[name] = check.result()
            print(outcomes[name].stdout, end="")
    finally:
        beside.shutdown(cancel_futures=True)
    return [name for name, outcome in outcomes.items() if outcome.returncode]


def main() -> int:
    # Without bytecode, each of the many processes that the tests start would compile its imports again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # PyTorch's other threads would spin on cores that are already busy.
    os.environ["OMP_NUM_THREADS"] = "1"
    install()
    failed = failed_checks()
    if missing := missing_packages():
        print(f"Not installed: {', '.join(missing)}. The tests that need them were skipped, as listed above.")
        print("The pass on PostgreSQL was skipped too." if "postgresql" in missing else "")
    failed += missing * IN_CI
    print(f"Failed: {', '.join(failed)}." if failed else "Everything passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
