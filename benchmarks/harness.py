"""The CPU time of reading, scoring and comparing, beside json.loads and the engine in the same run."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from experiments.harness.compare import Row, compare
from experiments.harness.reading import Corpus
from experiments.harness.running import decide
from experiments.harness.scoring import Tally
from guardrails.engine.engine import Engine
from guardrails.engine.policy import parse_policy, policy_document


@click.command()
@click.argument("policy")
@click.argument("corpus", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(policy: str, corpus: Path) -> None:
    """Time POLICY, a file or a preset, on CORPUS, a JSONL file."""
    seconds: defaultdict[str, float] = defaultdict(float)

    @contextmanager
    def timed(step: str) -> Iterator[None]:
        start = time.process_time()
        yield
        seconds[step] += time.process_time() - start

    engine, tally = Engine([parse_policy(policy_document(policy))]), Tally()
    rows: list[Row] = []
    with corpus.open("rb") as file:
        with timed("json.loads alone"):
            for line in file:
                json.loads(line)
        with timed("read"):
            for _batch in Corpus(file, corpus.name).batches():
                pass
        for items in Corpus(file, corpus.name).batches():
            with timed("decide"):
                decisions = decide(engine, items, "input")
            with timed("score"):
                outcomes = tally.add(items, decisions)
            pairs = zip(items, outcomes, strict=True)
            rows += ((item.id, o.category, o.expected, o.actual, o.failed) for item, o in pairs)
    changed = [row if number % 10 else (*row[:3], "error", True) for number, row in enumerate(rows)]
    with timed("compare"):
        compare(rows, changed)
    for step, spent in seconds.items():
        click.echo(f"{step:18}{spent / len(rows) * 1e6:6.2f} µs an item")


if __name__ == "__main__":
    main()
