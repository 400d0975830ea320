"""Labelled items in versions that never change. An item's row is shared by every version that holds it."""

from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from forge.projects.models import Project
from guardrails.models import Guardian


class Dataset(models.Model):
    class Kind(models.TextChoices):
        GUARDIAN = "guardian"
        SAVED = "saved"
        BUILTIN = "builtin"
        #: Given with one run, and kept for it.
        INLINE = "inline"

    kind = models.CharField(max_length=10, choices=Kind)
    project = models.ForeignKey(
        Project, models.CASCADE, null=True, related_name="datasets", verbose_name=_("Project")
    )
    guardian = models.ForeignKey(
        Guardian, models.CASCADE, null=True, related_name="datasets", verbose_name=_("Guardian")
    )
    name = models.TextField(_("Name"))
    description = models.TextField(_("Description"), blank=True)
    goal = models.FloatField(_("Goal"), null=True)
    min_f1 = models.FloatField(null=True)
    min_recall = models.FloatField(null=True)
    max_fpr = models.FloatField(null=True)
    #: The lowest accuracy that passes, by category; `*` stands for every category.
    category_floors = models.JSONField(default=dict)
    #: The stage of the items that name none; empty for the Guardian's first.
    stage = models.TextField(_("Stage"), blank=True, default="")
    #: The share of the items that is held out from tuning and training.
    holdout = models.FloatField(default=0)
    #: The classes that accuracy is given for; empty for those that occur.
    actions = models.JSONField(_("Action list"), default=list)
    #: Whether files and saved samples get made-up identifiers, unless an upload says otherwise.
    replace_identifiers = models.BooleanField(default=False)
    #: Whether pinning needs a passing run on this dataset.
    required = models.BooleanField(_("Required for pinning"), default=False)
    #: Deleted, but kept for the runs that refer to it.
    hidden = models.BooleanField(default=False)
    #: The newest finished version's number; 0 while the first is being imported.
    latest = models.IntegerField(_("Latest"), default=0)
    #: The latest version when an admin last changed the dataset. Items added since cannot lift its score.
    approved = models.IntegerField(default=0)
    created = models.DateTimeField(_("Created"), auto_now_add=True)

    class Meta:
        verbose_name, verbose_name_plural = _("dataset"), _("datasets")
        constraints = [
            models.UniqueConstraint(
                fields=["guardian", "name"], condition=Q(kind="guardian"), name="one_dataset_per_name"
            ),
            models.UniqueConstraint(
                fields=["project", "name"],
                condition=Q(kind="saved", hidden=False),
                name="one_corpus_per_name",
            ),
            models.UniqueConstraint(
                fields=["name"], condition=Q(kind="builtin"), name="one_builtin_per_name"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.pk])

    @property
    def floors(self) -> dict[str, Any]:
        """The Goal and the floors that are set, under the names that a run takes."""
        names = ("goal", "min_f1", "min_recall", "max_fpr", "category_floors")
        return {name: value for name in names if (value := getattr(self, name)) not in (None, {})}

    @classmethod
    def owned_by(cls, owner: Guardian | Project, **settings: Any) -> "Dataset":
        """An unsaved dataset of a Guardian, or saved corpus of a project."""
        if isinstance(owner, Project):
            return cls(kind=cls.Kind.SAVED, project=owner, **settings)
        return cls(kind=cls.Kind.GUARDIAN, project_id=owner.project_id, guardian=owner, **settings)


class DatasetVersion(models.Model):
    """A version past its dataset's `latest` is still being written, and nothing may read it."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.IntegerField()
    total = models.IntegerField(default=0)
    #: One past the highest position. Removed items leave gaps.
    end = models.IntegerField(default=0)
    chars = models.BigIntegerField(default=0)
    #: No item has more characters than this; None for a version of release 0.1.
    longest = models.IntegerField(null=True)
    held_out = models.IntegerField(default=0)
    waived = models.IntegerField(default=0)
    #: How many items have each label, `unreviewed` among them.
    labels = models.JSONField(default=dict)
    #: How many items each category has; None if there are too many categories to list.
    categories = models.JSONField(null=True)
    #: What the import left out or assumed: counts, and the first skipped rows with their reasons.
    skipped = models.IntegerField(default=0)
    skipped_rows = models.JSONField(default=list)
    unlabelled = models.IntegerField(default=0)
    note = models.TextField(blank=True)
    #: What Forge says of the change where the author gave no note. `datasets.notes` words it.
    automatic_note = models.JSONField(default=list)
    #: For a built-in corpus, tells whether the installed one is still this one.
    fingerprint = models.TextField(blank=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    #: The last write, which tells an import that goes on from one that died.
    written = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="one_dataset_version")]

    def __str__(self) -> str:
        return f"{self.dataset.name} v{self.number}"

    @property
    def unreviewed(self) -> int:
        return int(self.labels.get("unreviewed", 0))

    def items(self) -> "models.QuerySet[DatasetItem]":
        present = Q(removed__isnull=True) | Q(removed__gt=self.number)
        rows = DatasetItem.objects.filter(present, dataset_id=self.dataset_id, added__lte=self.number)
        return rows.order_by("position")


class DatasetItem(models.Model):
    """Belongs to the versions from `added` up to, but not including, `removed`."""

    dataset = models.ForeignKey(
        Dataset, models.CASCADE, related_name="+", db_index=False, db_constraint=False
    )
    #: An edited item keeps its place.
    position = models.IntegerField()
    added = models.IntegerField()
    removed = models.IntegerField(null=True)
    #: The item's `id` in its corpus.
    key = models.TextField()
    expected = models.CharField(max_length=10)
    category = models.TextField(null=True)  # noqa: DJ001
    stage = models.TextField(null=True)  # noqa: DJ001
    split = models.TextField(null=True)  # noqa: DJ001
    #: JSON of the rarely used fields.
    extra = models.TextField(null=True)  # noqa: DJ001
    #: JSON of a conversation, for an item without `text`.
    messages = models.TextField(null=True)  # noqa: DJ001
    text = models.TextField(null=True)  # noqa: DJ001

    class Meta:
        indexes = [models.Index(fields=["dataset", "position"], name="item_order")]
