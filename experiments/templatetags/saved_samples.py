"""Tells a Guardian's pages, which know nothing of datasets, where a sample is and can be saved."""

import msgspec
from django import template
from django.db.models import F, Q, QuerySet

from experiments.datasets import browsing, editing
from experiments.datasets import services as datasets
from experiments.models import Dataset, DatasetItem
from forge_engine.sample import UNSTORABLE, Sample
from guardrails.models import Guardian

register = template.Library()

#: Texts have no index, so a larger dataset would hold up the page.
_MOST_ITEMS = 50_000


@register.simple_tag
def datasets_holding(guardian: Guardian, sample_json: str) -> list[DatasetItem]:
    try:
        sample = msgspec.json.decode(sample_json, type=Sample)
    except (msgspec.MsgspecError, UnicodeError):
        return []
    if UNSTORABLE.search(sample.text or ""):
        return []
    versions = browsing.latest_versions(guardian=guardian).filter(total__lte=_MOST_ITEMS)
    latest = F("dataset__latest")
    rows = DatasetItem.objects.filter(
        Q(removed=None) | Q(removed__gt=latest), dataset__in=versions.values("dataset"), added__lte=latest
    )
    found = editing.with_content(
        rows.select_related("dataset").order_by("dataset__name", "-position"), sample
    )
    return list({row.dataset_id: row for row in found}.values())


@register.simple_tag
def datasets_of(guardian: Guardian) -> QuerySet[Dataset]:
    return datasets.visible().filter(guardian=guardian).order_by("name")
