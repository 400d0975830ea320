"""A run's results: the filtered list, one item's trace, and the export."""

from typing import Any

from django.http import Http404, HttpResponse, HttpResponseBase
from django.views.decorators.http import require_GET

from experiments.datasets import editing
from experiments.datasets import services as datasets
from experiments.models import Dataset, DatasetItem, DatasetVersion, Experiment
from experiments.results import exports
from experiments.results.filters import ResultFilter
from experiments.results.services import Filter, Results, Trace
from forge.web.http import Request
from forge.web.paging import PAGE_SIZE, offset_of
from forge.web.templatetags.console import WORDS
from forge_engine.decision import ACTIONS
from guardrails.guardians import selection

from .report import fetch_run, run_page

_SUGGESTIONS = 200


@require_GET
def results(request: Request, run_id: int) -> HttpResponse:
    run, form = fetch_run(request, run_id), ResultFilter(request.GET)
    suggestions = {
        "category": sorted((run.report or {}).get("categories", ()))[:_SUGGESTIONS],
        "rule": sorted(
            {rule.code or "" for policy in selection.parsed(run.policies) for rule in policy.rules}
        ),
    }
    page = Results(run, form.filter()).page(offset_of(request), PAGE_SIZE, counted=False)
    return run_page(request, run, "results", filter=form, page=page, suggestions=suggestions)


@require_GET
def export(request: Request, run_id: int) -> HttpResponseBase:
    run = fetch_run(request, run_id)
    return exports.results_file(run, ResultFilter(request.GET).filter(), request.GET.get("format", ""))


def _origin(run: Experiment, found: Trace) -> tuple[DatasetVersion | None, DatasetItem | None]:
    """The dataset version that an item came from, unless it has been deleted, and its row there."""
    dataset_id, number, key = run.version.dataset_id, run.version.number, found.item.id
    if part := next((part for part in run.combined if found.position < part.end), None):
        dataset_id, number, key = part.dataset_id, part.version, key.removeprefix(f"{part.name}/")
    # A combined run closes the gaps between a part's items, so the row is at this place or later.
    start = found.position - max((one.end for one in run.combined if one.end <= found.position), default=0)
    dataset: Dataset | None = datasets.visible().filter(pk=dataset_id).first()
    version = datasets.version_of(dataset, number) if dataset else None
    return version, editing.find(version, key, start)


def _label_now(request: Request, run: Experiment, found: Trace) -> dict[str, Any]:
    version, row = _origin(run, found)
    if version is None:
        return {}
    now = editing.successor(version.dataset, row)
    editable = now is not None and datasets.may_edit(request.membership, version.dataset)
    actions = [(action, WORDS[action]) for action in ACTIONS if editable]
    return {"origin": version, "now": now, "actions": actions}


@require_GET
def trace(request: Request, run_id: int, position: int) -> HttpResponse:
    run = fetch_run(request, run_id)
    found = Results(run).at([position]).get(position) if position < run.version.end else None
    if found is None:
        raise Http404
    fired = {(policy, code) for policy, code, _entity, _action in found.outcome.fired}
    latest = dict(run.project.policies.values_list("pk", "latest"))
    policies = [
        (one, sorted(code for policy, code in fired if policy == one["name"]), latest.get(one["policy_id"]))
        for one in run.policies
    ]
    return run_page(
        request,
        run,
        "trace",
        trace=found,
        stage=found.item.stage or run.process_type,
        next_failure=Results(run, Filter(outcome="failed")).following(position),
        policies=policies,
        **_label_now(request, run, found),
    )
