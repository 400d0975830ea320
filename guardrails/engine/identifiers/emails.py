"""Email addresses."""

import re
from collections.abc import Iterator

from ..detectors import Match
from .finder import Recogniser, Spans

# Latin, Greek and Cyrillic. Korean, Japanese and Chinese words may touch an address without being part of it.
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏͰ-ԯḀ-ỿ"
_AT = r"(?:@|%40| ?[\[({] ?(?:at|AT|@|골뱅이) ?[\])}] ?)"
_DOT = r"(?:\.| ?[\[({] ?(?:dot|DOT|\.) ?[\])}] ?)"
_LOCAL = rf"""(?:[{_LETTER}0-9_](?:[.']?[{_LETTER}0-9_%+-])*\.?|[가-힣]{{2,5}}|"[\w .]{{1,64}}")"""
_LABEL = rf"[{_LETTER}0-9][{_LETTER}0-9_-]*"
_DOMAIN = (
    rf"(?:(?:{_LABEL}{_DOT})+(?:xn--[a-z0-9-]+|[A-Za-z]{{2,}}|рф|한국)"
    r"|[가-힣]+\.(?:한국|(?:co\.|or\.)?kr|com|net)|\[[0-9.]{7,15}\])"
)
_FILE_TYPES = (
    "png|jpe?g|gif|svg|webp|avif|ico|pdf|[mc]?js|jsx|tsx?|css|json|ya?ml|html|txt|log|tgz|gz|tar|whl|jar|lock|"
    "service|socket|timer|patch|beta|alpha|rc|dev|final|release"
)
_NOT_MAIL = re.compile(
    rf"git@.*|.*@(?:v?\d+(?:\.\d+)*x?(?:[.-].*)?\.(?:{_FILE_TYPES})|(?:self|this|np|torch)\.(?!com|org|net).*"
    rf"|.*\.(?!dev$)(?:{_FILE_TYPES}))",
    re.IGNORECASE,
)
_IN_URL = re.compile(r"://(?:[^\s/:@,]*:[^\s/@,]*)?$")
_NEXT_SENTENCE = re.compile(r"\.(?:com|org|net|edu|gov|kr)(\.[A-Z][a-z]+)$")
_CALL = re.compile(r"(?<=\.[a-z_]{4})\(|(?<=[a-z_]{5})\([\w)-]|_[a-z]")


def _confirm(value: str, spans: Spans) -> Iterator[Match]:
    for start, end in spans:
        written = value[start:end]
        if _NOT_MAIL.fullmatch(written[-300:]):
            continue
        if start and value[start - 1] not in " \n":
            if _IN_URL.search(value, max(start - 80, 0), start):
                continue
            if value[start - 1] == "\\" and written[0] in "nrt" and written[1] != "@":
                start += 1
        if written.count(".") == 1 and written.find("@") in (1, 2) and _CALL.match(value, end):
            continue
        if sentence := _NEXT_SENTENCE.search(written):
            end -= len(sentence[1])
        yield Match(start, end, "email")


EMAIL = Recogniser(_LOCAL + _AT + _DOMAIN, _confirm)
