"""The forms for a dataset's settings and for uploads."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from experiments.datasets.services import GATE_SETTINGS, SETTINGS
from experiments.models import Dataset
from forge.projects.models import Membership
from forge.web.editing import EditForm
from forge.web.forms import PercentField, SampleField
from forge_engine.harness.corpus import catalog
from forge_engine.harness.corpus.items import UNREVIEWED

from .common import LABEL_CHOICES

_BETWEEN_FLOORS = re.compile(r"\n|(?<=[\d%]),")
_FILE_TYPES = ".jsonl,.ndjson,.json,.csv,.tsv,.txt,.xlsx,.parquet,.yaml,.yml,.gz"
#: A shared dataset may be run on any Guardian, so it has none of these.
_OF_A_GUARDIAN = {"actions", "required", *GATE_SETTINGS} - {"holdout"}


def goal_field() -> PercentField:
    return PercentField(
        label=_("Goal (%)"), help_text=_("A run passes when its accuracy reaches this. Optional.")
    )


class HoldoutField(PercentField):
    def clean(self, value: Any) -> float:
        share = super().clean(value) or 0.0
        if share >= 1:
            raise forms.ValidationError(_("Hold out less than 100%, or nothing is left to tune on."))
        return share


class CategoryFloorsField(SampleField):
    """A line for each category, such as `jailbreak = 90`. A comma can stand for a line break."""

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return "\n".join(
            f"{name} = {PercentField().prepare_value(float(floor))}" for name, floor in value.items()
        )

    def clean(self, value: Any) -> dict[str, float]:
        floors = {}
        for line in filter(str.strip, _BETWEEN_FLOORS.split(super().clean(value))):
            name, _sign, number = (part.strip() for part in line.rpartition("="))
            if not name or (floor := PercentField().clean(number.removesuffix("%"))) is None:
                raise forms.ValidationError(
                    _("Write each line as a category and a percentage: jailbreak = 90.")
                )
            floors[name] = floor
        return floors


class FileFields(forms.Form):
    file = forms.FileField(
        label=_("File"),
        widget=forms.FileInput(attrs={"accept": _FILE_TYPES, "data-names": "name"}),
        help_text=_(
            "JSONL, JSON, CSV, TSV, XLSX, Parquet, YAML or one prompt a line, up to 1 GiB. "
            "Forge asks about any column or label that it does not know."
        ),
    )
    label_all = forms.ChoiceField(
        label=_("Labels"),
        required=False,
        choices=[
            ("", _("As each row says")),
            (UNREVIEWED, _("None yet: import as unreviewed")),
            (_("The same for every row"), LABEL_CHOICES),
        ],
    )
    replace_identifiers = forms.BooleanField(
        label=_("Replace identifiers and secrets with made-up ones"),
        required=False,
        help_text=_("For real logs, since every member can read a dataset. Most people's names stay."),
    )


class DetailsForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    description = SampleField(
        label=_("Description"), max_length=2000, required=False, widget=forms.Textarea(attrs={"rows": 2})
    )
    goal = goal_field()
    holdout = HoldoutField(
        label=_("Hold-out (%)"),
        help_text=_(
            "This share is kept from training and the draft score, and is scored apart. 20 is usual."
        ),
    )
    actions = forms.MultipleChoiceField(
        label=_("Action list"),
        choices=LABEL_CHOICES,
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Accuracy is given for each of these. With none chosen, for the actions that occur."),
    )

    def __init__(self, dataset: Dataset, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if dataset.kind == Dataset.Kind.SAVED:
            self.fields = {name: field for name, field in self.fields.items() if name not in _OF_A_GUARDIAN}
            self.fields["name"].help_text = _("Lower-case letters, digits and _, starting with a letter.")

    def settings(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in SETTINGS if name in self.fields}


class DatasetSettingsForm(DetailsForm, EditForm):
    stage = forms.CharField(label=_("Stage"), required=False, help_text=_("For the items that name none."))
    min_f1 = PercentField(label=_("Lowest F1 (%)"))
    min_recall = PercentField(label=_("Lowest recall (%)"))
    max_fpr = PercentField(label=_("Highest false-positive rate (%)"), floor=False)
    category_floors = CategoryFloorsField(
        label=_("Lowest accuracy by category (%)"),
        required=False,
        max_length=20_000,
        widget=forms.Textarea(
            attrs={"rows": 3, "spellcheck": "false", "placeholder": "* = 80\njailbreak = 90"}
        ),
        help_text=_("One a line. * stands for every category."),
    )
    replace_identifiers = forms.BooleanField(
        label=_("Replace identifiers and secrets with made-up ones"),
        required=False,
        help_text=_("For saved samples, and the default for uploads. The present items stay as they are."),
    )
    required = forms.BooleanField(
        label=_("Pinning needs a passing run on this dataset"),
        required=False,
        help_text=_(
            "From then on, only an admin can change, remove or waive its items, or change its floors."
        ),
    )

    def __init__(self, dataset: Dataset, membership: Membership, data: Any) -> None:
        super().__init__(
            dataset, data, initial={name: getattr(dataset, name) for name in (*SETTINGS, "required")}
        )
        if dataset.guardian:
            stages = filter(None, dict.fromkeys([*dataset.guardian.stages, dataset.stage]))
            choices = [("", _("The Guardian's first")), *((stage, stage) for stage in stages)]
            self.fields["stage"].widget = forms.Select(choices=choices)
        if not membership.is_admin:
            self.fields.pop("required", None)
            for name in GATE_SETTINGS if dataset.required else ():
                del self.fields[name]


class UploadForm(FileFields, DetailsForm):
    field_order = ["file", "name", "label_all", "replace_identifiers"]


class BlankForm(DetailsForm):
    copy_of = forms.ChoiceField(
        label=_("Start with"),
        required=False,
        choices=lambda: [("", _("No items")), *_corpora_by_group()],
        help_text=_("Nothing, or a copy of a built-in corpus that you can then edit."),
    )
    field_order = ["copy_of"]


def _corpora_by_group() -> list[tuple[Any, list[tuple[str, str]]]]:
    entries = catalog.entries().values()
    return [
        (_(group.title), [(entry.name, entry.name) for entry in entries if entry.category == category])
        for category, group in catalog.GROUPS.items()
    ]


class VersionForm(FileFields):
    mode = forms.ChoiceField(
        label=_("The file's items"),
        choices=[("add", _("are added to the present items")), ("replace", _("replace the present items"))],
        initial="add",
        widget=forms.RadioSelect,
        help_text=_("A sample that the dataset already has is not added again. It takes the file's label."),
    )
    note = forms.CharField(label=_("Note"), max_length=2000, required=False)
    field_order = ["file", "mode"]

    def __init__(self, dataset: Dataset, membership: Membership, *args: Any) -> None:
        super().__init__(*args)
        self.initial["replace_identifiers"] = dataset.replace_identifiers
        if dataset.replace_identifiers:
            self.fields["replace_identifiers"].help_text = _(
                "This dataset is set to replace them. Untick it for an export of the dataset, "
                "whose values are already made up."
            )
        if dataset.required and not membership.is_admin:
            mode = self.fields["mode"]
            mode.widget.choices = [choice for choice in mode.widget.choices if choice[0] == "add"]
            mode.help_text = _("Pinning depends on this dataset, so you can only add new items.")
