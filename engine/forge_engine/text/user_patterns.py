r"""A policy author's regular expression, with `\w` and `\b` that read Unicode, still in linear time.

RE2's `\b` looks only at the ASCII bytes on either side. So, to search a text in another script, each of its
characters is put between two ASCII guards that tell its kind, and each character of the pattern likewise.
"""

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import islice
from math import inf

from .patterns import Pattern, PatternSet
from .regex_syntax import WORD_RANGES, Piece, pieces

# From here up are Chinese, Japanese and Korean, whose words touch the Latin words and numbers beside them.
_FIRST_EAST_ASIAN = 0x3000
_HANGUL_LETTERS = range(0x1100, 0x1200)
_FEW_CUES = 8
_WHITE_SPACE = " \t\n\r\f"


@lru_cache(maxsize=16384)
def _guarded(char: str) -> str:
    code = ord(char)
    if not any(low <= code <= high for low, high in WORD_RANGES):
        return "\n\n\n" if char == "\n" else f"<{char}>"
    return f"c{char}d" if code >= _FIRST_EAST_ASIAN or code in _HANGUL_LETTERS else f"a{char}b"


@cache
def _wide_letters() -> PatternSet:
    """In a text without these, RE2's own boundaries are right."""
    return PatternSet([f"[{chr(low)}-{chr(high)}]" for low, high in WORD_RANGES if low > 0x7F])


def _guarded_text(value: str) -> str:
    # Where one kind of word meets the other, a guard that is no letter makes a boundary.
    return "".join(map(_guarded, value)).replace("bc", ">c").replace("da", ">a")


def _guarded_source(piece: Piece) -> str:
    return rf"(?:(?-i:[ac<\n]){piece.source}(?-i:[bd>\n]))" if piece.kind == "character" else piece.source


class UserPattern:
    """Raises ValueError with RE2's reason for a bad pattern, and KeyError for a group that it lacks."""

    def __init__(self, pattern: str, group: int | str = 0) -> None:
        self._pieces = list(pieces(pattern))
        self._group = group
        self._plain = Pattern("".join(piece.source for piece in self._pieces), group)
        self._has_boundary = any(piece.kind == "boundary" for piece in self._pieces)
        #: An RE2 pattern that occurs wherever this one does.
        self.cue = "".join("(?:)" if piece.kind == "boundary" else piece.source for piece in self._pieces)

    @cached_property
    def _guarded(self) -> Pattern:
        return Pattern("".join(map(_guarded_source, self._pieces)), self._group, stride=3)

    @cached_property
    def _cue(self) -> Pattern:
        return Pattern(self.cue)

    def spans(self, value: str, data: bytes, patience: float) -> Iterator[tuple[int, int]]:
        """As `Pattern.spans`."""
        if not self._has_boundary or value.isascii() or not _wide_letters().hits(data):
            return self._plain.spans(value, data, patience)
        first, last = self._stretch(value, data, patience)
        guarded = _guarded_text(value[first:last])
        found = self._guarded.spans(guarded, guarded.encode(), patience)
        return ((first + start, first + end) for start, end in found)

    def _stretch(self, value: str, data: bytes, patience: float) -> tuple[int, int]:
        """Holds every match and its neighbours. Guards are costly, and a match starts within the cue's."""
        if self._longest == inf or not self._can_be_cut:
            return 0, len(value)
        cues = list(islice(self._cue.spans(value, data, patience), _FEW_CUES))
        if not cues or len(cues) == _FEW_CUES:
            return 0, len(value)
        return max(cues[0][0] - 1, 0), cues[-1][1] + int(self._longest) + 1

    @cached_property
    def _can_be_cut(self) -> bool:
        """An anchor would hold at the cut. And a cue that can be empty hides where a match may start."""
        return all(piece.kind != "anchor" for piece in self._pieces) and not PatternSet([self.cue]).hits(b"")

    def reach(self) -> int | None:
        """How far past a word a match can run: 0 if it holds no white space, None if there is no limit."""
        characters = {piece.source for piece in self._pieces if piece.kind == "character"}
        if not any(any(Pattern(one).spans(_WHITE_SPACE, _WHITE_SPACE.encode())) for one in characters):
            return 0
        return None if self._longest == inf else int(self._longest)

    @cached_property
    def _longest(self) -> float:
        """No match has more characters."""
        # The lengths of what has been read, for each open group. Alternatives are added up, to be safe.
        groups: list[list[float]] = [[]]
        previous = None
        for kind, source in self._pieces:
            if kind == "character":
                groups[-1].append(1)
            elif kind == "open":
                groups.append([])
            elif kind == "close":
                length = sum(groups.pop())
                groups[-1].append(length)
            elif kind == "repeat" and previous != "repeat" and source != "?" and groups[-1]:
                most = re.search(r"(\d+)\}", source)
                groups[-1][-1] = groups[-1][-1] * max(int(most[1]), 1) if most and groups[-1][-1] else inf
            previous = kind
        return sum(groups[0])
