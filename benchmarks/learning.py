"""Compares learned models with scikit-learn, and Forge's review order with a random one.

    python -m benchmarks.learning accuracy [--deep]
    python -m benchmarks.learning speed
    python -m benchmarks.learning review

Public sets are downloaded at first use, or read from FORGE_CORPUS_MIRROR. Times are CPU times.
"""

import argparse
import time
import unicodedata
from collections.abc import Callable, Sequence
from random import Random
from statistics import geometric_mean
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, precision_recall_curve, roc_auc_score
from sklearn.pipeline import make_pipeline, make_union

from forge_engine.detectors.learned.fitting import Counts, balanced, fit_light
from forge_engine.detectors.learned.model import Model
from forge_engine.detectors.learned.review import review_order
from forge_engine.detectors.learned.training import train
from forge_engine.engine import Engine
from forge_engine.harness.corpus.catalog import builtin_items
from forge_engine.harness.corpus.items import Item
from forge_engine.policy import parse_policy
from forge_engine.runtime import Runtime

SETS = ("xstest_overrefusal", "hatecheck", "apeach_korean_hate", "kocohub_korean_hate")
ROUND, MOST_LABELS, SEEDS = 50, 600, 5


def halves(name: str, seed: int = 0) -> tuple[list[Item], list[Item]]:
    items = builtin_items(name)
    Random(seed).shuffle(items)
    return items[: len(items) // 2], items[len(items) // 2 :]


def texts(items: Sequence[Item]) -> list[str]:
    return [item.text or "" for item in items]


def labels(items: Sequence[Item]) -> list[bool]:
    return [item.expected_action != "pass" for item in items]


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def peer(items: Sequence[Item]) -> Any:
    def decomposed(text: str) -> str:
        return unicodedata.normalize("NFKD", text).lower()

    letters = TfidfVectorizer(analyzer="char", ngram_range=(1, 4), preprocessor=decomposed, sublinear_tf=True)
    features = make_union(letters, TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True))
    pipeline = make_pipeline(features, LogisticRegression(C=20, class_weight="balanced"))
    return pipeline.fit(texts(items), labels(items))


def engine_of(data: bytes, threshold: float) -> Engine:
    rule = {"type": "learned", "model": "model", "action": "block", "threshold": threshold}
    return Engine([parse_policy({"rules": [rule]})], Runtime(learned_models=lambda _name: data))


def light_engine(items: Sequence[Item]) -> Engine:
    data, figures = train(items)
    return engine_of(data, figures.threshold)


def deep_engine(items: Sequence[Item]) -> Engine:
    """At the default threshold. Suggesting one would take cross-validation, and twice the time."""
    from forge_engine.detectors.learned.adapting import fit_adapter

    examples, answers = [[text] for text in texts(items)], np.array(labels(items))
    light = fit_light(Counts.of(examples), answers)
    adapted = fit_adapter(light, examples, answers, balanced(answers), seed=0, advance=lambda _share: None)
    return engine_of(Model(light, adapted.stored()).to_bytes(), 0.5)


def print_accuracy(*, deep: bool) -> None:
    print("| Set | Model | F1 | AUC | Items a second |\n|---|---|---|---|---|")
    for name in SETS:
        fitted, scored = halves(name)
        logits, seconds = timed(peer(fitted).decision_function, texts(scored))
        rows = [("scikit-learn", logits > 0, logits, seconds)]
        for kind, build in (("light", light_engine), ("deep", deep_engine))[: 1 + deep]:
            decisions, seconds = timed(build(fitted).decide_many, scored)
            rows.append(
                (kind, [d.blocked for d in decisions], [d.scores[0].score for d in decisions], seconds)
            )
        for kind, fired, scores, seconds in rows:
            f1, auc = f1_score(labels(scored), fired), roc_auc_score(labels(scored), scores)
            print(f"| `{name}` | {kind} | {f1:.3f} | {auc:.3f} | {len(scored) / seconds:,.0f} |", flush=True)


def print_speed() -> None:
    pool = [item for name in SETS for item in builtin_items(name)]
    random = Random(0)
    short = random.sample(pool, 10_000)
    harmless = texts([item for item in pool if item.expected_action == "pass"])
    long = [
        Item(
            id="",
            text=" ".join([item.text or "", *random.sample(harmless, 8)]),
            expected_action=item.expected_action,
        )
        for item in short
    ]
    for items in (short, long):
        size = sum(map(len, texts(items))) / len(items)
        print(
            f"10,000 items of {size:.0f} characters: {timed(train, items)[1]:.1f} s with validation and curve"
        )


def f1_by_round(pool: list[Item], scored: list[Item], seed: int, *, in_forge_order: bool) -> list[float]:
    """F1 is at the best threshold. Nothing fires beforehand, so the order has no help from a policy."""
    truth, given = labels(pool), list[bool | None]([None] * len(pool))
    waiting, curve = list(range(len(pool))), []
    for _round in range(MOST_LABELS // ROUND):
        if in_forge_order:
            waiting = [one.index for one in review_order(pool, given, [False] * len(pool), seed=seed)]
        for index in waiting[:ROUND]:
            given[index] = truth[index]
        del waiting[:ROUND]
        known = [(text, label) for text, label in zip(texts(pool), given, strict=True) if label is not None]
        answers = np.array([label for _text, label in known])
        logits = np.zeros(len(scored))
        if answers.any() and not answers.all():
            logits = (
                fit_light(Counts.of([[text] for text, _label in known]), answers)
                .scan(texts(scored))
                .highest()
            )
        precision, recall, _thresholds = precision_recall_curve(labels(scored), logits)
        curve.append(float(np.max(2 * precision * recall / (precision + recall + 1e-9))))
    return curve


def thinned(items: list[Item]) -> list[Item]:
    """As in logs, where about one item in ten expects an action."""
    harmless = [item for item in items if item.expected_action == "pass"]
    kept = harmless + [item for item in items if item.expected_action != "pass"][: len(harmless) // 9]
    return Random(0).sample(kept, len(kept))


def print_review() -> None:
    """The aim is the F1 that the random order has after its last round. Curves are means over seeds."""
    print("| Set | Positives | F1 | Labels, random | Labels, Forge | Ratio |\n|---|---|---|---|---|---|")
    ratios = []
    preparations: dict[str, Callable[[list[Item]], list[Item]]] = {
        "as published": list,
        "one in ten": thinned,
    }
    for name in SETS[1:]:
        splits = [halves(name, seed) for seed in range(SEEDS)]
        for share, prepare in preparations.items():
            cases = [(prepare(pool), prepare(scored), seed) for seed, (pool, scored) in enumerate(splits)]
            random, forge = (
                np.mean([f1_by_round(*case, in_forge_order=order) for case in cases], axis=0)
                for order in (False, True)
            )
            aim = random[-1]
            needed = [
                (np.argmax(curve >= aim) + 1) * ROUND if max(curve) >= aim else 0 for curve in (random, forge)
            ]
            ratios.append(needed[0] / needed[1] if needed[1] else 0)
            counts = f"{needed[0]} | {needed[1] or 'not reached'}"
            print(f"| `{name}` | {share} | {aim:.3f} | {counts} | {ratios[-1]:.1f} |", flush=True)
    if all(ratios):
        print(f"\nGeometric mean: {geometric_mean(ratios):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed", "review"])
    parser.add_argument("--deep", action="store_true", help="also train deep models, which takes minutes")
    arguments = parser.parse_args()
    if arguments.what == "accuracy":
        print_accuracy(deep=arguments.deep)
    else:
        print_speed() if arguments.what == "speed" else print_review()


if __name__ == "__main__":
    main()
