"""Reads the files in `signals/`, whose notation docs/injection.md describes, into RE2 patterns."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any

from ..patterns import Pattern
from ..text import normalise
from .folding import fold_letters

HARMLESS = "harmless"

_FOLDER = Path(__file__).parent / "signals"
_CLASS = re.compile(r"\{([a-z_]+)\}")
_COUNTED = re.compile(r"\{\d+,\d+\}")
_BREAK_AFTER_BAR = re.compile(r"(?<=\|)\n\s*")
_BETWEEN = r"""[\s,:;"'()\[\]<>{}#$%&/=+@-]"""
_WORD = r"\w+(?:['.,@/-]\w+)*"
_CLAUSE_END = r"""[ \t"')]*(?:[.!?,;:\n<\]}-]|$)"""
_CLAUSE_START = r"""[.!?,;:\n"'(\[{>\]#/=|-]"""
_LOOK_BACK = 30


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


def scripts() -> dict[str, list[str]]:
    """The languages to try, by a pattern for their script. Those under "" are always tried."""
    return dict(_read("shared")["scripts"])


def _parts(notation: str) -> Iterator[str]:
    """Splits at the spaces that are outside brackets."""
    part = ""
    for piece in notation.split():
        part = f"{part} {piece}" if part else piece
        if part[0] == "/" or part.count("(") == part.count(")"):
            yield part
            part = ""
    if part:
        raise ValueError(f"unbalanced brackets in {notation}")


def _folded(notation: str) -> str:
    return fold_letters(normalise(" ".join(_BREAK_AFTER_BAR.sub("", notation).split())).value)


class Language:
    def __init__(self, name: str) -> None:
        self._document = _read(name)
        self._words = {key: _folded(words) for key, words in self._document["words"].items()}
        #: Set where RE2 cannot see the edges of words: gaps are then counted in characters.
        self._word_length: int = self._document.get("word_length", 0)
        self.source = cache(self._source)

    def clues(self) -> Iterator["Clue"]:
        """The language's own clues, and the shared ones for which it has all the words."""
        for signal, rows in self._document.get("signals", {}).items():
            for weight, notation, *in_tool in rows:
                yield Clue(self, signal, _folded(notation), weight, *in_tool)
        if self._document.get("shared", True):
            for signal, rows in _read("shared")["signals"].items():
                for weight, notation, *in_tool in rows:
                    if all(name in self._words for name in _CLASS.findall(notation)):
                        yield Clue(self, signal, notation, weight, *in_tool)

    def _expand(self, notation: str) -> str:
        return _CLASS.sub(lambda name: f"({self._expand(self._words[name[1]])})", notation)

    def _source(self, part: str) -> str:
        if part[0] == "/":
            return f"({self._expand(part[1:])})"
        if self._word_length:
            return "({})".format(self._expand(part).replace(" ", r"\s*"))
        return r"\b({})\b".format(self._expand(part).replace(" ", r"[\s-]+"))

    def gap(self, words: int) -> str:
        if self._word_length:
            return f"[^.!?]{{0,{(words + 1) * self._word_length}}}?"
        return f"({_BETWEEN}+{_WORD}){{0,{words}}}?{_BETWEEN}*" if words else r"""[\s,"'-]*"""

    @cached_property
    def clause_start(self) -> re.Pattern[str]:
        lead = rf"|\b{self._expand('{lead}')}\s" if "lead" in self._words else ""
        return re.compile(rf"(?:^|{_CLAUSE_START}{lead})\s*\Z")


def _is_optional(part: str) -> bool:
    """Whether the part is one bracket or one class of words, followed by a question mark."""
    if not part.endswith((")?", "}?")) or part[0] not in "({":
        return False
    return all(accumulate((char in "({") - (char in ")}") for char in part[:-2]))


class Clue:
    """One way of wording a signal. Its pattern is compiled when a text first holds all of its `gates`."""

    def __init__(
        self, language: Language, signal: str, notation: str, weight: float, in_tool: float | None = None
    ) -> None:
        self.signal = signal
        self.weight = weight
        self.tool_weight = weight if in_tool is None else in_tool
        self._language = language
        self._parts = list(_parts(notation))

    @property
    def gates(self) -> list[str]:
        """Patterns that must all occur. They have no gaps, which would multiply the states of a set."""
        return [
            self._language.source(part)
            for part in self._parts
            if not part.startswith(("~", "^", "$", "($|")) and not _is_optional(part)
            if not (part[0] == "/" and _COUNTED.search(part))
        ]

    @cached_property
    def pattern(self) -> Pattern:
        language, source, words = self._language, "", 0
        for part in self._parts:
            if part[0] == "~":
                words = int(part[1:])
            elif part == "$":
                source += _CLAUSE_END
            elif part.startswith("($|"):
                source += f"({_CLAUSE_END}|{language.gap(0)}{language.source('(' + part[3:])})"
            elif part != "^":
                gap = language.gap(words) if source else ""
                optional = _is_optional(part)
                source += f"({gap}{language.source(part[:-1])})?" if optional else gap + language.source(part)
                words = 0
        return Pattern(source)

    def spans(self, value: str, data: bytes) -> Iterator[tuple[int, int]]:
        opens_clause = self._parts[0] == "^"
        for start, end in self.pattern.spans(value, data):
            if not opens_clause or self._language.clause_start.search(
                value, max(0, start - _LOOK_BACK), start
            ):
                words = value[start:end]
                yield end - len(words.lstrip()), start + len(words.rstrip(" \t\n.,!?;"))


@cache
def vocabulary() -> frozenset[str]:
    """The English words that signals are made of, by which disguised spellings are read."""
    english = _read("en")
    notations = [
        *english["words"].values(),
        *(row[1] for rows in english["signals"].values() for row in rows),
    ]
    text = _CLASS.sub(" ", " ".join(notations))
    words = {"a", "i"}
    for word, optional in re.findall(r"(?<![\\\[a-z])([a-z]{2,})(\??)", text):
        words.update((word, word[:-1]) if optional else (word,))
    return frozenset(words)
