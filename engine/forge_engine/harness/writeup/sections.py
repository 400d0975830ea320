"""The sections of a report. None of them holds sample text."""

from collections.abc import Iterator, Mapping, Sequence

from forge_engine.errors import _
from forge_engine.harness.scoring.gates import exact_percent
from forge_engine.harness.scoring.metrics import percent, ratio_names
from forge_engine.harness.scoring.report import Floors, Report, Scorecard
from forge_engine.harness.scoring.statistics import Interval, intervals

from .blocks import Block, Heading, Table


def _range(interval: Interval) -> str:
    return " - ".join(map(percent, interval)) if interval else "-"


def action_name(action: str) -> str:
    names = {
        "pass": _("pass"),
        "flag": _("flag"),
        "mask": _("mask"),
        "block": _("block"),
        "error": _("error"),
    }
    return names.get(action, action)


def _cut(shown: int, total: int) -> Iterator[Block]:
    if total > shown:
        yield _("These are %(shown)s of %(total)s.") % {"shown": f"{shown:,}", "total": f"{total:,}"}


def floor_list(floors: Floors) -> list[tuple[str, str]]:
    """The name and the percentage of each floor that is set."""
    named = [
        (_("Goal"), floors.goal),
        (_("Lowest F1"), floors.min_f1),
        (_("Lowest recall"), floors.min_recall),
        (_("Highest false-positive rate"), floors.max_fpr),
    ]
    for name, limit in sorted(floors.category_floors.items()):
        label = _("Floor of every category") if name == "*" else _("Floor of %(name)s") % {"name": name}
        named.append((label, limit))
    return [(label, exact_percent(limit)) for label, limit in named if limit is not None]


def subsets(report: Report) -> list[tuple[str, str, Scorecard]]:
    """The sets of items that have figures of their own, each with its key and its name."""
    names = {"tune": _("Tuning split"), "holdout": _("Hold-out split"), "unseen": _("Not seen in training")}
    found = {**(report.splits or {}), "unseen": report.unseen}
    return [(key, name, figures) for key, name in names.items() if (figures := found.get(key))]


def scores(report: Report) -> Iterator[Block]:
    rows = [
        (
            label,
            percent(getattr(report, key)),
            _range(getattr(report.intervals, key)),
            "" if key == "accuracy" else percent(getattr(report.detection, key)),
        )
        for key, label in ratio_names().items()
    ]
    yield Table(["", _("Score"), _("Interval (95%)"), _("Any action counts")], rows)


def counts(report: Report) -> Iterator[Block]:
    yield Heading(_("Counts"))
    named = {
        _("Items"): report.total,
        _("Skipped"): report.skipped,
        _("Errors"): report.errors,
        "TP": report.tp,
        "FP": report.fp,
        "FN": report.fn,
        "TN": report.tn,
        _("Too strong"): report.too_strong,
        _("Leaks"): report.leaks,
        _("Damaged"): report.damaged,
        _("Wrong code"): report.wrong_code,
    }
    yield Table(list(named), [list(named.values())])
    if report.unreviewed:
        yield Heading(_("Unreviewed items, by the action that they got"))
        yield Table(
            [_("Actual"), _("Items")],
            [(action_name(name), count) for name, count in report.unreviewed.items()],
        )


def confusion(report: Report) -> Iterator[Block]:
    matrix = report.confusion
    actions = ("pass", "flag", "mask", "block", "error")
    rows = [
        (
            action_name(name),
            *(matrix[name][actual] for actual in actions),
            percent(report.class_accuracy[name]),
        )
        for name in actions
        if name in report.class_accuracy
    ]
    if rows:
        yield Heading(_("Expected action against actual action"))
        yield Table([_("Expected"), *map(action_name, actions), _("Accuracy")], rows)


def _breakdown(first: str, named: Mapping[str, Scorecard]) -> Table:
    rows = [
        (
            *(name, one.total, percent(one.accuracy), _range(one.intervals.accuracy)),
            *map(percent, (one.precision, one.recall, one.f1)),
        )
        for name, one in named.items()
    ]
    return Table(
        [first, _("Items"), _("Accuracy"), _("Interval (95%)"), _("Precision"), _("Recall"), _("F1")], rows
    )


def parts(report: Report) -> Iterator[Block]:
    if named := {name: figures for _key, name, figures in subsets(report)}:
        yield Heading(_("Parts of the run"))
        yield _breakdown("", named)
    if report.datasets:
        yield Heading(_("Datasets"))
        yield _breakdown(_("Dataset"), report.datasets)


def categories(report: Report, most: int) -> Iterator[Block]:
    weakest = report.weakest_categories()
    if len(weakest) > 1:
        yield Heading(_("Categories, weakest first"))
        rows = [
            (
                *(name, one.total, percent(one.accuracy), _range(intervals(one).accuracy)),
                *map(percent, (one.precision, one.recall, one.false_positive_rate)),
            )
            for name, one in weakest[:most]
        ]
        ratios = [_("Precision"), _("Recall"), _("False-positive rate")]
        yield Table([_("Category"), _("Items"), _("Accuracy"), _("Interval (95%)"), *ratios], rows)
        yield from _cut(len(rows), len(weakest))


def failures(report: Report, most: int) -> Iterator[Block]:
    flaws = {"leak": _("leak"), "damaged": _("damaged"), "wrong_code": _("wrong code")}
    rows = [
        (
            *(one.id, one.category, action_name(one.expected_action), action_name(one.actual_action)),
            ", ".join(label for name, label in flaws.items() if getattr(one, name)),
        )
        for one in report.failures[:most]
    ]
    if rows:
        yield Heading(_("Failures"))
        yield Table([_("Id"), _("Category"), _("Expected"), _("Actual"), _("Also")], rows)
        yield from _cut(len(rows), report.failed)


def waivers(report: Report, most: int) -> Iterator[Block]:
    listed = report.waivers or []
    rows: Sequence[Sequence[object]] = [
        (one.id, one.reason, one.until or _("no end"), _("leak") if one.leak else "") for one in listed[:most]
    ]
    if rows:
        yield Heading(_("Waivers"))
        yield Table([_("Id"), _("Reason"), _("Until"), _("In this run")], rows)
        yield from _cut(len(rows), len(listed))


def usage(report: Report) -> Iterator[Block]:
    if report.usage:
        yield Heading(_("Models and services"))
        rows = [
            (f"{one.policy}/{one.code}", one.calls, one.reused, one.tokens, one.median_ms, one.p95_ms)
            for one in report.usage
        ]
        yield Table([_("Rule"), _("Calls"), _("Reused"), _("Tokens"), _("Median ms"), _("p95 ms")], rows)
