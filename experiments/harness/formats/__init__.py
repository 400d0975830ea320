"""The file formats of a corpus. Each reader streams pairs of a line number and a row."""

from typing import Any

from guardrails.engine.errors import InputError

from ..items import Item

#: An item that needs no more checking, a row under the file's own column names, or why a row is unreadable.
Row = Item | dict[str, Any] | InputError
