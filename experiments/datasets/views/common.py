"""What the dataset pages share: fetching, the page's frame, and reading numbers from the address."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from experiments.datasets import services as datasets
from experiments.models import Dataset, DatasetVersion
from forge.projects.access import fetch
from forge.projects.models import Project
from forge.web.http import Request
from forge.web.templatetags.console import WORDS
from forge_engine.decision import ACTIONS
from forge_engine.harness.corpus.items import UNREVIEWED
from guardrails.models import Guardian

LABEL_CHOICES = [(action, WORDS[action]) for action in ACTIONS]
#: With the choice of labelling later.
ITEM_LABELS = [*LABEL_CHOICES, (UNREVIEWED, _("unreviewed"))]


def fetch_owner(request: Request, guardian_id: int | None, project_id: int | None) -> Guardian | Project:
    """The Guardian or the project, if the user may create a dataset there."""
    owner: Guardian | Project = (
        fetch(request, Project, pk=project_id)
        if guardian_id is None
        else fetch(request, Guardian, pk=guardian_id)
    )
    datasets.require_edit(request.membership, Dataset.owned_by(owner))
    return owner


def number_in(data: Any, name: str) -> int | None:
    value = data.get(name, "")
    return int(value) if value.isdecimal() and len(value) < 10 else None


def chosen_version(request: Request, dataset: Dataset) -> DatasetVersion:
    number = number_in(request.GET, "version")
    if number is not None and not 1 <= number <= dataset.latest:
        raise Http404
    return datasets.version_of(dataset, number)


def list_url(dataset: Dataset) -> str:
    if dataset.guardian_id:
        return reverse("guardian-datasets", args=[dataset.guardian_id])
    return reverse("corpus-list", args=[dataset.project_id])


def dataset_page(
    request: Request, template: str, version: DatasetVersion, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    dataset = version.dataset
    may_edit = datasets.may_edit(request.membership, dataset)
    may_label = datasets.may_change_items(request.membership, dataset)
    is_latest = version.number == dataset.latest
    frame = {
        "dataset": dataset,
        "version": version,
        "guardian": dataset.guardian,
        "may_edit": may_edit,
        "may_label": may_label,
        "may_change_items": may_label and is_latest,
        "editable": may_edit and is_latest,
        "is_latest": is_latest,
        "run_targets": run_targets(request, dataset),
        "corpus": f"dataset:{dataset.pk}",
    }
    return render(request, f"experiments/datasets/{template}.html", frame | context, status=status)


def run_targets(request: Request, dataset: Dataset | None = None) -> list[Guardian]:
    """The Guardians on which the user could run a dataset, or a built-in corpus."""
    if dataset and dataset.guardian:
        return [dataset.guardian] if datasets.may_edit(request.membership, dataset) else []
    return list(Guardian.objects.filter(project=request.membership.project_id).order_by("name"))
