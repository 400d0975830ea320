"""Who may change a dataset that pinning depends on, and what the activity record says of each version."""

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from experiments.models import Dataset, DatasetVersion
from forge.projects.activity import record
from forge.projects.models import Kind, Membership, Role, Verb

from .changes import DatasetChanges

_VERBS = {
    "added": Verb.ITEMS_ADDED,
    "removed": Verb.ITEMS_REMOVED,
    "relabelled": Verb.RELABELLED,
    "edited": Verb.ITEMS_EDITED,
    "waived": Verb.WAIVED,
    "moved": Verb.ITEMS_EDITED,
}
_IDS_RECORDED = 5


def is_admin(user: User | None, dataset: Dataset) -> bool:
    admins = Membership.objects.filter(project_id=dataset.project_id or 0, role=Role.ADMIN)
    return user is not None and admins.filter(user=user).exists()


def needs_admin() -> PermissionDenied:
    return PermissionDenied(
        _("Pinning depends on this dataset, so only an admin can change, remove or waive its items.")
    )


def kind_of(dataset: Dataset) -> Kind:
    return Kind.CORPUS if dataset.kind == Dataset.Kind.SAVED else Kind.DATASET


def record_version(version: DatasetVersion, changes: DatasetChanges, *, uploaded: bool) -> None:
    """A line for each kind of change. The copies that runs make of corpora are nobody's work."""
    dataset, author = version.dataset, version.author
    if not (author and dataset.project_id and dataset.kind in (Dataset.Kind.GUARDIAN, Dataset.Kind.SAVED)):
        return
    groups = changes.groups()
    lines = []
    if version.number == 1 or uploaded:
        added = groups.pop("added", None)
        lines.append(
            (Verb.CREATED if version.number == 1 else Verb.UPLOADED, f"+{added.count if added else 0:,}")
        )
    for kind, group in groups.items():
        more = f" … ({group.count:,})" if group.count > _IDS_RECORDED else ""
        lines.append((_VERBS[kind], ", ".join(group.ids[:_IDS_RECORDED]) + more))
    for verb, detail in lines:
        record(
            dataset.project_id, author, verb, kind_of(dataset), dataset.name, f"v{version.number} · {detail}"
        )


def record_left_out(actor: User, version: DatasetVersion, count: int) -> None:
    dataset, changes = version.dataset, {"skipped_rows": (count, 0)}
    assert dataset.project_id
    record(
        dataset.project_id,
        actor,
        Verb.CHANGED,
        kind_of(dataset),
        dataset.name,
        f"v{version.number}",
        changes=changes,
    )
