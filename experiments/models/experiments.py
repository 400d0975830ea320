"""One run of a dataset version, the slices that it was cut into, and a result per item."""

from functools import cached_property

import msgspec
from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from forge.projects.models import Project
from forge_engine.harness.scoring.outcomes import today
from forge_engine.harness.scoring.report import Floors, Report
from forge_engine.stages import Stages, stages_named
from guardrails.models import Guardian

from .datasets import DatasetItem, DatasetVersion


class Status(models.TextChoices):
    QUEUED = "queued", _("queued")
    RUNNING = "running", _("running")
    COMPLETE = "complete", _("complete")
    ERROR = "error", _("error")
    CANCELLED = "cancelled", _("cancelled")


ACTIVE = (Status.QUEUED, Status.RUNNING)


class RunPart(msgspec.Struct):
    """A dataset version that was copied into a combined run, where its items end at the position `end`."""

    name: str
    kind: str
    dataset_id: int
    version: int
    end: int
    stage: str
    floors: Floors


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
    directions = models.JSONField(default=dict)
    model_config = models.JSONField(default=dict)
    #: The Goal, the other floors and whether skipped rows are allowed.
    floors = models.JSONField(_("Gates"), default=dict)
    #: Those of them that the run's author set. The others are the dataset's.
    asked_floors = models.JSONField(default=dict)
    #: A `RunPart` for each dataset of a combined run.
    parts = models.JSONField(default=list)
    actions = models.JSONField(default=list)
    forge_version = models.CharField(max_length=40)
    #: The models and services that the rules resolved to.
    backends = models.JSONField(default=list)

    status = models.CharField(
        _("Status"), max_length=10, choices=Status, default=Status.QUEUED, db_index=True
    )
    error = models.TextField(_("error"), blank=True)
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
        verbose_name, verbose_name_plural = _("run"), _("runs")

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

    @property
    def stages(self) -> Stages:
        return stages_named(self.process_types, self.directions)

    @property
    def typed_floors(self) -> Floors:
        return msgspec.convert(self.floors, Floors)

    @property
    def typed_report(self) -> Report | None:
        return msgspec.convert(self.report, Report) if self.report else None

    @cached_property
    def combined(self) -> list[RunPart]:
        return msgspec.convert(self.parts, list[RunPart])

    @property
    def state(self) -> str:
        """FAIL if the run may not ship, PASS if it met a Goal and may, and otherwise its status."""
        if self.status != Status.COMPLETE or not self.summary:
            return self.status
        waived_until = self.summary.get("waived_until")
        if not self.summary["gate_passed"] or (waived_until and waived_until < today().isoformat()):
            return "FAIL"
        return str(self.summary["verdict"] or self.status)


class Slice(models.Model):
    """The finished items from the position `start` up to `end`, written together with their results."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="slices", db_index=False)
    start = models.IntegerField()
    end = models.IntegerField()
    size = models.IntegerField(default=0)
    #: JSON: each distinct outcome with its count. The nth is known to results as `start + n`.
    outcomes = models.TextField()
    #: Items that this run's Guardian or stage could not check.
    skipped_rows = models.JSONField(default=list)
    tally = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["experiment", "start"], name="each_slice_once")]


class Result(models.Model):
    """An item's trace. Its text stays in the item."""

    experiment = models.ForeignKey(
        Experiment,
        models.CASCADE,
        related_name="results",
        db_index=False,
        db_constraint=False,
        verbose_name=pgettext_lazy("noun", "Run"),
    )
    item = models.ForeignKey(
        DatasetItem, models.DO_NOTHING, related_name="+", db_index=False, db_constraint=False
    )
    position = models.IntegerField(_("Position"))
    #: A number from the slice's `outcomes`, so one index serves every filter.
    outcome = models.IntegerField()
    #: JSON of the decision, with the masked text, if anything was found.
    findings = models.TextField(_("Findings"), null=True)  # noqa: DJ001

    class Meta:
        verbose_name, verbose_name_plural = _("result"), _("results")
        indexes = [models.Index(fields=["experiment", "outcome"], name="result_outcome")]

    def __str__(self) -> str:
        return f"#{self.experiment_id} · {self.position}"
