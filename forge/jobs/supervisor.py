"""Runs functions in child processes, starts again any that ends, and takes them all down with itself."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from django.db import connections

from forge.logs import log_the_rest

logger = logging.getLogger(__name__)

_GRACE_SECONDS = 8


def _exit(*_signal: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit(0)


def _follow(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


def _child(target: Callable[[], None], parent: int) -> None:
    # Ctrl-C reaches the whole group; the supervisor passes it on once, as SIGTERM.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_follow, args=[parent], daemon=True).start()
    log_the_rest()
    try:
        target()
    except Exception:
        logger.exception("A process met a fault.")
        sys.exit(1)


def _start(target: Callable[[], None]) -> BaseProcess:
    process = multiprocessing.get_context("fork").Process(target=_child, args=(target, os.getpid()))
    process.start()
    return process


def supervise(targets: Sequence[Callable[[], None]]) -> None:
    connections.close_all()
    signal.signal(signal.SIGTERM, _exit)
    signal.signal(signal.SIGINT, _exit)
    children = [_start(target) for target in targets]
    try:
        while True:
            wait([child.sentinel for child in children], timeout=1)
            for index, child in enumerate(children):
                if not child.is_alive():
                    logger.warning(
                        "Process %s ended with code %s. Starting another.", child.pid, child.exitcode
                    )
                    time.sleep(1)
                    children[index] = _start(targets[index])
    finally:
        for child in children:
            child.terminate()
        deadline = time.monotonic() + _GRACE_SECONDS
        for child in children:
            child.join(max(deadline - time.monotonic(), 0))
            child.kill()
