"""One run of a dataset version, the slices that it was cut into, and a result per item."""

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from forge.projects.models import Project
from guardrails.models import Guardian

from .datasets import DatasetItem, DatasetVersion


class Status(models.TextChoices):
    QUEUED = "queued", _("queued")
    RUNNING = "running", _("running")
    COMPLETE = "complete", _("complete")
    ERROR = "error", _("error")
    CANCELLED = "cancelled", _("cancelled")


ACTIVE = (Status.QUEUED, Status.RUNNING)


class ExperimentQuerySet(models.QuerySet["Experiment"]):
    def active(self) -> "ExperimentQuerySet":
        return self.filter(status__in=ACTIVE)

    def brief(self) -> "ExperimentQuerySet":
        """For lists: newest first, without the large columns."""
        large = ("policies", "report", "tally", "skipped_rows", "evasion", "version__skipped_rows")
        return self.select_related("version__dataset", "author").defer(*large).order_by("-pk")


class Experiment(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="experiments")
    guardian = models.ForeignKey(
        Guardian, models.CASCADE, related_name="experiments", verbose_name=_("Guardian")
    )
    version = models.ForeignKey(
        DatasetVersion, models.CASCADE, related_name="experiments", verbose_name=_("Dataset version")
    )
    name = models.CharField(_("Name"), max_length=200)
    description = models.TextField(blank=True)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(_("Started"), auto_now_add=True)

    # The snapshot: all that decides the results, copied when the run is created.
    label = models.TextField(_("Policies"))
    draft = models.BooleanField(default=False)
    process_type = models.CharField(max_length=40)
    process_types = models.JSONField()
    model_config = models.JSONField(default=dict)
    #: The Goal, the other floors and whether skipped rows are allowed.
    floors = models.JSONField(_("Gates"), default=dict)
    actions = models.JSONField(default=list)
    forge_version = models.CharField(max_length=40)
    #: The models and services that the rules resolved to.
    backends = models.JSONField(default=list)

    status = models.CharField(
        _("Status"), max_length=10, choices=Status, default=Status.QUEUED, db_index=True
    )
    error = models.TextField(_("error"), blank=True)
    slice_size = models.IntegerField()
    total = models.IntegerField()
    done = models.IntegerField(default=0)
    finished = models.DateTimeField(null=True)

    #: The report's headline figures, for lists.
    summary = models.JSONField(_("Summary"), null=True)
    #: The snapshot's rules. Large columns stand last, where SQLite need not read past them.
    policies = models.JSONField()
    report = models.JSONField(null=True)
    skipped_rows = models.JSONField(default=list)
    #: The counts behind the evasion report, once someone has asked for it.
    evasion = models.JSONField(null=True)
    tally = models.BinaryField(null=True)

    objects = ExperimentQuerySet.as_manager()

    class Meta:
        verbose_name, verbose_name_plural = _("experiment"), _("experiments")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def subject(self) -> str:
        return f"experiment:{self.pk}"


class Slice(models.Model):
    """The finished items at positions from `start`, written in one transaction with their results."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="slices", db_index=False)
    start = models.IntegerField()
    size = models.IntegerField(default=0)
    #: JSON: each distinct outcome with its count. The nth is known to results as `start + n`.
    outcomes = models.TextField()
    #: Items that this run's Guardian or process type could not check.
    skipped_rows = models.JSONField(default=list)
    tally = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["experiment", "start"], name="each_slice_once")]


class Result(models.Model):
    """An item's trace. Its text stays in the item, and its masked text follows from `findings`."""

    experiment = models.ForeignKey(
        Experiment,
        models.CASCADE,
        related_name="results",
        db_index=False,
        db_constraint=False,
        verbose_name=_("Experiment"),
    )
    item = models.ForeignKey(
        DatasetItem, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    position = models.IntegerField(_("Position"))
    #: A number from the slice's `outcomes`, so one index serves every filter.
    outcome = models.IntegerField()
    #: JSON of the violations, errors, scores and usage, if there are any.
    findings = models.TextField(_("Findings"), null=True)  # noqa: DJ001

    class Meta:
        verbose_name, verbose_name_plural = _("result"), _("results")
        indexes = [models.Index(fields=["experiment", "outcome"], name="result_outcome")]
