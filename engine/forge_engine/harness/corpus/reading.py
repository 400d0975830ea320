"""Streams a corpus file as items, and accounts for every row that is not one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from typing import BinaryIO

from msgspec import Struct, json

from forge_engine.errors import InputError, _, shown, unknown_name
from forge_engine.sample import UNSTORABLE, stage_problem
from forge_engine.stages import Stages

from .fields.columns import Columns, paths_in, storable
from .fields.labels import LabelWord, Vocabulary
from .fields.sheet_reader import SheetReader
from .formats.clean import Clean
from .formats.json_rows import parse_lines
from .formats.sheet import MOST_COLUMNS, Row, Sheet
from .formats.source import Source
from .identity import ContentIds
from .items import Item, Skipped
from .limits import MAX_ITEMS, MOST_SKIPPED_ROWS, too_many
from .options import NeedsOptions, ReadOptions
from .rows import is_blank, item_from, name_of

BATCH_ITEMS = 1_000
BATCH_CHARS = 2_000_000
# A preview reads fewer rows than this, and so never pays for counting the rest.
_COUNT_AFTER = 20_000


class SheetSummary(Struct):
    """What became of one sheet. A file of another format than XLSX usually has one, with no name."""

    name: str
    #: Those that a mapping could name, with the nested ones of the first row.
    columns: list[str]
    #: The column that each field was read from.
    found: dict[str, str]
    is_table: bool
    hidden: bool
    #: The file's name and the sheet's, by which a later reading of the file finds it again.
    place: str
    #: False if the user chose other sheets.
    wanted: bool = True
    #: Why it could not be read.
    problem: str = ""
    total: int = 0


class Summary(Struct):
    """`total` counts the usable items, and `unlabelled` those read as `pass` for having no label."""

    total: int = 0
    skipped: int = 0
    skipped_rows: list[Skipped] = []
    unlabelled: int = 0
    #: The skipped rows whose id an earlier row has.
    repeated_ids: int = 0
    sheets: list[SheetSummary] = []
    #: The first values met in the label column. Tidy JSONL, which has only Forge's own, is not counted.
    words: dict[str, LabelWord] = {}

    @property
    def has_doubtful_ids(self) -> bool:
        """Whether so many repeat that the column probably names something else, such as a user."""
        return self.repeated_ids > max(1, self.total // 10)

    @property
    def raises_questions(self) -> bool:
        """Whether options would probably save a sheet, the rows of a whole label, or those of one id."""
        unread = any(sheet.wanted and sheet.problem for sheet in self.sheets)
        unknown = any(use.label is None and use.count > 1 for use in self.words.values())
        return unread or unknown or self.has_doubtful_ids

    def skip(self, row: Skipped) -> None:
        self.skipped += 1
        if len(self.skipped_rows) < MOST_SKIPPED_ROWS:
            self.skipped_rows.append(row)


def batched(items: Iterable[Item], most: int = BATCH_ITEMS) -> Iterator[list[Item]]:
    """Lists of items that are bounded both in number and in characters."""
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        # A conversation is measured as JSON, since its images take room too.
        size += len(item.text or json.encode((item.messages, item.system)))
        if item.context:
            size += len(item.context)
        if item.reason or item.must_hide or item.must_keep or item.expected_codes:
            size += sum(map(len, (item.reason or "", *item.must_hide, *item.must_keep, *item.expected_codes)))
        if len(batch) >= most or size >= BATCH_CHARS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Corpus:
    """With `stages`, a row of any other stage is a bad row.

    `rewrite` changes each item before it gets its id. `most_rows` reads only the start of each sheet.
    """

    def __init__(
        self,
        file: BinaryIO,
        name: str,
        *,
        options: ReadOptions | None = None,
        stages: Stages | None = None,
        default_stage: str = "input",
        rewrite: Callable[[Item], Item] | None = None,
        most_rows: int | None = None,
    ) -> None:
        self._file = file
        self.name = name
        self._options = options or ReadOptions()
        self._stages = stages
        self._default_stage = default_stage
        self._rewrite = rewrite
        self._most_rows = most_rows
        self._vocabulary = Vocabulary(self._options)
        self._columns = Columns(self._options.mapping, needs_label=not self._options.label_all)
        self.summary = Summary()

    @property
    def is_rewritten(self) -> bool:
        return self._rewrite is not None

    def batches(self) -> Iterator[list[Item]]:
        """Reads the file from its start. Raises InputError at a limit, or at the end if it was of no use."""
        return batched(self.items())

    def items(self) -> Iterator[Item]:
        return chain.from_iterable(self._stretches())

    def _stretches(self) -> Iterator[Iterable[Item]]:
        summary = self.summary = Summary(words=self._vocabulary.start())
        # Hashes take a fraction of the memory of two million ids. Two that collide would show as a repeat.
        self._seen: set[int] = set()
        self._content_ids = ContentIds()
        self._asked = False
        counted, readers = False, []
        with ExitStack() as stack:
            source = Source(self._file, self.name, self._columns, stack)
            for sheet, told in self._readable(source.sheets):
                reader, before = (
                    SheetReader(sheet, self._columns, self._vocabulary, self._most_rows),
                    summary.total,
                )
                readers.append(reader)
                for line, row in islice(sheet.rows(), self._most_rows):
                    if not isinstance(row, Clean):
                        yield self._admit(line, row, reader)
                    elif self._admit_all(row, reader):
                        yield row.items
                    else:
                        yield from (self._admit(*pair, reader) for pair in parse_lines(row.source, line))
                    if summary.total + summary.skipped > MAX_ITEMS:
                        raise too_many()
                    if not counted and summary.total + summary.skipped > _COUNT_AFTER and not self._most_rows:
                        counted = True
                        source.refuse_too_many()
                told.total = summary.total - before
        self._vocabulary.refuse_guesswork()
        if not summary.total:
            raise _nothing_usable(summary, self._asked)
        # The start of a file may lack what the rest has.
        for reader in () if self._most_rows else readers:
            reader.refuse_empty_columns()

    def _readable(self, sheets: list[Sheet]) -> list[tuple[Sheet, SheetSummary]]:
        """Each other sheet is a skipped row, unless the user left it out."""
        chosen, names = self._options.sheets, [sheet.name for sheet in sheets if sheet.name]
        readable, unread = [], []
        for sheet in sheets:
            wanted = not chosen or sheet.name in chosen
            found = {field: storable(column) for field, column in sheet.found.items()}
            place = storable(f"{self.name}/{sheet.name}")
            told = SheetSummary(
                sheet.name, _choices(sheet), found, sheet.is_table, sheet.hidden, place, wanted
            )
            self.summary.sheets.append(told)
            problem = sheet.problem or (
                InputError(_("It is hidden.")) if sheet.hidden and not chosen else None
            )
            told.problem = problem.cause if isinstance(problem, NeedsOptions) else str(problem or "")
            if wanted and problem:
                unread.append((sheet, problem, told))
            elif wanted:
                readable.append((sheet, told))
        for name in set(chosen) - set(names):
            raise InputError(_("The sheet %(problem)s") % {"problem": unknown_name(name, names)})
        if not readable:
            raise max(unread, key=lambda entry: (len(entry[0].found), len(entry[0].columns)))[1]
        for sheet, _problem, told in unread:
            message = _("The sheet %(name)s was not read. %(reason)s")
            reason = message % {"name": shown(sheet.name), "reason": told.problem}
            self.summary.skip(Skipped(1, reason, sheet=told.place))
        return readable

    def _admit_all(self, clean: Clean, reader: SheetReader) -> bool:
        if self._options.labels or self._options.label_all or self._rewrite:
            return False
        if self._stages is not None:
            stages = {item.stage for item in clean.items}
            if any((stage or self._default_stage) not in self._stages for stage in stages):
                return False
        keys = {hash(item.id) for item in clean.items}
        if len(keys) < len(clean.items) or not self._seen.isdisjoint(keys):
            return False
        self._seen |= keys
        self.summary.total += len(keys)
        self.summary.unlabelled += clean.unlabelled
        reader.has_labels = True
        self._vocabulary.has_own_words |= clean.unlabelled < len(keys)
        return True

    def _admit(self, line: int, row: Row, reader: SheetReader) -> tuple[Item, ...]:
        """The row's item, or none if it is skipped."""
        try:
            if isinstance(row, InputError):
                raise row
            values, unlabelled = reader.values(row)
            by_content = is_blank(values.get("id")) and not reader.has_ids
            item = item_from(values | {"id": "-"} if by_content else values)
            stages = self._stages
            if stages is not None and (problem := stage_problem(item, self._default_stage, stages)):
                raise InputError(problem)
            if self._rewrite:
                item = self._rewrite(item)
            if by_content:
                item.id = self._content_ids.next_for(item)
            if hash(item.id) in self._seen:
                self.summary.repeated_ids += 1
                raise InputError(_("The id is repeated: an earlier row has it."))
        except InputError as error:
            self._asked |= isinstance(error, NeedsOptions)
            self._skip(line, row, str(error), reader)
            return ()
        self._seen.add(hash(item.id))
        self.summary.total += 1
        self.summary.unlabelled += unlabelled
        return (item,)

    def _skip(self, line: int, row: Row, reason: str, reader: SheetReader) -> None:
        item_id = None
        if isinstance(row, dict) and self.summary.skipped < MOST_SKIPPED_ROWS:
            with suppress(InputError):
                item_id = name_of(reader.id_of(row), "id")
        if len(self.summary.sheets) > 1:
            reason = _("Sheet %(name)s: %(reason)s") % {"name": shown(reader.sheet.name), "reason": reason}
        self.summary.skip(Skipped(line, reason, item_id))


def _choices(sheet: Sheet) -> list[str]:
    rows = (row for _line, row in islice(sheet.rows(), 1) if isinstance(row, dict))
    paths = dict.fromkeys([*sheet.columns, *(path for row in rows for path in paths_in(row))])
    return [path for path in paths if path.strip() and not UNSTORABLE.search(path)][:MOST_COLUMNS]


def _nothing_usable(summary: Summary, needs_options: bool) -> InputError:
    if not summary.skipped_rows:
        return InputError(_("The file has no rows."))
    first = summary.skipped_rows[0]
    message = _("The file has no usable row (%(count)s skipped). Line %(line)s: %(reason)s")
    cause = message % {"count": summary.skipped, "line": first.line, "reason": first.reason}
    optional = [field for sheet in summary.sheets for field in ("stage", "split") if field in sheet.found]
    if not optional:
        return NeedsOptions(cause, "") if needs_options else InputError(cause)
    advice = _(
        "If the file means something else by %(field)s, leave that column out with --column %(field)s=."
    )
    return NeedsOptions(cause, advice % {"field": optional[0]})
