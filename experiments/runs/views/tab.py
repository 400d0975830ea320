"""A Guardian's Eval tab: the form that starts a run, and the history."""

from itertools import starmap
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods

from experiments.models import Experiment, Status
from experiments.models.experiments import ExperimentQuerySet
from experiments.results.filters import HistoryFilter
from experiments.runs import corpus_choice, lifecycle
from experiments.runs import services as runs
from experiments.runs.forms import RunForm
from forge.projects.access import fetch
from forge.web.charts import Chart, Dot, Line
from forge.web.forms import errors_on, posted, status_of
from forge.web.http import Request
from forge.web.paging import page_of
from forge.web.templatetags.console import percent
from forge_engine.errors import InputError
from forge_engine.harness.scoring.report import Floors
from forge_engine.harness.writeup.sections import floor_list
from guardrails.models import Guardian

_TREND_RUNS = 30
_PREVIEW_ITEMS = 3


def _trend(history: ExperimentQuerySet) -> dict[str, Any]:
    """Scores on different datasets say nothing of each other, so the chart follows the newest run's."""
    complete = history.filter(status=Status.COMPLETE)
    newest = complete.first()
    shown = (
        list(complete.filter(version__dataset=newest.version.dataset)[:_TREND_RUNS])[::-1] if newest else []
    )
    if newest is None or len(shown) < 2:
        return {}
    placed = [((index + 0.5) / len(shown), run) for index, run in enumerate(shown)]

    def line(name: str, label: str, tone: str) -> Line:
        figures = ((x, run, (run.summary or {})[name]) for x, run in placed)
        dots = [
            Dot(x, y, f"#{run.pk} {run.name}: {label} {percent(y)}", run.get_absolute_url())
            for x, run, y in figures
            if y is not None
        ]
        return Line(label, tone, dots)

    lines = [line("recall", _("Recall"), "pass"), line("precision", _("Precision"), "flag")]
    lines.append(line("accuracy", _("Accuracy"), "accent"))
    ticks = [(x, f"#{run.pk}") for x, run in placed[:: len(placed) // 10 + 1]]
    return {
        "chart": Chart(_("Trend"), lines, ticks, level=newest.floors["goal"]),
        "charted": newest.version.dataset,
    }


def _history(request: Request, guardian: Guardian) -> dict[str, Any]:
    chosen = HistoryFilter(request.GET, guardian)
    history = chosen.apply(Experiment.objects.filter(guardian=guardian).brief())
    page = page_of(request, history)
    active = any(run.is_active for run in page.rows)
    context = {"guardian": guardian, "filter": chosen, "page": page, "active": active}
    return context | {"stalled": lifecycle.is_stalled(page.rows)} | _trend(history)


def _plan(form: RunForm) -> dict[str, Any]:
    """What the form would run: the corpus with a preview, and the models that it would call."""
    form.is_valid()
    if "corpus" not in form.cleaned_data:
        return {}
    (first, *others), number = form.chosen(), form.cleaned_data.get("corpus_version")
    plan: dict[str, Any] = {"option": first, "others": others}
    try:
        chosen = [(first, number), *((other, None) for other in others)]
        plan["preview"] = first.sample(_PREVIEW_ITEMS, number)
        plan["version"] = first.dataset and first.version(number)
        own = [(one.label, floor_list(Floors(**one.dataset.floors))) for one in form.chosen() if one.dataset]
        plan["floors"] = [
            (f"{name}: {label}" if others else label, limit)
            for name, floors in own
            for label, limit in floors
        ]
        plan["total"] = sum(one.size(version) for one, version in chosen)
        if form.is_valid() and (setup := form.setup()).backends:
            samples = ((one.sample(runs.CALL_SAMPLE, version), one.size(version)) for one, version in chosen)
            plan |= {"backends": setup.backends, "calls": sum(starmap(setup.calls, samples))}
    except InputError as error:
        plan["problem"] = str(error)
    return plan


@require_http_methods(["GET", "POST"])
def eval_tab(request: Request, guardian_id: int) -> HttpResponse:
    guardian = fetch(request, Guardian, pk=guardian_id)
    form = RunForm(posted(request), request.membership, guardian, request.GET.get("corpus", ""))
    form.preselect(request.GET.getlist("policy"))
    form.require_rights()
    if form.is_valid():
        with errors_on(form):
            setup, data = form.setup(), form.cleaned_data
            version, parts = corpus_choice.version_for(
                request.membership, guardian, form.chosen(), data["corpus_version"]
            )
            return redirect(
                runs.start(
                    setup,
                    version,
                    parts=parts,
                    floors=form.floors(),
                    name=data["name"],
                    description=data["description"],
                )
            )
    plan = _plan(RunForm(form.data, request.membership, guardian) if form.is_bound else form.as_shown())
    context = _history(request, guardian) | {"form": form, "plan": plan}
    return render(request, "experiments/runs/tab.html", context, status=status_of(form))


@require_GET
def plan(request: Request, guardian_id: int) -> HttpResponse:
    guardian = fetch(request, Guardian, pk=guardian_id)
    form = RunForm(request.GET, request.membership, guardian)
    return render(request, "experiments/runs/_plan.html", {"plan": _plan(form)})


@require_GET
def history(request: Request, guardian_id: int) -> HttpResponse:
    return render(
        request, "experiments/runs/_history.html", _history(request, fetch(request, Guardian, pk=guardian_id))
    )
