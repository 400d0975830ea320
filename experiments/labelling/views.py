"""Label review: relabelling one item, and duplicates whose labels conflict."""

from typing import Any

import msgspec
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from experiments.datasets import browsing, editing, items
from experiments.datasets.access import fetch_dataset, fetch_editable
from experiments.datasets.services import version_of
from experiments.datasets.views.common import LABEL_CHOICES, chosen_version, dataset_page, number_in
from experiments.models import DatasetVersion
from forge.jobs import queue
from forge.jobs.models import Job
from forge.web.http import Request, go, is_htmx
from forge.web.templatetags.console import WORDS
from forge_engine.decision import ACTIONS
from forge_engine.errors import InputError
from forge_engine.harness.corpus.conflicts import Conflicts

_MOST_GROUPS = 50
_QUICK_ITEMS = 30_000
_QUICK_CHARS = 15_000_000


@require_POST
def relabel(request: Request, dataset_id: int) -> HttpResponse:
    """`key` is the item's id in `version`. Over HTMX with no `next`, it answers in place."""
    dataset = fetch_editable(request, dataset_id)
    label = request.POST.get("expected_action")
    if label not in ACTIONS:
        raise InputError(_("The label is unknown: use block, mask, flag or pass."))
    seen = version_of(dataset, number_in(request.POST, "version"))
    row = editing.relabel(actor=request.user, seen=seen, key=request.POST.get("key", ""), label=label)
    following = request.POST.get("next", "")
    if is_htmx(request) and not following:
        context = {"dataset": dataset, "row": row, "labels": LABEL_CHOICES, "saved": True}
        return render(request, "experiments/datasets/_relabel.html", context)
    message = _("%(id)s expects %(action)s in version %(number)s of %(name)s.")
    details = {"id": row.key, "action": WORDS[label], "number": dataset.latest, "name": dataset.name}
    messages.success(request, message % details)
    local = following.startswith("/") and following.isprintable()
    return go(request, following if local and url_has_allowed_host_and_scheme(following, None) else dataset)


def _groups(version: DatasetVersion, found: Conflicts) -> dict[str, Any]:
    keys = [[key for ids in group.ids.values() for key in ids] for group in found.groups]
    wanted = version.items().filter(key__in=[key for group in keys for key in group])
    rows = {row.key: row for row in wanted.defer("text", "messages", "extra")}
    first = items.read(version.items().filter(position__in=[rows[group[0]].position for group in keys]))
    samples = {item.id: item for item in first.items}
    groups = [
        {"item": samples[group[0]], "rows": [rows[key] for key in group], "more": conflict.total - len(group)}
        for group, conflict in zip(keys, found.groups, strict=True)
    ]
    return {"groups": groups, "total": found.total, "labels": LABEL_CHOICES}


@require_http_methods(["GET", "POST"])
def conflicts(request: Request, dataset_id: int) -> HttpResponse:
    """A large version is searched by a job, which a POST starts and whose answer serves until it expires."""
    version = chosen_version(request, fetch_dataset(request, dataset_id))
    if max(version.total / _QUICK_ITEMS, version.chars / _QUICK_CHARS) <= 1:
        found = browsing.conflicting(version, _MOST_GROUPS)
        return dataset_page(request, "conflicts", version, _groups(version, found))
    subject = f"conflicts:{version.pk}"
    job = Job.objects.filter(subject=subject).last()
    answer = job.answer if job else None
    if request.method == "POST":
        if job is None or answer is not None:
            queue.ask("conflicts", subject, {"version": version.pk, "most": _MOST_GROUPS})
        return go(request, request.get_full_path())
    if answer and "groups" in answer:
        return dataset_page(
            request, "conflicts", version, _groups(version, msgspec.convert(answer, Conflicts))
        )
    context = {"searching": job and answer is None, "answer": answer, "has_workers": queue.living_workers()}
    return dataset_page(request, "conflict_search", version, context)
