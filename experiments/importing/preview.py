"""What importing a held file would do, and the questions that it raises."""

import io
import json
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from itertools import islice

from experiments.models import Upload
from forge_engine.errors import InputError
from forge_engine.harness.corpus.fields.columns import Columns, storable, value_at
from forge_engine.harness.corpus.formats.source import Source
from forge_engine.harness.corpus.items import Item
from forge_engine.harness.corpus.options import NeedsOptions
from forge_engine.harness.corpus.reading import Summary

from . import uploads

_ITEMS_SHOWN = 10
_CELLS_SHOWN = 3
_COLUMNS_SHOWN = 40
_CELL_CHARS = 200
_ROWS_READ_OF_LARGE = 1000
_ROWS_REWRITTEN_OF_LARGE = 200


@dataclass
class Preview:
    #: Whether `summary` covers the whole file, and not only its start.
    whole: bool
    items: list[Item] = field(default_factory=list)
    summary: Summary = field(default_factory=Summary)
    error: str = ""
    #: Each column's first cells, to choose the columns by while there is no item to show.
    cells: dict[str, list[str]] = field(default_factory=dict)


def cause_of(error: InputError) -> str:
    """The page has its own controls, so it leaves out the advice on options."""
    return error.cause if isinstance(error, NeedsOptions) else str(error)


def _shown(value: object) -> str:
    text = (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    )
    return storable(text[:_CELL_CHARS])


def _first_cells(upload: Upload, summary: Summary) -> dict[str, list[str]]:
    cells: dict[str, list[str]] = {}
    columns = Columns(upload.reading.mapping, needs_label=not upload.reading.label_all)
    with suppress(InputError), ExitStack() as stack:
        source = Source(io.BufferedReader(uploads.HeldFile(upload)), upload.filename, columns, stack)
        for sheet, told in zip(source.sheets, summary.sheets, strict=False):
            if told.wanted and (not sheet.hidden or upload.reading.sheets):
                rows = [row for _line, row in islice(sheet.rows(), _CELLS_SHOWN) if isinstance(row, dict)]
                for name in told.columns:
                    values = (value_at(row, name) for row in rows)
                    cells.setdefault(name, [_shown(value) for value in values if value not in (None, "")])
    return dict(islice(cells.items(), _COLUMNS_SHOWN))


def preview_of(upload: Upload) -> Preview:
    """Reads a small file whole, and the start of a large one."""
    preview = Preview(
        uploads.is_small(uploads.HeldFile(upload), replaces_identifiers=upload.replaces_identifiers)
    )
    most_rows = _ROWS_REWRITTEN_OF_LARGE if upload.replaces_identifiers else _ROWS_READ_OF_LARGE
    corpus, _file = uploads.read(upload, upload.target(), None if preview.whole else most_rows)
    try:
        for item in corpus.items():
            if len(preview.items) < _ITEMS_SHOWN:
                preview.items.append(item)
    except InputError as error:
        preview.error = cause_of(error)
    preview.summary = corpus.summary
    if not preview.items and preview.summary.sheets:
        preview.cells = _first_cells(upload, preview.summary)
    return preview
