"""What the words around a value call it."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from ahocorasick_rs import AhoCorasick, MatchKind
from msgspec import Struct

from forge_engine.text.tables import cells

from . import cue_words

_BEFORE, _AFTER, _PASSAGE = 56, 28, 240
# Scripts from Arabic upwards attach other words to a cue, so their cues need no word boundary.
_FIRST_JOINED = "\u0590"
_WORD = re.compile(r"[^\W\d_]+")
_CLAUSE_END = re.compile(r"[,;!?\n]|(?<!no)(?<!nr)\.")
_SENTENCE_END = re.compile(r"[,;!?\n。|]|\.\s|\d")
_OTHER_VALUE = re.compile(r".*\d(?:[ .-]?\d){3}", re.DOTALL)
_LIST_GAP = re.compile(
    r"[ ,;/、&)]*(?:(?:and|or|to|und|oder|ou|et|y|o|e|of|eller|tai|lub|nebo|veya|или|atau|hoặc|または|或"
    r"|또는|및|이나|과|와|에서) *(?:(?:at|on|unter|au|al|op|på) )?)?"
)
_POINTS_ON = re.compile(r"\b(?:at|on|via)\W*$")
_OPENS_FIELD = re.compile(r"[^\W\d]* ?(?:[:=#]|\.? ?[\d+(])")
_CELL_START = re.compile(r"""(?:[|\t;,\n\[(:>-] ?|  )["']?\Z""")
_CELL_END = re.compile(r"""["']| ?[|\t;,\r\n\])}<&]|  | ?\Z""")
_PLURAL = re.compile(r"(?:s|[ _]?(?:[Ll]ist|[Aa]rray|목록|들))$")
# A field for some other number: "Member no.", "Aktennummer", "número de socio", or an acronym.
_OTHER_FIELD = (
    r"(?:(?i:(?:(?<=\w{4})(?<!\bthis)(?<!\bthat)|(?<=\w \w{3})(?<!the)(?= no))"
    r"[ _-]?(?:number|num|no|nr|id|code|nummer|numero|numara\w+)"
    r"|\b(?:n[úu]m[eé]ro?|n[º°or]|nomor|номер|číslo|mã|c[óo]digo|codice|رقم)\.? (?:d[eioau] |d')?"
    r"[^\W\d]{4,}(?: \w+)?)"
    r"|[^ -~]ID|\w\w(?:番号|번호|号|號)[は은는是为]?|(?<![A-Z] )\b[A-Z]{3,8})"
    r"(?: (?:is|ist|lautet|est?|[éè]|är|er|to))?[ .:#=>\"*]{0,5}\Z"
)


class Label(Struct, frozen=True, gc=False):
    #: An entity, `version` or `reference`; empty if the words say nothing.
    kind: str = ""
    #: The words name this very value, as in "my phone number is", and do not just stand near it.
    names: bool = False


class _Cue(Struct, gc=False):
    kind: str
    opens: bool
    stem: bool
    hint: bool
    naming: Label
    near: Label


UNLABELLED = Label()


@cache
def _automaton() -> tuple[Callable[[str], list[tuple[int, int, int]]], list[_Cue]]:
    cues = {}
    for kind, listed in cue_words.CUES.items():
        for entry in map(str.strip, listed.split(",")):
            word = entry.strip("^*?")
            cue = _Cue(
                kind, entry[0] == "^", entry[-1] == "*", entry[-1] == "?", Label(kind, True), Label(kind)
            )
            cues[word] = cues[word.replace(" ", "" if word >= "가" else "_")] = cue
    automaton = AhoCorasick(list(cues), MatchKind.LeftmostLongest)
    return automaton.find_matches_as_indexes, list(cues.values())


def _lowered(written: str) -> str:
    # The dotted capital I alone becomes two characters.
    return written.replace("İ", "i").lower()


def _continues(char: str) -> bool:
    return char < _FIRST_JOINED and char.isalpha()


def _word_end(written: str, window: str, start: int, end: int, cue: _Cue) -> int | None:
    """Where the word ends, if a cue is one. `window` is `written` in lower case."""
    if window[start] >= _FIRST_JOINED:
        return None if cue.opens and window[start - 1 : start].isalpha() else end
    if start and window[start - 1] != " " and _continues(window[start - 1]) and not _is_hump(written, start):
        return None
    while (char := window[end : end + 1]) != " " and _continues(char):
        if not cue.stem:
            return end if _is_hump(written, end) else None
        end += 1
    return end


def _is_hump(written: str, index: int) -> bool:
    """Whether a word starts here in a name such as `homePhoneNumber`."""
    return written[index - 1].islower() and written[index : index + 1].isupper()


@cache
def _fillers(linking: bool) -> Callable[[str], object]:
    spaced = cue_words.NAMING.split() + (cue_words.LINKING.split() if linking else [])
    joined = cue_words.NAMING_JOINED.split() + (cue_words.LINKING_JOINED.split() if linking else [])
    known, chain = frozenset(spaced), re.compile(f"(?:{'|'.join(joined)}){{1,5}}")
    return lambda word: word in known or chain.fullmatch(word)


@lru_cache(maxsize=4096)
def _only_fillers(gap: str, reference: bool) -> bool:
    if reference and _CLAUSE_END.search(gap):
        return False
    # In "phone: A2026-0430" the letter belongs to the value.
    if gap[-1:].isascii() and gap[-1:].isalpha() and gap not in ("no", "number"):
        return False
    if gap.count("\n") > 2 or sum(map(str.isdigit, gap)) > 1:
        return False
    return all(map(_fillers(not reference), _WORD.findall(gap)))


def _before(value: str, start: int) -> Label:
    written = value[start - _BEFORE if start > _BEFORE else 0 : start]
    window = _lowered(written)
    nearest = UNLABELLED
    find, cues = _automaton()
    for index, first, last in reversed(find(window)):
        cue = cues[index]
        if not (end := _word_end(written, window, first, last, cue)):
            continue
        gap = window[end:]
        if not cue.hint and _only_fillers(gap, cue.kind == "reference"):
            return cue.naming
        if other := _OTHER_VALUE.match(gap):
            # The cue was spent on another value, unless both are in one list.
            return nearest if nearest.kind or not _LIST_GAP.fullmatch(gap, other.end()) else cue.near
        if cue.kind == "reference" and _POINTS_ON.search(gap):
            continue
        if not cue.hint:
            return cue.near if nearest.kind in ("", "version") else nearest
        if not nearest.kind:
            nearest = cue.near
    return nearest


def _after(value: str, end: int) -> Label:
    written = value[end : end + _AFTER]
    window = _lowered(written)
    find, cues = _automaton()
    for index, start, last in find(window):
        cue = cues[index]
        if not (stop := _word_end(written, window, start, last, cue)):
            continue
        gap = window[:start]
        if _SENTENCE_END.search(gap) or _OPENS_FIELD.match(window, stop):
            break
        # "212-555-0134, order today" is no order number.
        if cue.kind != "reference":
            return cue.naming if not cue.hint and _only_fillers(gap, False) else cue.near
    return UNLABELLED


def in_other_field(value: str, start: int) -> bool:
    """Whether a value is introduced as some kind of number, which may be in no list of words."""
    return bool(re.compile(_OTHER_FIELD).search(value, max(start - 40, 0), start))


def mentions(value: str, start: int, *kinds: str) -> bool:
    """Whether the passage before a value has a word for one of the kinds, whatever stands between."""
    written = value[max(start - _PASSAGE, 0) : start]
    window = _lowered(written)
    find, cues = _automaton()
    return any(
        cue.kind in kinds and not cue.hint and _word_end(written, window, first, last, cue)
        for index, first, last in find(window)
        for cue in [cues[index]]
    )


def label_of(value: str, start: int, end: int) -> Label:
    """Words that name `value[start:end]` beat words near it, and words before it beat words after."""
    before = _before(value, start)
    if before.names:
        return before
    after = _after(value, end)
    return after if after.names or not before.kind else before


@lru_cache(maxsize=1024)
def _heading_label(heading: str) -> Label:
    # The key of a list is often the plural of what it holds.
    labels = (
        label_of(f"{name}: ", len(name) + 2, len(name) + 2) for name in (heading, _PLURAL.sub("", heading))
    )
    label = max(labels, key=lambda one: (one.names, bool(one.kind)))
    return (
        Label("reference") if not label.kind and in_other_field(f"{heading}: ", len(heading) + 2) else label
    )


class Headings:
    """What a table's header, or the key of a list, calls each value under it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._labels: dict[tuple[int, int], Label] | None = None

    def label(self, start: int, end: int) -> Label:
        """The label of a value that fills a cell."""
        text = self._text
        if not (_CELL_END.match(text, end) and _CELL_START.search(text, max(start - 3, 0), start)):
            return UNLABELLED
        if self._labels is None:
            labelled = cells(text, lambda heading: _heading_label(heading).kind)
            self._labels = {(cell.start, cell.end): _heading_label(cell.heading) for cell in labelled}
        return self._labels.get((start, end), UNLABELLED)
