"""Replaces the identifiers and secrets in an item with made-up ones that rules take for real."""

import hmac
import json
import re
import string
from collections.abc import Iterator
from functools import cache, lru_cache
from random import Random
from typing import Any, get_args

from msgspec import structs

from forge_engine.decision import Violation
from forge_engine.engine import Engine
from forge_engine.errors import InputError, _
from forge_engine.policy import parse_policy
from forge_engine.rules.pii import Entity
from forge_engine.sample import Sample
from forge_engine.text.escapes import readable

from .items import Item
from .rows import sample_texts

#: Enough for an IBAN, whose check digits fit one candidate in 97.
_TRIES_OF_LONG_NUMBER = 1000
_TRIES = 60
_CONTEXT_CHARS = 60
#: An item's free text outside its sample.
_NOTES = ("id", "category", "context", "reason", "waiver")
_ALPHABETS = (string.digits, string.ascii_lowercase, string.ascii_uppercase)
_HEXADECIMAL = (string.digits, "abcdef", "ABCDEF")
_SYLLABLES = "가나다라마바사아자차카타파하"
#: An escape stays as it is, so that JSON and URLs stay well formed.
_SIGN = re.compile(r"\\+u[0-9a-fA-F]{4}|\\+[a-z]|%[0-9A-F]{2}|&#?\w{1,8};|-----[A-Z ]+-----|\w")
#: How many letters and digits at the start tell the kind of value, and nobody's identity.
_PREFIXES = (1, 2, 3, 4, 6, 8, 12)
#: No search finds a 32-bit checksum. This address was made from a hash of zeros, and is nobody's.
_FIXED = {"bitcoin_address": "1111111111111111111114oLvT2"}


@cache
def _engine() -> Engine:
    entities = [entity for entity in get_args(Entity) if entity not in ("person", "location")]
    rules = [{"type": "pii", "action": "mask", "entities": entities}, {"type": "secrets", "action": "mask"}]
    return Engine([parse_policy({"rules": rules})])


def _found(text: str) -> list[Violation]:
    decision = _engine().decide(Sample(text=text))
    if decision.violation_count:
        raise InputError(_("The row has too many identifiers to replace."))
    return sorted(decision.violations, key=lambda violation: (violation.start, -violation.end))


def _is_found(before: str, value: str, after: str, entity: str | None) -> bool:
    spans = {(one.entity, one.start, one.end) for one in _found(before + value + after)}
    return (entity, len(before), len(before + value)) in spans


def _scrambled(value: str, keep: int, random: Random) -> str:
    """The same shape, with other letters and digits after the first `keep`."""
    alphabets = _HEXADECIMAL if re.fullmatch(r"[0-9a-fA-F\W]*", value) else _ALPHABETS
    numbers = iter(range(len(value)))

    def other(sign: re.Match[str]) -> str:
        if len(sign[0]) > 1 or next(numbers) < keep or sign[0] == "_":
            return sign[0]
        unusual = string.digits if sign[0].isdecimal() else _SYLLABLES
        return random.choice(next((letters for letters in alphabets if sign[0] in letters), unusual))

    return _SIGN.sub(other, value)


def _date_part(digits: int, random: Random) -> str:
    """A year, a whole date, or a number that is a valid day and month alike."""
    date = f"19{random.randint(50, 99)}{random.randint(10, 12)}{random.randint(10, 12)}"
    return date[:4] if digits == 4 else str(random.randint(1, 9)) if digits == 1 else date[-digits:]


