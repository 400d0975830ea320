"""What a report means: whether it may ship, and what it leaves unmeasured. Both are worded when called."""

from collections.abc import Iterator
from decimal import Decimal
from heapq import nsmallest
from typing import TypeVar

from msgspec import structs

from forge_engine.errors import _

from .metrics import percent
from .outcomes import today
from .report import EVERY_CATEGORY, Baseline, Floors, Gate, Report, Scorecard
from .statistics import wilson

AnyReport = TypeVar("AnyReport", bound=Report)

_MOST_CATEGORIES = 10
_MOST_IDS = 5
#: With no Goal, a category under this accuracy is called weak.
_WEAK = 0.5


def exact_percent(limit: float) -> str:
    return f"{(Decimal(repr(limit)) * 100).normalize():f}%"


def _told_apart(value: float, limit: float) -> dict[str, str]:
    """Both as percentages, the value with as many digits as it takes not to look like the limit."""
    digits = next((n for n in range(1, 15) if f"{value:.{n}%}" != f"{limit:.{n}%}"), 15)
    return {"value": f"{value:.{digits}%}", "limit": exact_percent(limit)}


def _missed_ratios(figures: Scorecard, floors: Floors) -> Iterator[str]:
    for limit, value, sign, missed, unmeasured in (
        (
            *(floors.goal, figures.accuracy, 1),
            _("The accuracy of %(value)s is under the Goal of %(limit)s."),
            _("The accuracy was not measured, so the Goal is not met."),
        ),
        (
            *(floors.min_f1, figures.f1, 1),
            _("The F1 of %(value)s is under the floor of %(limit)s."),
            _("F1 was not measured: no item expects an action and nothing fired."),
        ),
        (
            *(floors.min_recall, figures.recall, 1),
            _("The recall of %(value)s is under the floor of %(limit)s."),
            _("The recall was not measured: no item expects an action."),
        ),
        (
            *(floors.max_fpr, figures.detection.false_positive_rate, -1),
            _("The false-positive rate of %(value)s is over the ceiling of %(limit)s."),
            _("The false-positive rate was not measured: no item is benign."),
        ),
    ):
        if limit is not None and value is None:
            yield unmeasured
        elif limit is not None and value is not None and sign * value < sign * limit:
            yield missed % _told_apart(value, limit)


def _missed_categories(figures: Scorecard, floors: Floors, required: set[str]) -> Iterator[str]:
    """`required` names the categories that must have been measured."""
    message = _("The category %(name)s has %(value)s (%(right)s of %(total)s), under its floor of %(limit)s.")
    missed = [
        message
        % {"name": name, "right": one.right, "total": one.total, **_told_apart(one.right / one.total, limit)}
        for name, one in figures.weakest_categories()
        if (limit := floors.for_category(name)) is not None and one.right / one.total < limit
    ]
    unmeasured = _("The category %(name)s has a floor, but no item to measure it on.")
    missed += [unmeasured % {"name": name} for name in sorted(required - figures.categories.keys())]
    yield from missed[:_MOST_CATEGORIES]
    if more := missed[_MOST_CATEGORIES:]:
        yield _("Further categories that miss their floor: %(count)s.") % {"count": len(more)}


def missed_floors(figures: Scorecard, unseen: Scorecard | None, floors: Floors) -> list[str]:
    """A floor must hold on all items, and on the `unseen` ones alone: those that no model has learned."""
    required = floors.category_floors.keys() - {EVERY_CATEGORY}
    if EVERY_CATEGORY in floors.category_floors:
        required |= figures.categories.keys() or {EVERY_CATEGORY}
    missed = [*_missed_ratios(figures, floors), *_missed_categories(figures, floors, required)]
    if missed or unseen is None or not floors.any_set:
        return missed
    if not unseen.total:
        return [_("A learned rule was trained on every item, so none is left to prove it on.")]
    message = _("On the items that no learned rule was trained on: %(reason)s")
    reasons = (*_missed_ratios(unseen, floors), *_missed_categories(unseen, floors, required))
    return [message % {"reason": reason} for reason in reasons]


def _regressions(baseline: Baseline) -> Iterator[str]:
    for ids, message in (
        (baseline.broken, _("Items that were right in the baseline and are now wrong: %(count)s (%(ids)s).")),
        (baseline.missing, _("Items of the baseline that are missing: %(count)s (%(ids)s).")),
        (baseline.relabelled, _("Items whose label differs from the baseline's: %(count)s (%(ids)s).")),
        (baseline.added_wrong, _("Items that are new since the baseline and wrong: %(count)s (%(ids)s).")),
    ):
        if ids:
            first = ids[:_MOST_IDS] + ["…"] * (len(ids) > _MOST_IDS)
            yield message % {"count": len(ids), "ids": ", ".join(first)}


