"""Cuts runs of digits into the numbers they hold, and asks each numeric entity whether it is one."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from forge_engine.detectors.identifiers import ip_and_mac
from forge_engine.detectors.identifiers.context import UNLABELLED, Headings, Label, label_of
from forge_engine.detectors.kinds import Match
from forge_engine.detectors.recogniser import Recogniser

from . import card, national, phone
from .number import Number, NumberKind, shape_of

#: In order of precedence: the narrow shapes first.
KINDS: dict[str, NumberKind] = {
    "ip": ip_and_mac.IPV4,
    **national.KINDS,
    "credit_card": card.KIND,
    "phone": phone.KIND,
}

_GAPS = r" \t\r\n./()ーᅳ-"
_STEP = rf"(?:[{_GAPS}]{{0,3}}[0-9])"
_DOTTED = r"\d\d?\d?(?:\.\d\d?\d?){3}"
# Seven digits or an IPv4 address, in a text's shape. The first looks turn away short numbers and timestamps.
_RUN = re.compile(
    rf"9(?<!99)(?=[9{_GAPS}]{{6}})(?!999-99-99T)(?=(?:[{_GAPS}]{{0,3}}+9){{6}}|9?9?(?:\.99?9?){{3}})"
    rf"9*+(?>(?:[{_GAPS}]{{1,3}}+9++)*)".encode()
)
# Japanese and Korean keyboards offer a letter that looks like a dash.
_FALSE_DASH = re.compile(r"[ーᅳ](?<=\d.)(?=\d)")
_OPENING = re.compile(r"(?:\(?\+\(?|\()\Z")
# Digits that follow one or two letters are a code, such as an IBAN. After three, the letters may be a label.
_GATE = rf"(?:\b|_|[A-Za-z]{{3}}|(?i:cc|ph|ip|no))(?:\d{_STEP}{{6}}|{_DOTTED})"
# A word is never cut, so that no piece of a UUID, a decimal or a longer code is taken for a value.
# An address in a range, a card before its security code and a list marker ("1.010-5550-0134") are words.
_WORD = re.compile(
    rf"{_DOTTED}(?!\.?\d)|\d{{4}}(?:-\d{{4}}){{3}}(?=-\d{{3}}\b)|"
    r"\d\d?(?=\.\d{3}-\d{3})|\(?\+?\(?\d+(?:(?:[.-]|\)-?)\d+)*"
)
_MOST_WORDS = 7
_LONGEST = 40
_GLUED_BEFORE = re.compile(r"(?<=[A-Za-z0-9])(?!\()|(?<=[A-Za-z0-9][-_])(?![(+])|(?<=\d:)\d\d\D")
_GLUED_AFTER = re.compile(
    r"(?!(?:x|ext\.?)\d)[A-Za-z]|_[A-Za-z]|-(?![A-Za-z][a-z]{2,20}\b)[A-Za-z]|_\d|:\d\d"
)
_YEARS_OR_DAY = re.compile(r"(?:1[7-9]|20)\d\d(?: ?- ?(?:1[89]|20)\d\d|-[01]\d-[0-3]\d)")
_SEPARATORS = b" \t\n\r\f./()+-"
_LIST_REACH = 200
# Deep in a long row of numbers no word is in reach, so only a value's own form can tell.
_DEEP = 60
_TELLING = re.compile(r"(\d{4} (?:\d{4} \d{4} \d{4}|\d{6} \d{4,5}))\b|[+(]|0\d\d? |\d{3} \d{3} \d{4}|\S{7}")


class _Reader:
    def __init__(self, entities: Collection[str], regions: tuple[str, ...]) -> None:
        self._kinds = {entity: kind for entity, kind in KINDS.items() if entity in entities}
        self._regions = regions
        self._checks = lru_cache(maxsize=4096)(self._checks_for)

    def _checks_for(self, shape: bytes) -> list[tuple[str, NumberKind]]:
        kinds = self._kinds.items()
        return [(entity, kind) for entity, kind in kinds if re.fullmatch(kind.shape, shape.decode())]

    def find(self, text: str) -> list[Match]:
        found: list[Match] = []
        if "ー" in text or "ᅳ" in text:
            text = _FALSE_DASH.sub("-", text)
        headings, shape, end = Headings(text), shape_of(text), 0
        while run := _RUN.search(shape, end):
            start, end = run.span()
            if end - start < 12 and _YEARS_OR_DAY.fullmatch(text, start, end):
                continue
            if (
                start
                and text[start - 1] in "(+"
                and (opening := _OPENING.search(text, max(start - 3, 0), start))
            ):
                start = opening.start()
            if not self._claim(text, start, end, found, headings):
                self._claim_parts(text, start, end, found, headings)
        return found

    def _claim_parts(self, text: str, start: int, end: int, found: list[Match], headings: Headings) -> None:
        """Takes the longest stretch of words that is a value, from the left."""
        words = [word.span() for word in _WORD.finditer(text, start, end)]
        if len(words) == 1 and words[0] == (start, end):
            return
        done = start
        for index, (first, _end) in enumerate(words):
            if first < done or (start + _DEEP < first < end - _DEEP and _is_filler(text, first)):
                continue
            for _start, last in reversed(words[index : index + _MOST_WORDS]):
                if last - first > 6 and self._claim(text, first, last, found, headings):
                    done = found[-1].end
                    break

    def _claim(self, text: str, start: int, end: int, found: list[Match], headings: Headings) -> bool:
        if end - start > _LONGEST:
            return False
        written = text[start:end]
        if written[0] == "(" and ")" not in written:
            start, written = start + 1, written[1:]
        checks = self._checks(shape_of(written))
        if not checks:
            return False
        glued = bool(
            (text[start - 1] != " " and _GLUED_BEFORE.match(text, start)) or _GLUED_AFTER.match(text, end)
        )
        entity, kind = checks[0]
        if kind.certain and not glued and kind.certain(written):
            found.append(Match(start, end, entity))
            return True
        digits = written.encode().translate(None, _SEPARATORS).decode()
        # Zeros alone, or nines alone, show a format.
        if not digits.strip("0") or not digits.strip("9"):
            return False
        label = headings.label(start, end)
        if not label.kind:
            label = label_of(text, start, end)
        if found and not label.kind:
            label = _list_label(text, start, written, found[-1])
        number = Number(text, start, end, written, digits, label, glued, self._regions)
        for entity, kind in checks:
            if kind.check(number):
                found.append(Match(number.start, number.end, entity))
                return True
        return False


def _is_filler(text: str, start: int) -> bool:
    if "\n" in text[start - 1 : start + _LONGEST]:
        return False
    form = _TELLING.match(text, start)
    return not form or bool(form[1] and not card.is_valid(form[1].replace(" ", "")))


def _list_label(text: str, start: int, written: str, above: Match) -> Label:
    """In a list, the heading's word reaches only the first values. Later values follow the one before."""
    if start - above.end > _LIST_REACH:
        return UNLABELLED
    # Within a line, bare digits of the same length are as likely some other number.
    if text.count("\n", above.end, start) != 1 and (above.entity != "phone" or written.isdigit()):
        return UNLABELLED
    alike = shape_of(text[above.start : above.end]) == shape_of(written)
    return Label(above.entity or "") if alike else UNLABELLED


def recognisers(entities: Collection[str], regions: tuple[str, ...]) -> Iterator[Recogniser]:
    if any(entity in KINDS for entity in entities):
        yield Recogniser(_GATE, _Reader(entities, regions).find)
