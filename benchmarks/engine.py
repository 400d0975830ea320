"""Prints the engine's speed on one core beside datafog-core's, as ratios from one run.

    python benchmarks/engine.py WORKLOAD [--peers VIRTUALENV] [--rounds 5]

WORKLOAD holds corpus.jsonl and the policies six_entities.json, simple.json and wide.json. The virtualenv
holds datafog-core. Times are CPU time; contestants take turns, and each is given its median round.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from guardrails.engine.engine import Engine
from guardrails.engine.limits import MAX_KEYWORDS, MAX_RULES
from guardrails.engine.policy import parse_policy, policy_document
from guardrails.engine.sample import Sample

BATCH = 1000
DATAFOG = """
import json, sys, time
from datafog_core import scan_and_transform
texts = [json.loads(line)["text"] for line in open(sys.argv[1], encoding="utf-8")]
entities = ["EMAIL", "PHONE", "CREDIT_CARD", "SSN", "DE_IBAN", "IP_ADDRESS"]
config = {"scan": {"entities": entities, "locale": "de"}, "transform": {"default": {"strategy": "redact"}}}
scan_and_transform(texts[0], config)
start = time.process_time()
for text in texts:
    scan_and_transform(text, config).text
print(time.process_time() - start)
"""


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def forge_seconds(policy: str, texts: list[str], *, singly: bool = False) -> float:
    """Each round has a new engine, so that it pays for compiling."""

    def work() -> None:
        engine = Engine([parse_policy(policy_document(policy))])
        for start in range(0, len(texts), BATCH):
            samples = [Sample(text=text) for text in texts[start : start + BATCH]]
            if singly:
                for sample in samples:
                    engine.decide(sample)
            else:
                engine.decide_many(samples)

    return cpu_seconds(work)


def datafog_seconds(peers: Path, corpus: Path) -> float:
    return float(subprocess.check_output([peers / "bin/python", "-c", DATAFOG, corpus]))


def compile_largest_policy() -> None:
    words = [f"term{number * 7919:x}word" for number in range(MAX_KEYWORDS)]
    rules: list[object] = [{"type": "keyword", "action": "block", "keywords": words}]
    rules += [
        {"type": "regex", "action": "mask", "pattern": rf"\bID{n}-\d{{4,8}}\b"} for n in range(1, MAX_RULES)
    ]
    Engine([parse_policy({"rules": rules})]).decide(Sample(text="hello"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", type=Path)
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    corpus = args.workload / "corpus.jsonl"
    with corpus.open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    contestants: dict[str, Callable[[], float]] = {
        name: partial(forge_seconds, str(args.workload / f"{name}.json"), texts)
        for name in ("six_entities", "simple", "wide")
    }
    contestants["baseline, one at a time"] = partial(forge_seconds, "baseline", texts, singly=True)
    if args.peers:
        contestants["datafog-core"] = partial(datafog_seconds, args.peers, corpus)
    rounds = [{name: run() for name, run in contestants.items()} for _round in range(args.rounds)]
    seconds = {name: median(times[name] for times in rounds) for name in contestants}
    for name, spent in seconds.items():
        print(f"{name:24} {len(texts) / spent:9,.0f} samples per CPU second")
    if args.peers:
        print(f"six_entities / datafog-core: {seconds['datafog-core'] / seconds['six_entities']:.2f}x")
    print(f"wide / six_entities: {seconds['six_entities'] / seconds['wide']:.2f}x")
    print(f"500 rules with 100,000 keywords compile in {cpu_seconds(compile_largest_policy):.2f} s")


if __name__ == "__main__":
    main()
