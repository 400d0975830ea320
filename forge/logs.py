"""Log lines that cannot hold sample text."""

import logging
import traceback
from typing import Any


class DiscreetFormatter(logging.Formatter):
    """Shows where an exception came from, but not its message, which may quote a row or a request."""

    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def formatException(self, ei: Any) -> str:
        kind, error, trace = ei
        code = getattr(error.__cause__, "sqlstate", None) or getattr(error.__cause__, "sqlite_errorname", "")
        return "".join(traceback.format_tb(trace)) + f"{kind.__module__}.{kind.__qualname__} {code}".strip()
