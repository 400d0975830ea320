"""What CSV files and worksheets share: a header, perhaps under a title or absent, and rows of cells."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from forge_engine.errors import InputError, _, shown
from forge_engine.harness.corpus.fields.columns import Columns, is_name, plain
from forge_engine.harness.corpus.fields.labels import meaning, word_of

from .sheet import Row, Sheet

Cells = tuple[int, list[str] | InputError]
#: The readable rows at the start of a table, each with its line.
Top = list[tuple[int, list[str]]]

#: How far down a header is looked for, in rows that are not blank.
_HEADER_SEARCH = 30


class TableHeader(NamedTuple):
    #: 0 where the columns are only numbered.
    line: int
    names: list[str]


def _filled(rows: Iterable[Cells]) -> Iterator[Cells]:
    return (row for row in rows if isinstance(row[1], InputError) or any(map(str.strip, row[1])))


def top_of(rows: Iterable[Cells]) -> Top:
    return [(line, cells) for line, cells in islice(_filled(rows), _HEADER_SEARCH) if isinstance(cells, list)]


def width_of(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def usual_width(top: Top) -> tuple[int, float]:
    """The commonest number of cells, and the share of the rows that have it."""
    [(width, rows)] = Counter(len(cells) for _line, cells in top).most_common(1) or [(1, 0)]
    return width, rows / max(len(top), 1)


def is_row_of_names(cells: list[str]) -> bool:
    """A space after the separator makes it a short sentence."""
    return width_of(cells) > 1 and all(is_name(cell) and cell[0] != " " for cell in cells if cell.strip())


def _heads_the_rest(top: Top, index: int) -> bool:
    """With no label to confirm it, a word such as "input" is as likely a title or a value as a header."""
    cells, below = top[index][1], [cells for _line, cells in top[index + 1 : index + 2]]
    if width_of(cells) == 1 and any(map(is_row_of_names, below)):
        return False
    titles = all(width_of(above) < width_of(cells) for _line, above in top[:index])
    return index == 0 or (titles and all(len(row) == len(cells) for row in below))


def numbered_column(columns: Columns) -> int | None:
    """The highest column that the mapping names, if it names the sample's by number."""
    numbers = {f: int(n) for f, name in columns.mapping.items() if (n := name.partition(".")[0]).isdecimal()}
    return max(numbers.values()) if "text" in numbers or "messages" in numbers else None


def _numbered(top: Top, columns: Columns) -> TableHeader:
    line, first = top[0]
    numbers = [cell.strip() for cell in first if cell.strip()]
    if len(numbers) > 1 and numbers in ([str(n + start) for n in range(len(numbers))] for start in (0, 1)):
        return TableHeader(line, first)
    usual = columns.without_mapping()
    has_header = usual.suffice(usual.find(first)) and all(map(is_name, numbers))
    return TableHeader(line if has_header else 0, [str(n + 1) for n in range(usual_width(top)[0])])


def find_header(top: Top, columns: Columns) -> TableHeader | None:
    if top and numbered_column(columns) is not None:
        return _numbered(top, columns)
    for index, (line, cells) in enumerate(top):
        found = columns.find(cells)
        if columns.suffice(found) and ("expected_action" in found or _heads_the_rest(top, index)):
            return TableHeader(line, cells)
    return None


def likeness(cells: list[str], columns: Columns, alike: int = 0) -> tuple[int, int, int]:
    """Ranks rows as headers. `alike` is the number of rows that are as wide."""
    named = width_of(cells)
    return len(columns.find(cells)) * (named > 1), alike * (named > 1), named


def _rows_like(header: tuple[int, list[str]], top: Top) -> int:
    """Rows under a header may stop short of it, where its last columns are left empty."""
    line, cells = header
    narrowest = 2 if is_row_of_names(cells) else len(cells)
    return sum(at >= line and narrowest <= len(row) <= len(cells) for at, row in top)


def likeliest_header(top: Top, columns: Columns) -> TableHeader:
    """The row whose cells a person is offered as columns, where none was recognised."""
    if all(width_of(cells) == 1 for _line, cells in top):
        return TableHeader(*top[0])
    usual = columns.without_mapping()
    # Of rows that are as wide as the rest, a header is the first; a value such as "input" says little.
    first_of_width = {len(cells): (line, cells) for line, cells in reversed(top) if width_of(cells) > 1}
    rows = [row for row in top if row in first_of_width.values() or len(usual.find(row[1])) > 1]
    return TableHeader(*max(rows, key=lambda row: likeness(row[1], usual, _rows_like(row, top))))


def _shifted(cells: list[str], width: int, label: int | None) -> bool:
    """Whether a row is too wide because a separator was not quoted, and not just for trailing ones."""
    if any(map(str.strip, cells[width:])):
        return True
    after = [] if label is None or cells[label].strip() else cells[label + 1 :]
    return any(meaning(word_of(cell)) for cell in after if cell.strip())


def _repeated(names: list[str], found: dict[str, str]) -> InputError | None:
    counts = Counter(map(plain, names))
    for name in found.values():
        if counts[plain(name)] > 1 and (plain(name) or names.count(name) > 1):
            return InputError(_("The file has two columns named %(name)s.") % {"name": shown(name)})
    return None


def sheet_of_table(
    cells: Callable[[], Iterable[Cells]], header: TableHeader, columns: Columns, *, ragged: bool
) -> Sheet:
    """With `ragged`, as in a worksheet, a row's width says nothing about whether it was read rightly."""
    names = header.names
    found = columns.find(names)
    width = max((index + 1 for index, name in enumerate(names) if name.strip()), default=0)
    label = names.index(found["expected_action"]) if found.get("expected_action") in names else None

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row in _filled(cells()):
            if line <= header.line or (row == names and header.line):
                continue
            if isinstance(row, InputError):
                yield line, row
            elif not ragged and len(row) > len(names) and _shifted(row, width, label):
                yield line, InputError(_("The row has more cells than the header. Check its quotes."))
            elif not ragged and columns.needs_label and label is not None and len(row) <= label:
                yield line, InputError(_("The row ends before its label. Check its quotes and line breaks."))
            else:
                yield line, dict(zip(names, row, strict=False))

    problem = columns.problem(names) or _repeated(names, found)
    return Sheet(
        rows=rows, columns=[n for n in names if n.strip()], found=found, is_table=True, problem=problem
    )
