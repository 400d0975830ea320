"""Moves a run between its states. Jobs are touched before their run, so locks are taken in one order."""

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from experiments.models import Experiment, Status
from forge.jobs import queue
from forge.jobs.models import Job
from forge.web.errors import Conflict


def report_job(run: Experiment) -> Job:
    return Job(kind="report", subject=run.subject, payload={"run": run.pk})


def schedule(run: Experiment) -> None:
    """Queues the slices that have not been written."""
    written = set(run.slices.values_list("start", flat=True))
    starts = [start for start in range(0, run.version.end, run.slice_size) if start not in written]
    jobs = [
        Job(kind="slice", subject=run.subject, payload={"run": run.pk, "start": start}, turn=turn)
        for turn, start in enumerate(starts, 1)
    ]
    queue.add(jobs if run.done < run.total else [report_job(run)])


@transaction.atomic
def stop(run: Experiment, status: Status, error: str = "", *, report: bool = True) -> bool:
    """Ends an active run and keeps its results so far. False if it had already ended."""
    queue.withdraw(run.subject)
    if not Experiment.objects.filter(pk=run.pk).active().update(status=status, error=error, finished=Now()):
        transaction.set_rollback(True)
        return False
    if report:
        queue.add([report_job(run)])
    return True


def cancel(run: Experiment) -> None:
    if not stop(run, Status.CANCELLED):
        raise Conflict(_("This run has already ended."))
    run.refresh_from_db()


def cancel_all(runs: QuerySet[Experiment]) -> None:
    """Before a deletion, so that no worker writes to what is being deleted."""
    for run in runs.filter(status__in=(Status.QUEUED, Status.RUNNING)).only("pk"):
        stop(run, Status.CANCELLED, report=False)


@transaction.atomic
def resume(run: Experiment) -> None:
    queue.withdraw(run.subject)
    stopped = Experiment.objects.filter(pk=run.pk, status__in=(Status.ERROR, Status.CANCELLED))
    if not stopped.update(
        status=Status.QUEUED, error="", finished=None, report=None, summary=None, tally=None
    ):
        raise Conflict(_("Only a run that was cancelled or ended in an error can be resumed."))
    run.refresh_from_db()
    schedule(run)


def has_workers() -> bool:
    """Also puts running experiments back to `queued` when nobody is left to run them."""
    if queue.living_workers():
        return True
    running = Experiment.objects.filter(status=Status.RUNNING)
    if running.exists():
        running.update(status=Status.QUEUED)
    return False


def has_jobs(run: Experiment) -> bool:
    return Job.objects.filter(subject=run.subject).exists()
