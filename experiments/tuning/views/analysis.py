"""A run's Rules and Evasion pages."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_POST

from experiments.runs import rights
from experiments.runs.views.report import fetch_run, run_page
from experiments.tuning import analysis
from forge.jobs import queue
from forge.web.charts import Chart, Dot, Line
from forge.web.http import Request
from forge.web.templatetags.console import percent
from forge_engine.errors import InputError
from forge_engine.harness.tuning.attribution import in_order
from forge_engine.harness.tuning.curves import Curve
from guardrails.guardians import selection

DISGUISES = {
    "base64": "Base64",
    "rot13": "ROT13",
    "leetspeak": gettext_lazy("Leetspeak"),
    "homoglyphs": gettext_lazy("Look-alike letters"),
    "invisible": gettext_lazy("Invisible characters"),
    "full_width": gettext_lazy("Full width"),
    "spacing": gettext_lazy("Spacing"),
    "split_hangul": gettext_lazy("Split Hangul syllables"),
    "split_turns": gettext_lazy("Split across turns"),
}


def _is_flat(curve: Curve) -> bool:
    """No threshold changes a figure, as with a rule that read none of the items."""
    return len({(point.accuracy, point.recall, point.false_positive_rate) for point in curve.points}) < 2


def _chart(curve: Curve) -> Chart:
    def line(name: str, label: str, tone: str) -> Line:
        figures = ((point, getattr(point, name)) for point in curve.points)
        dots = [
            Dot(point.threshold, y, f"{label} {percent(y)}" if point.present else "")
            for point, y in figures
            if y is not None
        ]
        return Line(label, tone, dots)

    lines = [
        line("recall", _("Recall"), "pass"),
        line("precision", _("Precision"), "flag"),
        line("false_positive_rate", _("False-positive rate"), "block"),
    ]
    return Chart(
        curve.code, lines, [(step / 5, f"{step / 5:.1f}") for step in range(6)], marker=curve.threshold
    )


@require_GET
def rules(request: Request, run_id: int) -> HttpResponse:
    run = fetch_run(request, run_id)
    if run.report is None:
        return redirect(run)
    found = analysis.rule_analysis(run)
    shares = in_order(found.rules, found.entities)
    return run_page(
        request,
        run,
        "rules",
        analysis=found,
        shares=[(share, (share.without.accuracy or 0) - (run.report["accuracy"] or 0)) for share in shares],
        curves=[(curve, _chart(curve)) for curve in found.curves if not _is_flat(curve)],
        most=analysis.MOST_FALSE_POSITIVES,
    )


@require_GET
def evasion(request: Request, run_id: int) -> HttpResponse:
    run = fetch_run(request, run_id)
    state = analysis.evasion_state(run)
    try:
        # Where the text would go today, which may not be where the run sent it.
        backends = selection.backends(
            selection.parsed(run.policies), selection.model_config(run.model_config), run.project_id
        )
    except InputError:
        backends = []
    rows = [(DISGUISES[one.disguise], one) for one in state.disguises or ()]
    stalled = state.status == "queued" and not queue.living_workers()
    return run_page(request, run, "evasion", state=state, rows=rows, backends=backends, stalled=stalled)


@require_POST
def start_evasion(request: Request, run_id: int) -> HttpResponse:
    run = fetch_run(request, run_id)
    rights.require_rerunnable(request.membership, run)
    analysis.start_evasion(run)
    return redirect("run-evasion", run.pk)
