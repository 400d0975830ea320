"""International bank account numbers."""

import re
from collections.abc import Iterator
from functools import cache

from ..detectors import Match
from .context import Label, in_other_field, label_of, mentions
from .finder import Recogniser
from .number import shape_of

# From the IBAN registry: each country's runs of digits (n), letters (a) or either (c). A test compares it
# with the copy in stdnum, which takes as long to import as 5,000 samples take to check.
_REGISTRY = """
    AD8n12c AE19n AL8n16c AT16n AZ4a20c BA16n BE12n BG4a6n8c BH4a14c BI23n BR23n1a1c BY4c4n16c CH5n12c
    CR18n CY8n16c CZ20n DE18n DJ23n DK14n DO4c20n EE16n EG25n ES20n FI14n FK2a12n FO14n FR10n11c2n GB4a14n
    GE2a16n GI4a15c GL14n GR7n16c GT24c HN4a20n HR17n HU24n IE4a14n IL19n IQ4a15n IS22n IT1a10n12c
    JO4a4n18c KW4a22c KZ3n13c LB4n20c LC4a24c LI5n12c LT16n LU3n13c LV4a13c LY21n MC10n11c2n MD20c ME18n
    MK3n10c2n MN16n MR23n MT4a5n18c MU4a19n3a NI4a20n NL4a10n NO11n OM3n16c PK4a16c PL24n PS4a21c PT21n
    QA4a21c RO4a16c RS18n RU14n15c SA2n18c SC4a20n3a SD14n SE20n SI15n SK20n SM1a10n12c SO19n ST21n
    SV4a20n TL19n TN20n TR6n16c UA6n19c VA18n VG4a16n XK16n YE4a4n18c
"""
STRUCTURES = {entry[:2]: entry[2:] for entry in _REGISTRY.split()}
_GAP = r"(?:[\s.-]{1,2})?"
_ACCOUNT_HEAD = rf"{_GAP}(?:\d{{3}}|[A-Za-z0-9]{{4}}{_GAP}[A-Za-z0-9]{{0,4}}\d)"
# Only the head is proposed, since the country decides where an IBAN ends and the next word begins.
_CHECK_DIGITS = re.compile(
    rb"99(?:(?<=[A-Za-z]{2}..)(?:(?<![A-Za-z0-9]....)|(?<=IBAN....))|(?<=\b[A-Z]{2} ..))(?=%b)"
    % _ACCOUNT_HEAD.encode()
)
_GROUPS = re.compile(r"[A-Za-z]{2} ?\d\d(?:[ -]?[A-Za-z]{4})?(?:[ -]?[A-Za-z]*+\d[A-Za-z0-9]*+){1,8}")
_NOT_ALNUM = re.compile("[^A-Z0-9]")
_ALPHABETS = {"n": "[0-9]", "a": "[A-Z]", "c": "[A-Z0-9]"}
_LETTER_VALUES = {ord("A") + index: str(10 + index) for index in range(26)}


@cache
def _iban_forms(country: str) -> tuple[re.Pattern[str], re.Pattern[str]] | None:
    """One matches as many characters as the country's IBANs have, and one their letters and digits."""
    if country not in STRUCTURES:
        return None
    fields = re.findall(r"(\d+)(.)", STRUCTURES[country])
    length = 2 + sum(int(count) for count, _kind in fields)
    return (
        re.compile(rf"..(?:[A-Za-z0-9]{{{length}}}|(?:{_GAP}[A-Za-z0-9]){{{length}}})(?![A-Za-z0-9])"),
        re.compile("...." + "".join(f"{_ALPHABETS[kind]}{{{count}}}" for count, kind in fields)),
    )


def _has_check_digits(compact: str) -> bool:
    account = compact[4:] if compact[4:].isdigit() else compact[4:].translate(_LETTER_VALUES)
    return int(account + compact[:4].translate(_LETTER_VALUES)) % 97 == 1


def _is_account(label: Label, written: str) -> bool:
    return label.kind == "kr_bank_account" and (label.names or written[-5:].replace(" ", "").isdigit())


def _is_plausible(value: str, start: int, compact: str) -> bool:
    if mentions(value, start, "iban", "kr_bank_account"):
        return True
    return compact[2:4] != "00" and sum(map(str.isdigit, compact)) > 11 and not in_other_field(value, start)


def _iban_end(value: str, start: int) -> int | None:
    forms = _iban_forms(value[start : start + 2].upper())
    whole = forms and forms[0].match(value, start)
    compact = _NOT_ALNUM.sub("", whole[0].upper()) if whole else ""
    formed = forms and forms[1].fullmatch(compact)
    if whole and formed and _has_check_digits(compact):
        return whole.end()
    label, grouped = label_of(value, start, start), _GROUPS.match(value, start, start + 48)
    called = label.kind == "iban" or (forms and grouped and _is_account(label, grouped[0]))
    # A mistyped IBAN still tells whose account it is.
    if whole and formed and (called or (label.kind != "reference" and _is_plausible(value, start, compact))):
        return whole.end()
    return grouped.end() if called and grouped and sum(map(str.isdigit, grouped[0])) > 11 else None


def _find_ibans(value: str) -> Iterator[Match]:
    for digits in _CHECK_DIGITS.finditer(shape_of(value)):
        start = digits.start() - (3 if value[digits.start() - 1] == " " else 2)
        if end := _iban_end(value, start):
            yield Match(start, end, "iban")


IBAN = Recogniser(rf"(?:[A-Z]{{2}} |[A-Za-z]{{2}})\d\d{_ACCOUNT_HEAD}", _find_ibans)
