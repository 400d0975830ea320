"""Finds the lexicon's words, and drops those that are parts of innocent ones or only meet by chance."""

import re
from collections.abc import Collection, Iterator
from functools import cache

from forge_engine.detectors.injection.folding import fold_letters
from forge_engine.detectors.kinds import Match, Trigger
from forge_engine.text.normalising import Text
from forge_engine.text.patterns import Pattern, PatternSet

from .lexicon import WordList, read_lexicon

_LOOKALIKE = r"[\x{c0}-\x{52f}\x{1d00}-\x{1d2b}\x{1f150}-\x{1f1ff}]"
_KOREAN = "가-힣\u1100-\u1121"
_KOREAN_WORD = re.compile(rf".*[{_KOREAN}\u1161-\u1172\u1175]", re.DOTALL)
_KOREAN_TIGHT = re.compile(rf"[0-9]*[{_KOREAN}\u1161-\u1172\u1175]+")
_KOREAN_START = re.compile("(?<![가-힣0-9])")
_KOREAN_END = re.compile("[놈년]?들?[아이은는을를가야도냐네다]?(?![가-힣])")
_ENGLISH_START = re.compile(r"(?<![^\W_가-힣])(?<!\w')")
_ENGLISH_END = re.compile(r"(?![^\W_가-힣])")
_SPELLED_OUT = re.compile(r"\S(?:[ ._-]\S)+|[^ ._-]+")
_REAL_LETTER = re.compile("[A-Za-z]")

_lexicon = cache(read_lexicon)
_pattern = cache(Pattern)


def _korean_end(text: str, start: int, end: int, place: str) -> int | None:
    """A word that is broken up must start a word, and end one too if a space breaks it."""
    kept = _KOREAN_WORD.match(text, start, end)
    assert kept
    if (place != "anywhere" or not _KOREAN_TIGHT.fullmatch(kept[0])) and not _KOREAN_START.match(text, start):
        return None
    if (place == "whole" or " " in kept[0]) and not _KOREAN_END.match(text, kept.end()):
        return None
    return kept.end()


def _english_end(text: str, start: int, end: int, place: str) -> int | None:
    """A word is written whole or letter by letter, and is more than a code such as A55."""
    word = text[start:end].rstrip(" ._-")
    end = start + len(word)
    if not _SPELLED_OUT.fullmatch(word) or len(_REAL_LETTER.findall(word)) < 1 + any(map(str.isdigit, word)):
        return None
    if place != "anywhere" and not _ENGLISH_START.match(text, start):
        return None
    return end if (place != "whole" and " " not in word) or _ENGLISH_END.match(text, end) else None


class _Finder:
    def __init__(self, lists: list[WordList]) -> None:
        self._lists, self._which = lists, PatternSet([one.source for one in lists])

    def find(self, text: Text) -> Iterator[Match]:
        folded = fold_letters(text.value)
        data = folded.encode()
        innocent = bytearray(len(folded))
        for start, end in _lexicon().innocent.spans(folded, data):
            innocent[start:end] = b"\1" * (end - start)
        for words in map(self._lists.__getitem__, self._which.hits(data)):
            end_of = _korean_end if words.language == "ko" else _english_end
            for start, loose_end in _pattern(words.source).spans(folded, data):
                if (stop := end_of(text.value, start, loose_end, words.place)) and not any(
                    innocent[start:stop]
                ):
                    yield Match(*text.span(start, stop), detail=words.kind)


def trigger(kinds: Collection[str]) -> Trigger:
    lists = [one for one in _lexicon().lists if one.kind in kinds]
    return Trigger(
        "|".join([_LOOKALIKE, *(one.source for one in lists)]), _Finder(lists).find, exclusive=True
    )
