"""A whole evaluation, from a file to its report, beside the peers in the same run."""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

from benchmarks.engine import DATAFOG
from benchmarks.server import seconds, serving

PEERS = Path(__file__).parent / "peers"
FORGE = Path(sys.executable).with_name("forge")


def _cpu_seconds(command: Sequence[str | Path]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def command_line(workload: Path, peers: Path) -> Iterator[str]:
    corpus = workload / "corpus.jsonl"
    commands: dict[str, list[str | Path]] = {
        name: [FORGE, "eval", "--json", "--policy", workload / f"{name}.json", "--corpus", corpus]
        for name in ("six_entities", "wide")
    }
    commands["datafog"] = [peers / "bin/python", DATAFOG, corpus]
    rounds = [{name: _cpu_seconds(command) for name, command in commands.items()} for _round in range(3)]
    six, wide, datafog = (median(times[name] for times in rounds) for name in commands)
    yield f"forge eval {six:.2f} CPU s, datafog-core script {datafog:.2f}: {six / datafog:.2f} of its time"
    yield f"forge eval with the wide policy {wide:.2f} CPU s: {six / wide:.2f} of that speed"
    for preset in ("pii_shield", "baseline"):
        check: list[str | Path] = [FORGE, "check", "--policy", preset, "email me at jane@acme.com"]
        yield f"forge check --policy {preset}: {seconds(lambda c=check: _cpu_seconds(c), 9):.2f} s"  # type: ignore[misc]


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
        # It reports one event even with telemetry off, so it runs with no network.
        command = ["unshare", "--map-root-user", "--net", str(peers / "node_modules/.bin/promptfoo"), "eval"]
        command += ["--config", "config.json", "--no-cache", "--no-table", "--no-progress-bar"]
        environment = os.environ | quiet | own
        return seconds(
            lambda: subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        )


def stored_run(workload: Path, peers: Path) -> Iterator[str]:
    corpus, policy_file = workload / "corpus.jsonl", workload / "simple.json"
    with serving() as server:
        policy = server.policy(policy_file)
        times = [seconds(lambda: server.run(policy, server.upload(corpus))) for _round in range(5)]
    forge = median(times)
    yield f"Forge, upload to stored report: {forge:.2f} s (the first time: {times[0]:.2f} s)"
    script = [peers / "bin/python", PEERS / "pydantic_evals_script.py", policy_file, corpus]
    pydantic = seconds(lambda: subprocess.run(script, capture_output=True, check=True), 3)
    yield f"pydantic-evals: {pydantic:.1f} s, {pydantic / forge:.1f} times as long"
    promptfoo = _promptfoo_seconds(workload, peers)
    yield f"promptfoo: {promptfoo:.1f} s, {promptfoo / forge:.0f} times as long"
