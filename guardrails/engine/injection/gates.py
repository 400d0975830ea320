"""Builds the index in `signals/index/`: for each clue, the words that a text must hold for it to match.

This takes longer than a check may, so `scripts/injection_index.py` does it ahead of time.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .clues import OR_END, Clue, Phrase, clue, is_optional
from .lexicon import HARMLESS, checksum, language, scripts
from .literals import Spellings, followed, literals, spellings, strength
from .sieve import GATES, NOTABLE, SEPARATOR, index_name

_MOST_IN_RUN = 100
_COUNTED = re.compile(r"\{\d+,\d+\}")
_BARE_PUNCTUATION = re.compile(r"/(?!.*(?:[a-z]{2}|<!--|!\\\[|\{field\}))[ -~]*")
# A gate that nearly every text passes costs more to report than it saves.
_EVERYDAY = (
    " the a an to in of on is and or that this with for it as from by s are was be i should use not have if"
)
_ANY_TEXT = (*(f" {word} " for word in _EVERYDAY.split()), "이 ", "는 ", "은 ", "가 ", "을 ")


def _runs(phrase: Phrase) -> Iterator[Spellings]:
    """The spellings of each stretch of parts that has no gap in it and few enough to list."""
    run = None
    for part in phrase.parts:
        plain = part[0] not in "~^$/" and not part.startswith(OR_END) and not is_optional(part)
        here = spellings(phrase.language.source(part)) if plain else None
        if run and here and not phrase.language.word_length and len(run) * len(here) <= _MOST_IN_RUN:
            run = followed(run, here)
            continue
        if run:
            yield run
        run = here
    if run:
        yield run


def gates(one: Clue) -> list[str]:
    """The most telling tests that every match passes: a list of literals, or a pattern after a slash."""
    patterns = [
        "/" + phrase.language.source(part)
        for phrase in one.required
        for part in phrase.parts
        if part[0] == "/" and not _COUNTED.search(part) and not _BARE_PUNCTUATION.fullmatch(part)
    ]
    runs = sorted((run for phrase in one.required for run in _runs(phrase)), key=strength, reverse=True)
    lists = [words for words in map(literals, runs) if all(word.strip() for word in words)]
    telling = [words for words in lists if not any(word in text for word in words for text in _ANY_TEXT)]
    chosen = [*patterns, *map(SEPARATOR.join, telling)] or list(map(SEPARATOR.join, lists))
    return list(dict.fromkeys(chosen))[:GATES]


def _index(names: Sequence[str], *, leading: bool) -> str:
    chosen = [
        (name, number, row.weight >= NOTABLE)
        for name in names
        for number, row in enumerate(language(name).rows)
        if (row.signal != HARMLESS and row.tool_weight >= NOTABLE) == leading
    ]
    opened: dict[str, list[int]] = defaultdict(list)
    for place, (name, number, _notable) in enumerate(chosen):
        for slot, gate in enumerate(gates(clue(name, number))):
            opened[gate].append(slot * len(chosen) + place)
    return json.dumps({"clues": chosen, "gates": opened}, ensure_ascii=False, separators=(",", ":")) + "\n"


def indexes() -> Iterator[tuple[str, str]]:
    """The name and content of each file of the index."""
    groups = {pattern: names[0] for pattern, names in scripts().items() if pattern}
    yield "contents.json", json.dumps({"checksum": checksum(), "scripts": groups}, ensure_ascii=False) + "\n"
    for names in scripts().values():
        for leading in (True, False):
            yield index_name(names[0], leading=leading), _index(names, leading=leading)
