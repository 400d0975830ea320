"""A run's page: its progress, its report and its snapshot."""

from typing import Any

import msgspec
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET
from django_htmx.http import HttpResponseClientRefresh

from experiments.datasets.browsing import latest_versions
from experiments.models import Dataset, Experiment, Status
from experiments.results.filters import OUTCOMES
from experiments.results.services import Filter, Results
from experiments.runs import lifecycle, rights
from forge.projects.access import fetch
from forge.web.http import Request
from forge_engine.decision import ACTIONS
from forge_engine.harness.scoring.gates import has_floors, headline, judged
from forge_engine.harness.scoring.report import Report
from forge_engine.harness.writeup.sections import floor_list, subsets

_FAILURES_SHOWN = 10
_CATEGORIES_SHOWN = 200


def fetch_run(request: Request, run_id: int) -> Experiment:
    source = Experiment.objects.select_related("guardian", "version__dataset", "author")
    return fetch(request, source.defer("tally", "evasion", "version__skipped_rows"), pk=run_id)


def run_page(request: Request, run: Experiment, template: str, **context: Any) -> HttpResponse:
    earlier = Experiment.objects.filter(
        guardian=run.guardian, version__dataset=run.version.dataset, status=Status.COMPLETE, pk__lt=run.pk
    )
    if not run.draft:
        # The draft that became this version would show no difference.
        earlier = earlier.filter(draft=False)
    shared = {
        "run": run,
        "guardian": run.guardian,
        "previous": earlier.order_by("-pk").values_list("pk", flat=True).first(),
        "may_control": rights.may_control(request.membership, run),
        "may_rerun": rights.may_rerun(request.membership, run),
    }
    return render(request, f"experiments/runs/{template}.html", shared | context)


def _is_settled(run: Experiment) -> bool:
    if run.is_active or run.summary is not None:
        return not run.is_active
    # A stopped run's report may still be on its way, or may have come since the run was read.
    return not lifecycle.has_jobs(run) and Experiment.objects.filter(pk=run.pk, summary__isnull=True).exists()


def _matrix(report: Report, columns: list[str]) -> list[tuple[str, list[tuple[str, int]], float | None]]:
    return [
        (expected, [(actual, row[actual]) for actual in columns], report.class_accuracy.get(expected))
        for expected in ACTIONS
        if any((row := report.confusion[expected]).values()) or expected in report.class_accuracy
    ]


def _still_skipping(run: Experiment) -> list[Dataset]:
    """Those of the run's datasets whose latest version has skipped rows."""
    ids = [part.dataset_id for part in run.combined] or [run.version.dataset_id]
    versions = latest_versions(pk__in=ids).filter(skipped__gt=0).defer("skipped_rows", "categories")
    return [version.dataset for version in versions]


def _reading(run: Experiment, stored: Report) -> dict[str, Any]:
    """The report in the order of the page, with its gate as of today and in the viewer's language."""
    floors = run.typed_floors
    report, columns = judged(stored, floors), [*ACTIONS, *["error"] * bool(stored.errors)]
    categories = report.weakest_categories()
    rare = {
        "error": report.errors,
        "leak": report.leaks,
        "damaged": report.damaged,
        "wrong_code": report.wrong_code,
        "too_strong": report.too_strong,
        "unreviewed": report.unreviewed_total,
    }
    counts = {"tp": report.tp, "tn": report.tn, "fp": report.fp, "fn": report.fn}
    counts |= {kind: count for kind, count in rare.items() if count}
    return {
        "report": report,
        "headline": headline(report, floors),
        "has_floors": has_floors(report, floors),
        "still_skipping": _still_skipping(run) if report.skipped else [],
        "columns": columns,
        "matrix": _matrix(report, columns),
        "datasets": sorted((report.datasets or {}).items()),
        "subsets": subsets(report),
        "categories": [
            (name, one, floors.for_category(name)) for name, one in categories[:_CATEGORIES_SHOWN]
        ],
        "has_category_floors": bool(floors.category_floors),
        "more_categories": max(len(categories) - _CATEGORIES_SHOWN, 0),
        "counts": [(kind, OUTCOMES[kind], count) for kind, count in counts.items()],
        "page": Results(run, Filter(outcome="failed")).page(0, _FAILURES_SHOWN),
    }


@require_GET
def report(request: Request, run_id: int) -> HttpResponse:
    run = fetch_run(request, run_id)
    if not _is_settled(run):
        return run_page(request, run, "report", polling=True, stalled=lifecycle.is_stalled([run]))
    stored = run.typed_report
    return run_page(request, run, "report", **(_reading(run, stored) if stored else {}))


@require_GET
def progress(request: Request, run_id: int) -> HttpResponse:
    run = fetch(request, Experiment.objects.brief(), pk=run_id)
    if _is_settled(run):
        return HttpResponseClientRefresh()
    context = {"run": run, "stalled": lifecycle.is_stalled([run])}
    return render(request, "experiments/runs/_progress.html", context)


@require_GET
def setup(request: Request, run_id: int) -> HttpResponse:
    run = fetch_run(request, run_id)
    policies = [
        (one, msgspec.json.format(msgspec.json.encode({"rules": one["rules"]})).decode())
        for one in run.policies
    ]
    return run_page(request, run, "setup", policies=policies, floors=floor_list(run.typed_floors))
