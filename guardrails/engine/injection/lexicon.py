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
_OR_END = "($|"
_LARGE = 200
# A gate that nearly every text passes costs more to report than it saves.
_EVERYDAY = re.compile(
    r"/(?!.*(?:[a-z]{2}|!\\\[))[ -~]*"
    r"|\(?(?:[\w ]+\|)*(?:the|an?|to|in|of|on|is|and|or|that|this|with|for|it|as|from|all|any)"
    r"(?:\|[\w ]+)*\)?"
)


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
        self.word_length: int = self._document.get("word_length", 0)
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
        if self.word_length:
            return "({})".format(self._expand(part).replace(" ", r"\s*"))
        return r"\b({})\b".format(self._expand(part).replace(" ?", r"[\s-]*").replace(" ", r"[\s-]+"))

    def gap(self, words: int) -> str:
        if self.word_length:
            return f"[^.!?]{{0,{(words + 1) * self.word_length}}}?"
        return f"({_BETWEEN}+{_WORD}){{0,{words}}}?{_BETWEEN}*" if words else r"""[\s,"'-]*"""

    @cached_property
    def _clause_start(self) -> re.Pattern[str]:
        lead = rf"|\b{self._expand('{lead}')}\s" if "lead" in self._words else ""
        return re.compile(rf"(?:^|{_CLAUSE_START}{lead})\s*\Z")

    def opens_clause(self, folded: str, start: int) -> bool:
        return bool(self._clause_start.search(folded, max(0, start - _LOOK_BACK), start))


def _is_optional(part: str) -> bool:
    """Whether the part is one bracket or one class of words, followed by a question mark."""
    if not part.endswith((")?", "}?")) or part[0] not in "({":
        return False
    return all(accumulate((char in "({") - (char in ")}") for char in part[:-2]))


def _has_gap(part: str) -> bool:
    return part[0] == "/" and bool(_COUNTED.search(part))


def _trimmed(run: list[str]) -> list[str]:
    required = [index for index, part in enumerate(run) if not _is_optional(part)]
    return run[required[0] : required[-1] + 1] if required else []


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

    def _runs(self) -> Iterator[list[str]]:
        """The stretches without gaps. A large class of words stands alone, so that it is compiled once."""
        run: list[str] = []
        for part in self._parts:
            if part[0] in "~^$/" or part.startswith(_OR_END) or len(self._language.source(part)) > _LARGE:
                yield run
                run = []
                if part[0] not in "~^$" and not part.startswith(_OR_END) and not _has_gap(part):
                    yield [part]
            else:
                run.append(part)
        yield run

    @property
    def gates(self) -> list[str]:
        """Patterns that must all occur. They have no gaps, which would multiply the states of a set."""
        runs = [required for run in self._runs() if (required := _trimmed(run))]
        if self._language.word_length:
            runs = [[part] for run in runs for part in run if not _is_optional(part)]
        telling = [run for run in runs if len(run) > 1 or not _EVERYDAY.fullmatch(run[0])]
        return [self._source(run) for run in telling or runs]

    def _source(self, parts: list[str]) -> str:
        language, source, words = self._language, "", 0
        for part in parts:
            gap = language.gap(words) if source else ""
            words = 0
            if part[0] == "~":
                words = int(part[1:])
            elif part == "$":
                source += _CLAUSE_END
            elif part.startswith(_OR_END):
                source += f"({_CLAUSE_END}|{gap}{language.source(part.replace(_OR_END, '(', 1))})"
            elif _is_optional(part):
                source += f"({gap}{language.source(part[:-1])})?"
            elif part != "^":
                source += gap + language.source(part)
        return source

    @cached_property
    def pattern(self) -> Pattern:
        return Pattern(self._source(self._parts))

    def spans(self, text: str, folded: str, data: bytes) -> Iterator[tuple[int, int]]:
        for start, end in self.pattern.spans(folded, data):
            # A capital opens a clause too: planted text is often pasted in with no full stop before it.
            if self._parts[0] != "^" or text[start].isupper() or self._language.opens_clause(folded, start):
                words = folded[start:end]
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
