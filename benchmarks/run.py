"""Runs Forge and its peers together and prints the ratios. See docs/benchmarks.md."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import click

from benchmarks import engine, scale, whole_run

PARTS = ("detection", "engine", "command-line", "stored-run", "tuning", "workers", "live", "scale")


def _script(name: str, *arguments: str) -> list[str]:
    """What a benchmark that also runs by itself prints."""
    command = [sys.executable, str(Path(__file__).with_name(f"{name}.py")), *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout.splitlines()


def _detection() -> list[str]:
    if not (mirror := os.environ.get("FORGE_CORPUS_MIRROR")):
        raise click.UsageError("Set FORGE_CORPUS_MIRROR to a folder of the public corpora.")
    return _script("accuracy", mirror) + _script("injection") + _script("linearity")


@click.command()
@click.argument("generator", type=click.Path(exists=True, dir_okay=False))
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--peers", required=True, type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--seed", default=1)
@click.option("--most-rows", default=1_000_000, help="The size of the largest run.")
def main(generator: str, parts: tuple[str, ...], peers: Path, seed: int, most_rows: int) -> None:
    """GENERATOR is the script that writes a workload. Without PARTS, all of them run."""
    with tempfile.TemporaryDirectory(prefix="forge-workloads-") as folder:

        @cache
        def workload(rows: int) -> Path:
            out = Path(folder, str(rows))
            subprocess.run([sys.executable, generator, out, f"--rows={rows}", f"--seed={seed}"], check=True)
            return out

        benchmarks: dict[str, Callable[[], Iterable[str]]] = {
            "detection": _detection,
            "engine": lambda: engine.speeds(workload(100_000), peers),
            "command-line": lambda: whole_run.command_line(workload(200_000), peers),
            "stored-run": lambda: whole_run.stored_run(workload(10_000), peers),
            "tuning": lambda: scale.tuning(workload(100_000)),
            "workers": lambda: scale.workers(workload(100_000)),
            "live": lambda: _script("live"),
            "scale": lambda: scale.large_runs(workload(most_rows), most_rows),
        }
        for name in parts or PARTS:
            click.echo(f"\n{name}")
            for line in benchmarks[name]():
                click.echo(f"  {line}")


if __name__ == "__main__":
    main()
