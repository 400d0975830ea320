"""Tests one sample: on a Guardian's Test tab, and beside a policy's rules."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from forge.jobs.models import Job
from forge.jobs.queue import living_workers
from forge.projects.access import fetch
from forge.projects.models import Project, Role
from forge.web.http import Request
from forge_engine.errors import InputError
from forge_engine.runtime import Backend
from forge_engine.stages import STAGES
from guardrails.guardians import selection
from guardrails.models import Guardian, Policy, Snapshot

from . import jobs
from .forms import TrialForm
from .services import Trial


@dataclass
class Panel:
    """The test form, and the rules that it would run."""

    form: TrialForm
    guardian: Guardian | None
    snapshots: Callable[[], list[Snapshot]]
    project_id: int | None = None

    @cached_property
    def trial(self) -> Trial:
        return Trial.of(self.snapshots(), self.guardian, self.project_id)

    def backends(self) -> list[Backend]:
        """Rules that cannot run send nothing anywhere. Running them says why."""
        with suppress(InputError):
            return self.trial.backends()
        return []


def _waiting(job: Job) -> dict[str, Any]:
    return {"job": job, "no_worker": not living_workers()}


def _answered(answer: jobs.TrialAnswer, guardian: Guardian | None) -> dict[str, Any]:
    return {
        "answer": answer,
        "tested_guardian": guardian,
        "sample_json": msgspec.json.encode(answer.sample).decode(),
        "decision_json": msgspec.json.format(msgspec.json.encode(answer.decision)).decode(),
    }


def _run(request: Request, panel: Panel) -> dict[str, Any]:
    trial = panel.trial
    sample = trial.checked(panel.form.sample(), streamed=panel.form.is_stream)
    # The rules may have changed since the page last named their destinations.
    named = request.POST.getlist("destination")
    if any(one.destination and one.destination not in named for one in trial.backends()):
        raise InputError(_("Nothing was sent. Check the destination named above, then run the test again."))
    question = jobs.TrialQuestion(
        trial, sample, panel.guardian.pk if panel.guardian else None, panel.form.is_stream
    )
    if selection.uses_model(trial.policies, trial.project_id):
        return _waiting(jobs.start(jobs.subject(request.membership), question))
    return _answered(jobs.answer(question), panel.guardian)


def respond(request: Request, panel: Panel, template: str, subject: dict[str, Any]) -> HttpResponse:
    context = subject | {"panel": panel}
    if "setup" in request.POST:
        return render(request, "guardrails/testing/_choice_changed.html", context)
    try:
        context |= _run(request, panel) if request.method == "POST" else {}
    except InputError as error:
        return render(request, template, context | {"error": error}, status=422)
    return render(request, template, context)


@require_http_methods(["GET", "POST"])
def guardian_test(request: Request, guardian_id: int) -> HttpResponse:
    guardian = fetch(request, Guardian, Role.DEVELOPER, pk=guardian_id)
    form = TrialForm(request.POST or request.GET, guardian.process_types, [], None)
    panel = Panel(form, guardian, lambda: selection.snapshots_of(guardian, form.initial["versions"]))
    fragment = request.htmx and request.method == "POST"
    template = "guardrails/_test_answer.html" if fragment else "guardrails/test.html"
    return respond(request, panel, template, {"guardian": guardian})


def editor_panel(policy: Policy, data: QueryDict, rules: Callable[[], list[Any]]) -> Panel:
    """Under the Guardian that `data` names; by default, one that pins the policy."""
    guardians = {str(one.pk): one for one in policy.project.guardians.order_by("name")}
    chosen = data.get("guardian")
    if chosen is None:
        chosen = str(policy.pins.values_list("guardian_id", flat=True).first() or "")
    if chosen and chosen not in guardians:
        raise Http404
    guardian = guardians.get(chosen)
    stages = guardian.process_types if guardian else list(STAGES)
    form = TrialForm(data, stages, [(key, one.name) for key, one in guardians.items()], chosen)
    return Panel(form, guardian, lambda: [policy.draft_snapshot(rules())], policy.project_id)


@require_POST
def poll(request: Request, project_id: int, job_id: int) -> HttpResponse:
    """A POST, because collecting the answer deletes it."""
    project = fetch(request, Project, Role.DEVELOPER, pk=project_id)
    template = "guardrails/_test_result.html"
    job = Job.objects.defer("payload").filter(pk=job_id, subject=jobs.subject(request.membership)).first()
    if job is None:
        return render(request, template, {"error": _("This test has expired. Run it again.")}, status=409)
    try:
        answer = jobs.collect(job)
    except InputError as error:
        return render(request, template, {"error": error}, status=422)
    if answer is None:
        return render(request, template, _waiting(job))
    return render(
        request, template, _answered(answer, project.guardians.filter(pk=answer.guardian_id or 0).first())
    )
