"""The policy editor's draft score."""

import re
from typing import Any

import msgspec
from django.db.models import Case, Q, When
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST

from experiments.datasets import services as datasets
from experiments.models import Training
from experiments.runs import corpus_choice
from experiments.tuning import draft_score
from forge.jobs import queue
from forge.jobs.models import Job
from forge.projects.access import fetch
from forge.projects.models import Role
from forge.web.http import Request
from forge_engine.errors import InputError, PolicyError
from forge_engine.harness.corpus import catalog
from guardrails.models import Policy
from guardrails.policies.editor.draft import rules_from
from guardrails.policies.editor.labels import field_label

_IN_A_RULE = re.compile(r"rules\[(\d+)\](?:.*\.(\w+))?")


def _options(policy: Policy) -> dict[str, corpus_choice.CorpusOption]:
    """Only what needs no download, since the score is asked for at every keystroke."""
    offered = corpus_choice.options(datasets.visible().filter(project_id=policy.project_id))
    return {value: one for value, one in offered.items() if one.dataset or catalog.is_available(one.label)}


def _id_in(request: Request, name: str) -> int:
    number = request.GET.get(name, "")
    return int(number) if number.isdecimal() and len(number) < 18 else 0


def _likeliest(request: Request, policy: Policy, options: dict[str, corpus_choice.CorpusOption]) -> str:
    """The dataset of the model or run that led here; else of the newest run, by preference one's own."""
    trained_on = Training.objects.filter(model=_id_in(request, "model")).values_list("dataset", flat=True)
    if (value := f"dataset:{trained_on.first()}") in options:
        return value
    related = Q(guardian__in=policy.pins.values("guardian"))
    conditions = (Q(pk=_id_in(request, "run")), related & Q(author=request.user), related)
    nearness = Case(*(When(one, then=rank) for rank, one in enumerate(conditions)), default=len(conditions))
    recent = policy.project.experiments.order_by(nearness, "-pk")
    for pk, name in recent.values_list("version__dataset_id", "version__dataset__name")[:20]:
        for value in (f"dataset:{pk}", f"builtin:{name}"):
            if value in options:
                return value
    return next(iter(options))


def _subject(request: Request, policy: Policy) -> str:
    return f"{draft_score.JOB_KIND}:{policy.pk}:{request.user.pk}"


def _answer(request: Request, policy: Policy, **context: Any) -> HttpResponse:
    return render(request, "experiments/tuning/_draft_score.html", {"policy": policy, **context})


def _worded(error: InputError) -> str:
    """A policy's first problem, with the rule and the field as the editor names them."""
    if not isinstance(error, PolicyError):
        return str(error)
    first = error.problems[0]
    if not (found := _IN_A_RULE.match(first.path)):
        return str(error).removeprefix("rules: ")
    message = _("The score waits for rule %(number)s. %(problem)s")
    problem = f"{field_label(found[2])}: {first.message}" if found[2] else first.message
    return message % {"number": int(found[1]) + 1, "problem": problem}


@require_GET
def panel(request: Request, policy_id: int) -> HttpResponse:
    policy = fetch(request, Policy, Role.DEVELOPER, pk=policy_id)
    options = _options(policy)
    context = {
        "policy": policy,
        "groups": corpus_choice.grouped(options),
        "chosen": _likeliest(request, policy, options),
        "run": policy.project.experiments.filter(pk=_id_in(request, "run")).only("pk").first(),
    }
    return render(request, "experiments/tuning/_draft_score_picker.html", context)


@require_POST
def score(request: Request, policy_id: int) -> HttpResponse:
    policy = fetch(request, Policy, Role.DEVELOPER, pk=policy_id)
    option = _options(policy).get(request.POST.get("score_corpus", ""))
    if option is None:
        raise Http404
    shown: dict[str, Any] = {}
    try:
        rules, version = rules_from(request.POST), option.version()
        edit, backends = draft_score.plan(policy, rules, version)
        if not edit.setting.uses_model:
            shown["score"] = draft_score.score(edit)
            # With a model rule, the Eval tab starts the run, since it says how many calls that takes.
            if "as_run" in request.POST:
                shown["run"] = draft_score.keep(request.membership, policy, rules, version)
            return _answer(request, policy, **shown)
    except InputError as error:
        return _answer(request, policy, problem=_worded(error), **shown)
    if "confirmed" not in request.POST:
        return _answer(request, policy, backends=backends, most=edit.setting.most)
    queue.withdraw(_subject(request, policy))
    job = queue.ask(draft_score.JOB_KIND, _subject(request, policy), msgspec.to_builtins(edit))
    return _answer(request, policy, job=job)


@require_GET
def poll(request: Request, policy_id: int, job_id: int) -> HttpResponse:
    policy = fetch(request, Policy, Role.DEVELOPER, pk=policy_id)
    job = get_object_or_404(Job, pk=job_id, subject=_subject(request, policy))
    if job.answer is None:
        return _answer(request, policy, job=job, stalled=not queue.living_workers())
    try:
        return _answer(request, policy, score=draft_score.read_answer(job.answer), polled=True)
    except InputError as error:
        return _answer(request, policy, problem=str(error))