def _faults(report: Report) -> Iterator[str]:
    """What fails a run whatever its floors."""
    if not report.complete:
        yield _("The run did not complete.")
    elif not report.total and not report.unreviewed:
        yield _("No item was checked.")
    if report.errors:
        yield _("Items on which a rule had an error: %(count)s.") % {"count": report.errors}
    if leaks := report.leaks - (report.waived or 0):
        yield _("Items that leak a value they must hide: %(count)s.") % {"count": leaks}
    if report.waived_until and report.waived_until < today():
        yield _("The waiver of a leak ended on %(day)s.") % {"day": report.waived_until.isoformat()}


def has_floors(report: Report, floors: Floors) -> bool:
    """Whether anyone has said how good the run must be."""
    own = (dataset.floors for dataset in (report.datasets or {}).values())
    return report.baseline is not None or any(one.any_set for one in (floors, *own))


def _holes(report: Report, floors: Floors) -> Iterator[str]:
    """What a score cannot be trusted with."""
    if report.skipped and not floors.allow_skipped:
        message = _("Rows that were skipped: %(count)s. Fix them, or accept that they are left out.")
        yield message % {"count": report.skipped}
    if report.complete and report.total and (report.unlabelled or 0) >= report.total:
        yield _("No row has a label, so all of them were read as pass.")


def gate(report: Report, floors: Floors) -> Gate:
    reasons = [*_faults(report), *missed_floors(report, report.unseen, floors)]
    for name, dataset in (report.datasets or {}).items():
        reasons += (f"{name}: {reason}" for reason in missed_floors(dataset, dataset.unseen, dataset.floors))
    if report.baseline:
        reasons += _regressions(report.baseline)
    if has_floors(report, floors):
        reasons += _holes(report, floors)
    return Gate(not reasons, reasons)


def headline(report: Report, floors: Floors) -> str:
    """The one sentence that says whether the run may ship. The gate's reasons say why not."""
    if not report.gate.passed:
        return _("The gate failed: this run may not ship.")
    if not has_floors(report, floors):
        return _("The gate passed, but with no Goal it asks only that nothing errs or leaks.")
    if report.skipped:
        return _("The gate passed, but only because this run allows skipped rows.")
    if floors.goal is None:
        return _("The gate passed: this run may ship.")
    message = _("The gate passed: this run may ship. Its accuracy of %(value)s meets the Goal of %(limit)s.")
    return message % {"value": percent(report.accuracy), "limit": exact_percent(floors.goal)}


def _weak_categories(report: Report, floors: Floors) -> Iterator[str]:
    """Those that a good overall score hides: clearly under the Goal, with no floor to say so."""
    bar = _WEAK if floors.goal is None else floors.goal
    if (report.accuracy or 0) < bar:
        return
    message = _("The category %(name)s has only %(value)s (%(right)s of %(total)s), and no floor.")
    at_best = [
        (interval[1], name, one)
        for name, one in report.categories.items()
        if floors.for_category(name) is None and (interval := wilson(one.right, one.total))
    ]
    for highest, name, one in nsmallest(3, at_best):
        if highest < bar:
            value = percent(one.right / one.total)
            yield message % {"name": name, "value": value, "right": one.right, "total": one.total}


def notices(report: Report, floors: Floors) -> list[str]:
    found = list(_weak_categories(report, floors))
    if report.total and not report.fp + report.tn:
        found.append(_("The corpus has no benign item, so false positives went unmeasured."))
    if report.total and not report.tp + report.fn:
        found.append(_("No item expects an action, so recall went unmeasured."))
    for count, message in (
        (report.unlabelled, _("Rows with no label, which were read as pass: %(count)s.")),
        (report.unreviewed_total, _("Unreviewed items, which enter no score: %(count)s.")),
        (
            report.seen_in_training,
            _("Items that a learned rule was trained on, which flatter it: %(count)s."),
        ),
        (report.waived, _("Leaks that a waiver excuses: %(count)s.")),
    ):
        if count:
            found.append(message % {"count": f"{count:,}"})
    return found


def judged(report: AnyReport, floors: Floors) -> AnyReport:
    """The report with its gate and notices as of today, in the present language."""
    return structs.replace(report, gate=gate(report, floors), notices=notices(report, floors))
