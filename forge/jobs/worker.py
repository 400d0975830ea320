"""A worker process: claims jobs, keeps their leases alive and retries what failed."""

import logging
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from importlib import import_module

from django.conf import settings
from django.db import Error, OperationalError, connection
from django.db.models.functions import Now
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from guardrails.engine.errors import InputError

from . import queue
from .models import Worker

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 4
_HEARTBEAT_SECONDS = 4
_HOUSEKEEPING_SECONDS = 60
# RQ stops only between its jobs, so each of them is a short shift.
_SHIFT_SECONDS = 3

_held: queue.Lease | None = None


def _give_up(lease: queue.Lease, reason: str) -> None:
    if lease.job.expires:
        lease.answer({"error": reason})
    else:
        import_module(settings.FORGE_JOBS[lease.job.kind]).give_up(lease, reason)


def _attempt(lease: queue.Lease) -> None:
    job = lease.job
    if job.attempts > MAX_ATTEMPTS:
        _give_up(lease, _("The worker died on this work several times. It may need more memory."))
        return
    try:
        import_module(settings.FORGE_JOBS[job.kind]).run(lease)
    except queue.LeaseLost:
        pass
    except InputError as error:
        _give_up(lease, str(error))
    except Exception as error:
        logger.exception("Attempt %s at a %s job of %s failed.", job.attempts, job.kind, job.subject)
        connection.close()
        if job.attempts < MAX_ATTEMPTS:
            lease.release(pause=timedelta(seconds=job.attempts))
        elif isinstance(error, OperationalError):
            _give_up(lease, _("The database could not be written to. It may be full."))
        else:
            _give_up(lease, _("The work failed several times. The worker's log says where."))
    except BaseException:
        with suppress(Error):
            lease.release(blameless=True)
        raise


def run_next() -> bool:
    """Does the job whose turn it is. False if none is waiting."""
    global _held
    _held = queue.claim()
    if _held is None:
        return False
    try:
        with suppress(queue.LeaseLost):
            _attempt(_held)
    finally:
        _held = None
    return True


@contextmanager
def _outliving_faults() -> Iterator[None]:
    try:
        yield
    except Exception:
        logger.exception("A worker met a fault and will try again.")
        connection.close()


def _wake_if_waiting() -> None:
    if job_id := queue.waiting().values_list("pk", flat=True).first():
        queue.wake(job_id)


def work(job_id: int) -> None:
    """The function that RQ runs. The id says why it was woken; the database says whose turn it is."""
    end = time.monotonic() + _SHIFT_SECONDS
    with _outliving_faults():
        while run_next():
            if time.monotonic() > end:
                _wake_if_waiting()
                return


def _beat(name: str) -> None:
    while True:
        with _outliving_faults():
            if not Worker.objects.filter(name=name).update(seen=Now()):
                Worker.objects.create(name=name, seen=Now())
            if lease := _held:
                lease.renew()
            else:
                # Finds work whose ring was lost, or whose lease has lapsed.
                _wake_if_waiting()
        time.sleep(_HEARTBEAT_SECONDS)


def _keep_house() -> None:
    while True:
        time.sleep(_HOUSEKEEPING_SECONDS)
        for chore in settings.FORGE_HOUSEKEEPING:
            with _outliving_faults():
                import_string(chore)()
        connection.close()


@contextmanager
def _alive() -> Iterator[None]:
    name = uuid.uuid4().hex
    threading.Thread(target=_beat, args=[name], daemon=True).start()
    threading.Thread(target=_keep_house, daemon=True).start()
    try:
        yield
    finally:
        with suppress(Error):
            Worker.objects.filter(name=name).delete()


def serve_locally(wait: Callable[[float], None]) -> None:
    with _alive():
        while True:
            with _outliving_faults():
                while run_next():
                    pass
            wait(1)


def serve_rq() -> None:
    from django_rq.workers import get_worker
    from redis import RedisError

    # RQ's forking worker would load every model again for each job. The supervisor isolates this one.
    with _alive():
        try:
            get_worker("forge", worker_class="rq.SimpleWorker", serializer="json").work(
                logging_level="WARNING"
            )
        except RedisError:
            logger.warning("Redis did not answer. Trying again.")