def _candidates(value: str, entity: str | None, random: Random) -> Iterator[str]:
    """Each keeps at most a third of the value, and the first ones least."""
    if entity == "email":
        yield "".join(random.choices(string.ascii_lowercase, k=9)) + "@example.org"
    if entity == "ip" and ":" not in value:
        yield ".".join(str(random.randint(11, 99)) for _part in range(4))
    if entity == "jwt":
        header, _dot, rest = value.partition(".")
        yield f"{header}.eyJzdWIiOiIwIn0.{_scrambled(rest.partition('.')[2], 0, random)}"
    if entity == "korean_address":
        yield f"서울특별시 중구 가나다로 {random.randint(10, 999)}"
    if entity == "birth_date":
        yield re.sub(r"\d+", lambda run: _date_part(len(run[0]), random), value)
    if entity in _FIXED:
        yield _FIXED[entity]
    lengths = [keep for keep in _PREFIXES if 3 * keep <= sum(map(str.isalnum, value))] or [0]
    is_long_number = value.isascii() and sum(map(str.isdigit, value)) >= 12
    tries = len(lengths) if len(value) > 50 else _TRIES_OF_LONG_NUMBER if is_long_number else _TRIES
    for attempt in range(tries):
        yield _scrambled(value, lengths[attempt % len(lengths)], random)


def _unescaped(written: str) -> str:
    try:
        return str(json.loads(f'"{written}"'))
    except ValueError:
        return written


class StandIns:
    """Under one `secret`, a value always gets the same stand-in. Without it, nobody can test a guess."""

    def __init__(self, secret: bytes) -> None:
        self._secret = secret
        self._stand_in = lru_cache(10_000)(self._new_stand_in)

    def _random(self, value: str) -> Random:
        return Random(hmac.digest(self._secret, value.encode(), "sha256"))

    def _new_stand_in(self, before: str, value: str, after: str, entity: str | None) -> str:
        """The first candidate that is found as the same kind of value, with no more help than it needs.

        A cue lets an invalid number through, and would give one value a stand-in for each of its places.
        """
        if _is_found("", value, "", entity):
            before = after = ""
        for candidate in _candidates(value, entity, self._random(value)):
            if candidate != value and _is_found(before, candidate, after, entity):
                return candidate
        return _scrambled(value, 0, self._random(value))

    def _replacements(self, texts: list[str]) -> dict[str, str]:
        replacements: dict[str, str] = {}
        for text in filter(None, texts):
            reached = 0
            for violation in _found(text):
                start, end = violation.start, violation.end
                if end > reached and text[start:end] not in replacements:
                    before, after = (
                        text[max(start - _CONTEXT_CHARS, 0) : start],
                        text[end : end + _CONTEXT_CHARS],
                    )
                    replacements[text[start:end]] = self._stand_in(
                        before, text[start:end], after, violation.entity
                    )
                reached = max(reached, end)
        return replacements

    def rewrite(self, item: Item) -> Item:
        """A `must_hide` value is replaced too, whether or not a rule would find it."""
        notes = [getattr(item, name) or "" for name in _NOTES]
        # Fields of a message that no rule reads, such as `name`, can hold an address too.
        unread = [message.get("name") for message in item.messages or ()]
        found = self._replacements([*sample_texts(item), *notes, *(n for n in unread if isinstance(n, str))])
        # Rules read an object in a message as JSON, in which its strings are escaped once more.
        found |= {
            _unescaped(value): _unescaped(found[value]) for value in found if item.messages and "\\" in value
        }
        for value in item.must_hide:
            found.setdefault(value, "")
        if not found:
            return item
        for value in [value for value in found if not found[value]]:
            # It may be written with escapes, or be a part of something that was found.
            whole = next((one for one in found if found[one] and value in readable(one).value), None)
            found[value] = found[whole] if whole else _scrambled(value, 0, self._random(value))
        pattern = re.compile("|".join(map(re.escape, sorted(found, key=len, reverse=True))))

        def replaced(value: Any) -> Any:
            if isinstance(value, str):
                return pattern.sub(lambda match: found[match[0]], value)
            if isinstance(value, dict):
                return {replaced(key): replaced(one) for key, one in value.items()}
            if type(value) is int and (digits := replaced(str(value))) != str(value):
                return int(digits) if digits.isdecimal() and digits[0] != "0" else digits
            return list(map(replaced, value)) if isinstance(value, list) else value

        fields = (*_NOTES, "text", "messages", "system", "must_hide", "must_keep")
        return structs.replace(item, **{name: replaced(getattr(item, name)) for name in fields})
