"""Reads a regular expression as people write it for Python or JavaScript, and respells it for RE2."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

#: Letters, marks and digits, by block. RE2's own `\pL` is so large that `\w{1,200}` would not compile.
WORD_RANGES = (
    (0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A), (0xC0, 0xD6), (0xD8, 0xF6), (0xF8, 0x5FF),
    (0x620, 0x669), (0x66E, 0x6D3), (0x6D5, 0x963), (0x966, 0x1FFF), (0x3005, 0x3007), (0x3041, 0x30FA),
    (0x30FC, 0x31FF), (0x3400, 0xD7FF), (0xF900, 0xFDFF), (0x20000, 0x3FFFF),
)  # fmt: skip

_ESCAPE = (
    r"\\(?:u[Dd][89ABab]\w\w\\u[Dd][C-Fc-f]\w\w|u[0-9A-Fa-f]{4}|U[0-9A-Fa-f]{8}|[uxpP]\{[^}]*\}|x..|[pP]."
    r"|[0-7]{1,3}|.)"
)
_TOKEN = (
    r"(?s)\\Q(?P<quoted>.*?)(?:\\E|\Z)|(?P<comment>\(\?#[^)]*\))|(?P<boundary>\\[bB])|(?P<anchor>[$^]"
    r"|\\[AzZ])"
    rf"|(?P<set>\[\^?+\]?+(?>(?:\[:\^?\w+:\]|\\.|[^]\\])*)\])|(?P<escape>{_ESCAPE})"
    r"|\(\?(?P<flags>[a-zA-Z-]*)(?P<scope>[:)])|(?P<open>\((?:\?P?<\w+>)?)|(?P<close>\))|(?P<bar>\|)"
    r"|(?P<repeat>[*+?]|\{(?:\d+,?\d*|,\d+)\})|(?P<literal>.)"
)
_IN_SET = re.compile(rf"{_ESCAPE}(?:(?<=\\[wW])-)?", re.DOTALL)


def _members(ranges: Iterator[tuple[int, int]]) -> str:
    return "".join(rf"\x{{{low:x}}}-\x{{{high:x}}}" for low, high in ranges)


_EDGES = [-1, *(edge for pair in WORD_RANGES for edge in pair), 0x110000]
_UNICODE = {
    r"\w": _members(iter(WORD_RANGES)),
    r"\W": _members((low + 1, high - 1) for low, high in zip(_EDGES[::2], _EDGES[1::2], strict=True)),
}


class Piece(NamedTuple):
    """A `character` matches exactly one. A `boundary` is a `\\b` or `\\B` that is to read Unicode."""

    kind: Literal["character", "boundary", "anchor", "repeat", "open", "close", "other"]
    source: str


def _respelled(escape: str, *, ascii_only: bool) -> str:
    """An escape as RE2 writes it within a set."""
    if escape[:2] in _UNICODE and not ascii_only:
        return _UNICODE[escape[:2]] + r"\-" * escape.endswith("-")
    if escape[1] not in "uU" or len(escape) == 2:
        return escape
    if escape.count("\\") == 2:
        pair = bytes.fromhex(escape.replace("\\u", ""))
        return rf"\x{{{ord(pair.decode('utf-16-be')):x}}}"
    return rf"\x{{{escape[2:].strip('{}')}}}"


def _literal(char: str) -> Piece:
    return Piece("character", char if char.isalnum() else rf"\x{{{ord(char):x}}}")


def _character(token: re.Match[str], *, ascii_only: bool) -> str:
    if token["set"]:
        return _IN_SET.sub(lambda escape: _respelled(escape[0], ascii_only=ascii_only), token[0])
    if not token["escape"]:
        return token[0]
    source = _respelled(token[0], ascii_only=ascii_only)
    return f"[{source}]" if token[0] in _UNICODE else source


def pieces(pattern: str) -> Iterator[Piece]:
    """What is malformed is passed on as it is, for RE2 to name."""
    # The flags that RE2 lacks, `x` and `a`, for each group that is open.
    modes: list[set[str]] = [set()]
    position = 0
    while token := re.compile(_TOKEN).match(pattern, position):
        position, written, kind = token.end(), token[0], token.lastgroup
        if kind == "comment" or ("x" in modes[-1] and written.isspace()):
            continue
        if "x" in modes[-1] and written == "#":
            position = pattern.find("\n", position) + 1 or len(pattern)
        elif kind == "quoted":
            yield from map(_literal, token["quoted"])
        elif kind == "scope":
            on, _dash, off = token["flags"].partition("-")
            mode = (modes[-1] | set(on)) - set(off)
            flags = re.sub("[axu]", "", token["flags"]).rstrip("-")
            if token["scope"] == ":":
                modes.append(mode)
                yield Piece("open", f"(?{flags}:")
            else:
                modes[-1] = mode
                yield Piece("other", f"(?{flags})" if flags else "")
        elif kind == "open":
            modes.append(modes[-1])
            yield Piece("open", written)
        elif kind == "close":
            modes = modes[:-1] or modes
            yield Piece("close", written)
        elif kind == "repeat":
            yield Piece("repeat", written.replace("{,", "{0,"))
        elif kind == "boundary" and "a" not in modes[-1]:
            yield Piece("boundary", written)
        elif kind in ("boundary", "anchor", "bar"):
            yield Piece("anchor" if kind == "anchor" else "other", written.replace(r"\Z", r"\z"))
        else:
            yield Piece("character", _character(token, ascii_only="a" in modes[-1]))
