"""A whole evaluation, from a file to its report, beside the peers in the same run."""

import json
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import click

from benchmarks.engine import DATAFOG, medians
from benchmarks.server import seconds, serving

PEERS = Path(__file__).parent / "peers"
FORGE = Path(sys.executable).with_name("forge")


def _cpu_seconds(command: Sequence[str | Path]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def command_line(large: Path, small: Path, peers: Path, beside: Path | None = None) -> Iterator[str]:
    """`beside` is another checkout. The preset `baseline` runs on the `small` workload."""
    programs = {"Forge": FORGE} | ({"the other Forge": beside / ".venv/bin/forge"} if beside else {})

    def each(*arguments: str | Path) -> dict[str, list[str | Path]]:
        return {name: [program, *arguments] for name, program in programs.items()}

    def evaluation(policy: str | Path, workload: Path) -> dict[str, list[str | Path]]:
        return each("eval", "--json", "--policy", policy, "--corpus", workload / "corpus.jsonl")

    script: list[str | Path] = [peers / "bin/python", DATAFOG, large / "corpus.jsonl"]
    races = {
        "forge eval, six entities (the mark is 1.5x the script)": (
            evaluation(large / "six_entities.json", large) | {"datafog-core's script": script},
            3,
        ),
        "forge eval, baseline (the mark is 1x the first release)": (evaluation("baseline", small), 5),
        "forge check, pii_shield": (each("check", "--policy", "pii_shield", "mail jane@acme.com"), 9),
        "forge check, baseline": (each("check", "--policy", "baseline", "mail jane@acme.com"), 9),
    }
    for title, (commands, rounds) in races.items():
        times = medians({name: partial(_cpu_seconds, one) for name, one in commands.items()}, rounds)
        own = times.pop("Forge")
        yield f"{title}: {own:.2f} CPU s"
        yield from (
            f"  {other / own:.2f}x the speed of {name} ({other:.2f} s)" for name, other in times.items()
        )


def _promptfoo_seconds(workload: Path, peers: Path) -> float:
    with tempfile.TemporaryDirectory() as folder, (workload / "corpus.jsonl").open(encoding="utf-8") as lines:
        tests = [
            {
                "vars": {"text": row["text"]},
                "assert": [{"type": "equals", "value": row["expected_action"] or "pass"}],
            }
            for row in map(json.loads, lines)
        ]
        config = {
            "prompts": ["{{text}}"],
            "providers": [f"file://{PEERS}/promptfoo_provider.cjs"],
            "tests": tests,
        }
        Path(folder, "config.json").write_text(json.dumps(config))
        quiet = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")}
        own = {"PROMPTFOO_CONFIG_DIR": folder, "POLICY": str(workload / "simple.json")}
        own["PROMPTFOO_FAILED_TEST_EXIT_CODE"] = "0"
        own["PATH"] = f"{peers / 'bin'}{os.pathsep}{os.environ['PATH']}"
        # It reports one event even with telemetry off, so it runs with no network.
        command = ["unshare", "--map-root-user", "--net", str(peers / "node_modules/.bin/promptfoo"), "eval"]
        command += ["--config", "config.json", "--no-cache", "--no-table", "--no-progress-bar"]
        environment = os.environ | quiet | own
        taken = seconds(
            lambda: subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        )
        # A peer that stopped early, or erred on its rows, would give a false ratio.
        with closing(sqlite3.connect(Path(folder, "promptfoo.db"))) as database:
            [scored] = database.execute(
                "SELECT count(*) FROM eval_results WHERE failure_reason < 2"
            ).fetchone()
    if scored != len(tests):
        raise click.ClickException(f"promptfoo scored only {scored:,} of {len(tests):,} rows.")
    return taken


def stored_run(workload: Path, peers: Path) -> Iterator[str]:
    corpus, policy_file = workload / "corpus.jsonl", workload / "simple.json"
    script = [peers / "bin/python", PEERS / "pydantic_evals_script.py", policy_file, corpus]
    with serving() as server:
        policy = server.policy(policy_file)
        own = partial(seconds, lambda: server.run(policy, server.upload(corpus)))
        first = own()
        contestants: dict[str, Callable[[], float]] = {
            "Forge": partial(own, 5),
            "pydantic-evals": partial(
                seconds, lambda: subprocess.run(script, capture_output=True, check=True)
            ),
            "promptfoo": partial(_promptfoo_seconds, workload, peers),
        }
        forge, pydantic, promptfoo = medians(contestants, 3).values()
    yield f"Forge, upload to stored report: {forge:.2f} s (the first time: {first:.2f} s)"
    yield f"pydantic-evals: {pydantic:.1f} s, {pydantic / forge:.1f} times as long"
    version = json.loads((peers / "node_modules/promptfoo/package.json").read_bytes())["version"]
    yield f"promptfoo {version}: {promptfoo:.1f} s, {promptfoo / forge:.0f} times as long (the mark is 100)"
