"""A project's models, each one's figures, and the way from a model to a rule."""

import json
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_GET, require_http_methods

from forge.projects.access import fetch, require
from forge.projects.models import Project, Role
from forge.web.charts import Chart, Dot, Line
from forge.web.forms import errors_on, posted, status_of
from forge.web.http import Request
from forge.web.paging import page_of
from forge.web.templatetags.console import WORDS, percent
from forge_engine.errors import InputError
from guardrails.models import Pin, Policy
from guardrails.models.learned import LearnedModel

from . import store
from .downloads import download_of


class ModelUploadForm(forms.Form):
    file = forms.FileField(label=_("Model file"), help_text=_("One that forge train wrote, of up to 32 MiB."))
    name = forms.CharField(
        label=_("Name"),
        required=False,
        help_text=_("Default: the file's. A name that is in use gets its next version."),
    )


class ModelRuleForm(forms.Form):
    policy = forms.ModelChoiceField(Policy.objects.none(), label=_("Policy"), empty_label=None)
    action = forms.ChoiceField(
        label=_("Action"),
        choices=[(one, WORDS[one]) for one in ("flag", "mask", "block")],
        help_text=_(
            "If the policy has a rule for another version of this model, "
            "that rule moves to this one and keeps its action."
        ),
    )

    def __init__(self, model: LearnedModel, data: Any = None, guardian_id: int | None = None) -> None:
        """The policies that the Guardian pins come first."""
        super().__init__(data, initial={"action": model.action})
        pinned = Exists(Pin.objects.filter(policy=OuterRef("pk"), guardian=guardian_id or 0))
        policies = Policy.objects.filter(project=model.project_id).defer("draft")
        self.policies = policies.alias(pinned=pinned).order_by("-pinned", "name")
        self.fields["policy"].queryset = self.policies  # type: ignore[attr-defined]


def _curve(points: list[dict[str, Any]]) -> Chart:
    """Each point has about twice the items of the one before it, so they stand evenly apart."""
    places = [step / max(len(points) - 1, 1) for step in range(len(points))]
    dots = [
        Dot(x, one["f1"], f"{one['items']:,}: {percent(one['f1'])}")
        for x, one in zip(places, points, strict=True)
    ]
    ticks = [(x, f"{one['items']:,}") for x, one in zip(places, points, strict=True)]
    return Chart(
        str(_("Learning curve")), [Line(str(_("F1, by the number of labelled items")), "accent", dots)], ticks
    )


def model_context(model: LearnedModel, guardian_id: int | None = None) -> dict[str, Any]:
    """For `_model.html`."""
    return {
        "model": model,
        "curve": _curve(model.figures["curve"]) if model.figures else None,
        "rule_form": ModelRuleForm(model, guardian_id=guardian_id),
    }


@require_http_methods(["GET", "POST"])
def model_list(request: Request, project_id: int) -> HttpResponse:
    project = fetch(request, Project, pk=project_id)
    if request.method == "POST":
        require(request, Role.DEVELOPER)
    form = ModelUploadForm(posted(request), request.FILES or None)
    if form.is_valid():
        with errors_on(form):
            file = form.cleaned_data["file"]
            name = form.cleaned_data["name"] or store.name_from(file.name.partition("@")[0].partition(".")[0])
            return redirect(
                store.add(actor=request.user, project_id=project.pk, name=name, data=store.read_upload(file))
            )
    rows = project.learned_models.select_related("author").order_by("name", "-number")
    context = {"project": project, "page": page_of(request, rows), "form": form}
    return render(request, "guardrails/learned/list.html", context, status=status_of(form))


@require_GET
def show(request: Request, model_id: int) -> HttpResponse:
    model = fetch(request, LearnedModel, pk=model_id)
    return render(request, "guardrails/learned/model.html", model_context(model))


@require_GET
def download(request: Request, model_id: int) -> HttpResponse:
    return download_of(fetch(request, LearnedModel, pk=model_id))


@require_GET
def open_in_editor(request: Request, model_id: int) -> HttpResponse:
    """The rule is only put before the user. Nothing is saved."""
    model = fetch(request, LearnedModel, Role.DEVELOPER, pk=model_id)
    form = ModelRuleForm(model, request.GET)
    if not form.is_valid():
        raise InputError(str(_("Choose one of the project's policies, and an action.")))
    rule = model.rule | {"action": form.cleaned_data["action"]}
    query = urlencode({"add": json.dumps(rule), "model": model.pk})
    return redirect(f"{form.cleaned_data['policy'].get_absolute_url()}?{query}")
