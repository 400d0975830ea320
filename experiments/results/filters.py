"""The filters of the run history, of a run's results and of the trace browser."""

import re
from typing import Any

from django import forms
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from experiments.models import Dataset, Experiment, Status
from experiments.models.experiments import ExperimentQuerySet
from forge.web.templatetags.console import WORDS
from forge_engine.decision import ACTIONS
from guardrails.models import Guardian

from .services import Filter

ANY = ("", _("Any"))
OUTCOMES = {
    "failed": _("Failures"),
    "right": _("Right"),
    "fp": _("False positives"),
    "fn": _("Misses"),
    "tp": _("Caught"),
    "tn": _("Rightly passed"),
    "too_strong": _("Too strong"),
    "error": _("Errors"),
    "leak": _("Leaks"),
    "damaged": _("Damaged"),
    "wrong_code": _("Wrong code"),
    "unreviewed": _("Unreviewed"),
}
_SEARCHED = ("name", "label", "description", "version__dataset__name", "author__username")
_VERDICTS = {
    "PASS": Q(summary__gate_passed=True, summary__verdict="PASS"),
    "FAIL": Q(summary__gate_passed=False),
}
_SPLITS = {"tune": _("Tuning split"), "holdout": _("Hold-out split"), "unseen": _("Not seen in training")}
_SEARCH = forms.TextInput(attrs={"type": "search"})


def _choice(label: Any, names: Any) -> forms.ChoiceField:
    return forms.ChoiceField(
        label=label, required=False, choices=[ANY, *((name, WORDS[name]) for name in names)]
    )


def _suggesting(label: Any, name: str) -> forms.CharField:
    """Free text with suggestions, since there can be any number of values."""
    widget = forms.TextInput(attrs={"list": f"{name}-options", "size": 12, "autocomplete": "off"})
    return forms.CharField(label=label, required=False, strip=False, widget=widget)


def _searched(text: str) -> Q:
    """Runs that have each word somewhere. `#3` is the run of that number."""
    wanted = Q()
    for word in text.split()[:10]:
        if re.fullmatch("#[0-9]{1,18}", word):
            wanted &= Q(pk=int(word[1:]))
        else:
            wanted &= Q(*((f"{field}__icontains", word) for field in _SEARCHED), _connector=Q.OR)
    return wanted


class FilterForm(forms.Form):
    def chosen(self) -> dict[str, Any]:
        """The filters that are set and valid. The others show their errors."""
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}


class HistoryFilter(FilterForm):
    dataset = forms.TypedChoiceField(label=_("Corpus or dataset"), required=False, coerce=int)
    status = _choice(_("Status"), Status.values)
    verdict = _choice(_("Verdict"), ("PASS", "FAIL"))
    q = forms.CharField(label=_("Search"), required=False, max_length=200, widget=_SEARCH)

    def __init__(self, data: Any, guardian: Guardian) -> None:
        super().__init__(data, auto_id="history_%s")
        used = Dataset.objects.filter(pk__in=guardian.experiments.values("version__dataset"))
        named = used.exclude(kind=Dataset.Kind.INLINE).order_by("name").values_list("pk", "name")
        self.fields["dataset"].choices = [ANY, *named]  # type: ignore[attr-defined]

    def apply(self, runs: ExperimentQuerySet) -> ExperimentQuerySet:
        chosen = self.chosen()
        if text := chosen.pop("q", ""):
            runs = runs.filter(_searched(text))
        if verdict := chosen.pop("verdict", ""):
            runs = runs.filter(_VERDICTS[verdict], status=Status.COMPLETE)
        lookups = {"dataset": "version__dataset_id", "status": "status"}
        return runs.filter(**{lookups[name]: value for name, value in chosen.items()})


class ResultFilter(FilterForm):
    outcome = forms.ChoiceField(label=_("Outcome"), required=False, choices=[ANY, *OUTCOMES.items()])
    expected = _choice(_("Expected"), ACTIONS)
    actual = _choice(_("Actual"), (*ACTIONS, "error"))
    split = forms.ChoiceField(label=_("Split"), required=False, choices=[ANY, *_SPLITS.items()])
    category = _suggesting(_("Category"), "category")
    rule = _suggesting(_("Rule"), "rule")
    q = forms.CharField(label=_("Text"), required=False, max_length=1000, widget=_SEARCH)
    policy = forms.CharField(required=False, widget=forms.HiddenInput)
    entity = forms.CharField(required=False, widget=forms.HiddenInput)

    def filter(self) -> Filter:
        return Filter(**self.chosen())


class TraceFilter(FilterForm):
    environment = forms.ChoiceField(
        label=_("Traces of"), required=False, choices=[("forge", _("Runs")), ("default", _("Live calls"))]
    )
    session = _suggesting(_("Session"), "session")
    user = _suggesting(_("User"), "user")
    guardian = forms.IntegerField(required=False, widget=forms.HiddenInput)
    dataset = forms.IntegerField(required=False, widget=forms.HiddenInput)
    experiment = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        if data.get("environment") != "default":
            self.fields["session"].label, self.fields["user"].label = _("Run's name"), _("Dataset")

    def experiments(self, project_id: int) -> ExperimentQuerySet:
        """A run's name is its traces' session, and its dataset's name is their user."""
        lookups = {
            "session": "name__iexact",
            "user": "version__dataset__name__iexact",
            "guardian": "guardian__pk",
            "dataset": "version__dataset__pk",
            "experiment": "pk",
        }
        wanted = {lookups[name]: value for name, value in self.chosen().items() if name in lookups}
        return Experiment.objects.filter(project_id=project_id, **wanted)
