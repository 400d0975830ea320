"""Log lines that cannot hold sample text."""

import logging
import re
import threading
import traceback
from typing import Any

# What follows is quoted from the request: its query, or the line or header that could not be read.
_QUOTED_REQUEST = re.compile(r"\?.*|(?<=^Invalid request) from .*", re.DOTALL)


def code_of(error: BaseException) -> str:
    """The database's own code for an error that Django has wrapped."""
    return getattr(error.__cause__, "sqlstate", None) or getattr(error.__cause__, "sqlite_errorname", "")


class DiscreetFormatter(logging.Formatter):
    """Shows where an exception came from, but not its message, which may quote a row or a request."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        # Another handler's formatter leaves its own text of the exception on the record.
        record = logging.makeLogRecord(record.__dict__ | {"exc_text": None})
        if record.name == "gunicorn.error":
            record.msg, record.args = _QUOTED_REQUEST.sub("", record.getMessage()), ()
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        kind, error, trace = ei
        name = f"{kind.__module__}.{kind.__qualname__} {code_of(error)}" if kind else ""
        return "".join(traceback.format_tb(trace)) + name.strip()


def log_the_rest() -> None:
    """gunicorn and dying threads write to standard error by themselves, exception messages included."""
    server = logging.getLogger("gunicorn.error")
    server.handlers, server.propagate = [], True
    threading.excepthook = lambda fault: logging.getLogger(__name__).error(
        "A thread ended.", exc_info=fault.exc_value
    )
