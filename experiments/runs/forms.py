"""The form that starts a run."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from experiments.datasets.views.forms import CategoryFloorsField
from experiments.models import Dataset
from forge.projects.models import Membership
from forge.web.forms import PercentField
from forge_engine.harness.scoring.report import Floors
from guardrails.guardians import selection
from guardrails.guardians.grants import may_execute, require_execute
from guardrails.models import Guardian, Snapshot

from . import corpus_choice, rights
from . import services as runs

_DRAFT = "draft"
_FLOORS = ("goal", "min_f1", "min_recall", "max_fpr", "category_floors", "allow_skipped")
_CONFIG = ("judge_model", "temperature", "timeout_ms")


class RunForm(forms.Form):
    corpus = forms.ChoiceField(label=_("Corpus or dataset"))
    corpus_version = forms.IntegerField(label=_("Dataset version"), min_value=1, required=False)
    also = forms.MultipleChoiceField(
        label=_("Score together with"), widget=forms.CheckboxSelectMultiple, required=False
    )
    process_type = forms.ChoiceField(label=_("Stage"), required=False)
    name = forms.CharField(label=_("Name"), max_length=200, required=False)
    description = forms.CharField(label=_("Description"), max_length=2000, required=False)
    goal = PercentField(label=_("Goal (%)"))
    min_f1 = PercentField(label=_("Lowest F1 (%)"))
    min_recall = PercentField(label=_("Lowest recall (%)"))
    max_fpr = PercentField(label=_("Highest false-positive rate (%)"), floor=False)
    category_floors = CategoryFloorsField(
        label=_("Floors by category (%)"), widget=forms.TextInput, max_length=2000, required=False
    )
    allow_skipped = forms.BooleanField(
        label=_("Let the gate pass with skipped rows"),
        required=False,
        help_text=_("A run that skipped rows proves nothing on a required dataset."),
    )
    judge_model = forms.CharField(label=_("Judge model"), max_length=100, required=False)
    temperature = forms.FloatField(label=_("Temperature"), min_value=0, max_value=2, required=False)
    timeout_ms = forms.IntegerField(label=_("Time-out (ms)"), min_value=1, max_value=600_000, required=False)

    def __init__(self, data: Any, membership: Membership, guardian: Guardian, corpus: str = "") -> None:
        super().__init__(data)
        self.membership, self.guardian = membership, guardian
        own, self.may_execute = corpus_choice.own_datasets(guardian), may_execute(membership, guardian)
        self.options = corpus_choice.options(own if self.may_execute else own.filter(kind=Dataset.Kind.SAVED))
        self._offer("corpus", corpus_choice.grouped(self.options))
        self._offer("also", [(option.value, option.label) for option in self.options.values()])
        self._offer(
            "process_type", [("", _("the dataset's")), *((name, name) for name in guardian.process_types)]
        )
        self.fields["category_floors"].widget.attrs["placeholder"] = "jailbreak=90, *=80"
        self.fields["corpus_version"].widget.attrs["placeholder"] = _("latest")
        self.fields["name"].widget.attrs["placeholder"] = _("automatic")
        if not self.is_bound:
            self.initial["corpus"] = corpus if corpus in self.options else corpus_choice.usual(self.options)
        self.initial |= guardian.model_config
        self._add_policies()

    def _offer(self, name: str, offered: Any) -> None:
        self.fields[name].choices = offered  # type: ignore[attr-defined]

    def _add_policies(self) -> None:
        pinned = dict(self.guardian.pins.values_list("policy_id", "version__number"))
        policies = self.guardian.project.policies.defer("draft").order_by("name")
        offered = policies if self.membership.is_developer else policies.filter(latest__gt=0)
        self.policies = sorted(offered, key=lambda policy: policy.pk not in pinned)
        for policy in self.policies:
            versions = [
                (
                    str(number),
                    (_("v%d · pinned") if number == pinned.get(policy.pk) else "v%d") % number,
                )
                for number in range(policy.latest, 0, -1)
            ]
            if self.membership.is_developer:
                versions.append((_DRAFT, str(_("saved draft"))))
            self.fields[f"use_{policy.pk}"] = forms.BooleanField(
                label=policy.name, required=False, initial=policy.pk in pinned
            )
            select = forms.Select(attrs={"aria-label": f"{_('Version')}: {policy.name}"})
            self.fields[f"version_{policy.pk}"] = forms.ChoiceField(
                choices=versions, required=False, widget=select
            )

    def preselect(self, choices: list[str]) -> None:
        """Ticks just these policies, each given as `id:version`."""
        wanted = dict(choice.partition(":")[::2] for choice in choices)
        for policy in self.policies if wanted else ():
            self.initial[f"use_{policy.pk}"] = str(policy.pk) in wanted
            self.initial[f"version_{policy.pk}"] = wanted.get(str(policy.pk))

    def require_rights(self) -> None:
        """A choice that the role rules out is refused as such (403), and not as a mistake in the form."""
        if any(self.data.get(f"version_{policy.pk}") == _DRAFT for policy in self.policies):
            rights.require_drafts(self.membership)
        wanted = {self["corpus"].data, *(self["also"].data or ())} - self.options.keys()
        if wanted and wanted & corpus_choice.options(corpus_choice.own_datasets(self.guardian)).keys():
            require_execute(self.membership, self.guardian)

    def policy_fields(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"use_{policy.pk}"], self[f"version_{policy.pk}"]) for policy in self.policies]

    def as_shown(self) -> "RunForm":
        """A bound form that holds what this unbound one would send."""
        values = {field.name: field.value() for field in self if field.value() is not None}
        return RunForm(values, self.membership, self.guardian)

    def chosen(self) -> list[corpus_choice.CorpusOption]:
        values = [self.cleaned_data["corpus"], *self.cleaned_data.get("also", ())]
        return [self.options[value] for value in dict.fromkeys(values)]

    def _snapshots(self) -> list[Snapshot]:
        used = [
            (p, self.cleaned_data[f"version_{p.pk}"])
            for p in self.policies
            if self.cleaned_data[f"use_{p.pk}"]
        ]
        published = [
            selection.Choice(p.pk, int(number) if number else None) for p, number in used if number != _DRAFT
        ]
        return [
            *(
                version.snapshot()
                for version in selection.chosen_versions(self.guardian.project_id, published)
            ),
            *(policy.draft_snapshot(policy.draft) for policy, number in used if number == _DRAFT),
        ]

    def setup(self) -> runs.Setup:
        data = self.cleaned_data
        return runs.prepare(
            membership=self.membership,
            guardian=self.guardian,
            snapshots=self._snapshots(),
            process_type=data["process_type"],
            model_config={name: data[name] for name in _CONFIG if data[name] not in (None, "")},
        )

    def floors(self) -> Floors:
        return Floors(**{name: self.cleaned_data[name] for name in _FLOORS})
